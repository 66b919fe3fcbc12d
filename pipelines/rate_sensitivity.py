"""Train each learner at each rate on a run's features, and print the paper's tables."""

import click

import hda_mil


@click.command(help=__doc__)
@click.argument("run")
def main(run: str) -> None:
    results = hda_mil.evaluate(run)
    print(*hda_mil.paper_tables(run), sep="\n\n")

    accuracy = results.query("level == 'bag' and metric == 'accuracy'")
    by_rate = accuracy.pivot_table(index="method", columns="train_rate", values="value")
    print("\nBag accuracy at the highest rate, less that at the lowest:")
    print((by_rate.iloc[:, -1] - by_rate.iloc[:, 0]).round(3).to_string(header=False))


if __name__ == "__main__":
    main()
