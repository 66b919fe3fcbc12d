"""Compute the features of existing manifests, such as manifests/hda, from the raw frames."""

import click

import hda_mil


@click.command(help=__doc__)
@click.argument("manifests")
@click.argument("data")
@click.argument("run")
def main(manifests: str, data: str, run: str) -> None:
    hda_mil.build(data, run, manifests=manifests)
    for path in hda_mil.extract_features(run):
        bags = hda_mil.load_bags(path).bags
        print(f"{path}: {len(bags)} bags, {sum(map(len, bags))} windows, {bags[0].shape[1]} features")


if __name__ == "__main__":
    main()
