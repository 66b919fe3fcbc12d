"""The command `predict`."""

import sys
from pathlib import Path
from typing import Any

import click

import hda_mil
from hda_mil.cli.options import PATH, group_option, ignore_option, jobs_option, keep_option, scheduler_option

_SOME_SKIPPED = 3


@click.command()
@click.argument("model", type=PATH)
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where the table, heat maps and page go.")
@click.option(
    "--heat-maps",
    type=click.Choice(["likeliest", "all", "none"]),
    default="likeliest",
    show_default=True,
    help="The likeliest are up to 1,000 pictures or frames, with at most 50 from one video.",
)
@group_option
@ignore_option
@keep_option
@click.option("--overwrite", is_flag=True, help="Replace other predictions, or write beside other files.")
@jobs_option
@scheduler_option
def predict(model: Path, paths: tuple[Path, ...], **options: Any) -> None:
    """Apply a model to pictures, folders, videos or bag files.

    What cannot be read is named and skipped, and the exit status is then 3.
    """
    done = hda_mil.predict(model, paths, **options)
    for skipped in done.skipped:
        click.echo(f"Skipped {skipped.reason}", err=True)
    click.echo(f"{done.summary}\nTable: {done.csv}")
    if done.heat_maps:
        click.echo(f"Heat maps: {len(done.heat_maps):,} in {done.heat_maps[0].parent}")
    click.echo(f"Report: {done.report}")
    if done.skipped:
        sys.exit(_SOME_SKIPPED)
