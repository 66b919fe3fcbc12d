"""The commands. Each reaches its stage through `hda_mil`, which imports it only then."""

import io
import json
import os
import sys
import warnings
from pathlib import Path
from typing import Any

import click

import hda_mil
from hda_mil.cli.options import (
    PATH,
    data_argument,
    jobs_option,
    manifests_option,
    moved_option,
    out_option,
    overwrite_option,
    recipe_option,
    run_argument,
    scheduler_option,
    set_option,
)
from hda_mil.cli.printing import inspection_text, sets_text
from hda_mil.errors import InputError
from hda_mil.formats.export_formats import EXPORT_FORMATS


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _BadInput(str(error)) from error
        except KeyboardInterrupt:
            resumes = ctx.invoked_subcommand not in ("train", "predict")
            click.echo("\nStopped. The same command goes on from here." if resumes else "\nStopped.", err=True)
            sys.stdout.flush()
            os._exit(130)  # threads may be deep in compiled code, and no output is ever half in place
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = f"{error.filename or 'Disk'}: {error.strerror or error}"
            raise _BadInput(f"{cause}. Put that right and run the command again.") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(hda_mil.__version__)
@click.pass_context
def main(context: click.Context) -> None:
    """Multiple-instance learning on labelled pictures and video.

    \b
    To see a study:     hda-mil demo --out runs/demo
    To run your own:    inspect, then run (= build, features, evaluate, report)
    To find things:     train, then predict

    DATA is a folder of pictures or video with boxes, masks or class labels. RUN is the folder of one study.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console may lack γ
    context.with_resource(warnings.catch_warnings())
    warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)


@main.command()
@out_option
@overwrite_option
@jobs_option
def demo(out: Path, overwrite: bool, jobs: int | None) -> None:
    """Run the whole study on a synthetic scene."""
    hda_mil.demo(out, overwrite=overwrite, jobs=jobs)
    _print_study(out)


@main.command()
@data_argument
@recipe_option
@set_option
@click.option("--json", "as_json", is_flag=True, help="Print only the counts, as JSON.")
def inspect(data: Path, recipe: Path | None, changes: tuple[str, ...], as_json: bool) -> None:
    """Count what DATA offers, and print a recipe that fits."""
    found = hda_mil.inspect(data, hda_mil.Recipe.load(recipe, changes))
    click.echo(json.dumps(found.sequences, indent=2) if as_json else inspection_text(found))


@main.command()
@data_argument
@out_option
@recipe_option
@set_option
@manifests_option
@overwrite_option
@jobs_option
def build(data: Path, out: Path, recipe: Path | None, changes: tuple[str, ...], **options: Any) -> None:
    """Draw bags from DATA, and list their windows in manifests."""
    from hda_mil.manifests.wording import split_text

    index, sets = hda_mil.build(data, out, hda_mil.Recipe.load(recipe, changes), **options)
    click.echo(f"{split_text(index)}\n{sets_text(sets)}")


@main.command()
@run_argument
@moved_option
@jobs_option
@scheduler_option
def features(run: Path, data: Path | None, jobs: int | None) -> None:
    """Compute the features of the windows in RUN's manifests."""
    made = hda_mil.extract_features(run, data, jobs=jobs)
    click.echo(f"Wrote {len(made)} files in {run / 'features'}." if made else "The features are up to date.")


@main.command()
@run_argument
@set_option
@jobs_option
@scheduler_option
def evaluate(run: Path, changes: tuple[str, ...], jobs: int | None) -> None:
    """Tune, train and score the learners on RUN's features."""
    hda_mil.evaluate(run, *changes, jobs=jobs)
    _print_tables(run)


@main.command()
@data_argument
@out_option
@recipe_option
@set_option
@manifests_option
@overwrite_option
@jobs_option
@scheduler_option
def run(data: Path, out: Path, recipe: Path | None, changes: tuple[str, ...], **options: Any) -> None:
    """Run a whole study on DATA, from bags to report.

    It does what build, features, evaluate and report do. Give it again to go on after a stop.
    """
    hda_mil.run_study(data, out, hda_mil.Recipe.load(recipe, changes), **options)
    _print_study(out)


@main.command()
@run_argument
@moved_option
def report(run: Path, data: Path | None) -> None:
    """Write RUN's results as a page, with figures and tables."""
    click.echo(f"Report: {hda_mil.write_report(run, data)}")


@main.command()
@run_argument
@moved_option
@jobs_option
def verify(run: Path, data: Path | None, jobs: int | None) -> None:
    """Check every sampling rule and checksum of RUN."""
    click.echo(f"OK: every rule holds, and {hda_mil.verify(run, data, jobs=jobs)} files match their checksums.")


@main.command()
@run_argument
@click.option("--format", required=True, type=click.Choice(EXPORT_FORMATS, case_sensitive=False), help="What to write.")
@click.option("--out", type=PATH, required=True, metavar="DIR", help="Where the files go.")
@moved_option
@click.option("--overwrite", is_flag=True, help="Replace another export, or write beside other files.")
@jobs_option
def export(run: Path, **options: Any) -> None:
    """Write RUN's bags for other tools."""
    click.echo("\n".join(map(str, hda_mil.export(run, **options))))


def _print_study(run: Path) -> None:
    _print_tables(run)
    click.echo(f"\nReport: {run / 'report.html'}")


def _print_tables(run: Path) -> None:
    from hda_mil.manifests.wording import split_text
    from hda_mil.run.folder import RunFolder

    index = RunFolder(run).index
    label = "Synthetic data: these figures say nothing about HDA. " if index.synthetic else ""
    click.echo("\n\n".join([label + split_text(index), hda_mil.answer(run), *map(str, hda_mil.paper_tables(run))]))
