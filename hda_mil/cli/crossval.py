"""The command `crossval`."""

from pathlib import Path
from typing import Any

import click

import hda_mil
from hda_mil.cli.options import PATH, column_options, jobs_option, overwrite_option, scheduler_option


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=PATH)
@click.option(
    "--methods",
    default="instance-margin,bag-margin,gamma-rule",
    show_default=True,
    metavar="A,B",
    help="Ids, or names such as mi-SVM and MI-SVM.",
)
@click.option("--kernels", default="linear,poly,rbf", show_default=True, metavar="A,B", help="Kernels to choose from.")
@click.option("--scale/--no-scale", default=None, help="Standardise all features, or none. [default: auto]")
@click.option("--folds", default=10, show_default=True, metavar="N", help="Folds in each repeat.")
@click.option("--repeats", default=10, show_default=True, metavar="N", help="How often to draw the folds.")
@click.option("--seed", default=0, show_default=True, metavar="N", help="The seed of the folds.")
@column_options
@click.option("--out", type=PATH, metavar="DIR", help="Where the tables and report.html go.")
@overwrite_option
@jobs_option
@scheduler_option
def crossval(files: tuple[Path, ...], scale: bool | None, **options: Any) -> None:
    """Cross-validate methods on bag files, and say which is better."""
    click.echo(hda_mil.crossval(files, scale="auto" if scale is None else scale, details=True, **options))
    if options["out"]:
        click.echo(f"\nReport: {options['out'] / 'report.html'}")
