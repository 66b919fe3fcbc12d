"""Sample Training-10 … 90, Training-CL and Testing from annotations. HDA needs no video for this."""

from pathlib import Path

import click

import hda_mil


@click.command(help=__doc__)
@click.argument("data")
@click.argument("run")
@click.option("--recipe", default=Path(__file__).with_name("paper.toml"), type=Path)
def main(data: str, run: str, recipe: Path) -> None:
    built = hda_mil.build(data, run, hda_mil.Recipe.load(recipe))
    print(f"{len(built.sets)} manifests in {Path(run, 'manifests')}; {hda_mil.verify(run)} files verified.")


if __name__ == "__main__":
    main()
