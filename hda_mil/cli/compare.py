"""The command `compare`."""

from pathlib import Path

import click

import hda_mil
from hda_mil.cli.options import PATH


@click.command()
@click.argument("runs", type=PATH, nargs=-1, required=True, metavar="RUN...")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where results.csv and report.html go.")
@click.option("--overwrite", is_flag=True, help="Replace a comparison of other runs, or write beside other files.")
def compare(runs: tuple[Path, ...], out: Path, overwrite: bool) -> None:
    """Say which method is best over runs, and what matters.

    Each RUN must be evaluated. The settings in which the runs differ are found, and tested for their effect.
    """
    hda_mil.compare(runs, out, overwrite=overwrite)
    print_comparison(out)


def print_comparison(out: Path) -> None:
    """The answer of the comparison in `out`."""
    from hda_mil.report.figure_names import ANSWER_FILE
    from hda_mil.stages.report import PAGE

    click.echo(f"{(out / ANSWER_FILE).read_text('utf-8')}\nReport: {out / PAGE}")
