"""Print the benchmarks as rows of Markdown: work, what it is set against, both times, the ratio and the target.

DATA is the folder of test data. PARTS default to every ratio; the others are growth, and AutoMIL's ablation.
"""

import tempfile
from pathlib import Path

import click

from benchmarks import (
    ablation,
    commands,
    crossval,
    features,
    growth,
    learners,
    mp4,
    network,
    neural,
    predict,
    readers,
    scale,
)

RATIOS = {
    "features": features.lines,
    "fits": learners.fits,
    "solver": learners.linear_solver,
    "commands": commands.lines,
    "evaluate": learners.evaluation,
    "crossval": crossval.lines,
    "neural": neural.epochs,
    "network": network.lines,
    "predict": predict.lines,
    "mp4": mp4.lines,
}
PARTS = RATIOS | {
    "growth": growth.lines,
    "scale": scale.stages,
    "large": scale.learners,
    "huge": scale.huge,
    "readers": readers.lines,
    "outputs": scale.outputs,
    "ablation": ablation.lines,
}


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(data: Path, parts: tuple[str, ...]) -> None:
    for part in parts or RATIOS:
        with tempfile.TemporaryDirectory() as scratch:
            for line in PARTS[part](data, Path(scratch)):
                click.echo(str(line))


if __name__ == "__main__":
    main()
