"""The command `sweep`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import hda_mil
from hda_mil.cli.compare import print_comparison
from hda_mil.cli.options import (
    PATH,
    data_argument,
    jobs_option,
    overwrite_option,
    recipe_option,
    scheduler_option,
    set_option,
)


@click.command()
@data_argument
@click.option(
    "--vary",
    multiple=True,
    required=True,
    metavar="TABLE.KEY=A,B,C",
    help="A setting and its values, with lists in brackets. Repeat it for all combinations.",
)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Gets the runs and their comparison.")
@recipe_option
@set_option
@overwrite_option
@jobs_option
@scheduler_option
def sweep(data: Path, out: Path, recipe: Path | None, changes: tuple[str, ...], **options: Any) -> None:
    """Run a study for each value of a setting, and compare them."""
    from hda_mil.run.variants import load_base

    base = load_base(recipe, changes, options["vary"])
    hda_mil.sweep(data, out, base, progress=partial(click.echo, err=True), **options)
    print_comparison(out)
