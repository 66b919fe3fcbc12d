"""The arguments and options that several commands take."""

from collections.abc import Callable
from pathlib import Path

import click

import hda_mil

PATH = click.Path(path_type=Path)
data_argument = click.argument("data", type=PATH)
run_argument = click.argument("run", type=PATH)
out_option = click.option("--out", type=PATH, required=True, metavar="RUN", help="The run folder.")
moved_option = click.option("--data", type=PATH, metavar="DATA", help="Where the data is, if it has moved.")
recipe_option = click.option("--recipe", type=PATH, metavar="FILE", help="Settings, in TOML.")
set_option = click.option(
    "--set", "changes", multiple=True, metavar="TABLE.KEY=VALUE", help="Change a setting. May be repeated."
)
jobs_option = click.option("--jobs", type=click.IntRange(1), metavar="N", help="Cores to use. [default: all]")
manifests_option = click.option("--manifests", type=PATH, metavar="DIR", help="Use the bags of these manifests.")
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace a run, or write beside other files.")
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Work on this Dask cluster.",
    expose_value=False,
    callback=lambda context, _, address: address and context.with_resource(hda_mil.cluster(address)),
)
group_option = click.option(
    "--group", metavar="COLUMN", help="The column whose bags must stay in one fold, such as a patient's."
)
ignore_option = click.option("--ignore", multiple=True, metavar="A,B", help="Columns that are not features.")
keep_option = click.option(
    "--keep", multiple=True, metavar="A,B", help="Columns that are features, although they look like ids."
)
positive_option = click.option(
    "--positive", metavar="LABEL", help="The positive label, where the file does not make it plain."
)


def column_options(command: Callable[..., None]) -> Callable[..., None]:
    """How to read the columns of a bag file."""
    return positive_option(group_option(ignore_option(keep_option(command))))
