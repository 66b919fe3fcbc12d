"""The command `train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import hda_mil
from hda_mil.cli.options import (
    PATH,
    column_options,
    jobs_option,
    moved_option,
    recipe_option,
    scheduler_option,
    set_option,
)

if TYPE_CHECKING:
    from hda_mil.models.model import Model


@click.command()
@click.argument("source", type=PATH)
@click.option("--method", default="auto", show_default=True, metavar="M", help="Such as MI-SVM, miles or abmil.")
@click.option("--out", type=PATH, required=True, metavar="MODEL", help="The model's file.")
@recipe_option
@set_option
@column_options
@moved_option
@click.option("--overwrite", is_flag=True, help="Replace an earlier model.")
@jobs_option
@scheduler_option
def train(source: Path, recipe: Path | None, changes: tuple[str, ...], **options: Any) -> None:
    """Make a model from a folder of data, a run or a file of bags.

    --recipe and --set are for a folder of data, --data for a run, and --positive, --group, --ignore and --keep for a
    file of bags. Of class folders, name the positive one: --set source.classes=defect.
    """
    settings = hda_mil.Recipe.load(recipe, changes) if recipe or changes else None
    model = hda_mil.train(source, recipe=settings, **options)
    click.echo(f"{_model_text(model)}\nModel: {options['out']}")


def _model_text(model: "Model") -> str:
    from hda_mil.evaluation.methods import method_name

    name = method_name(model.method)
    if model.pictures:
        side, stride = model.pictures.window, model.pictures.stride
        text, unit = f"{name} for pictures, in windows of {side}×{side} at a stride of {stride}.", "frames"
    else:
        text, unit = f"{name} for bags with {model.n_features} features.", "bags"
    lines = [text]
    if model.pictures and model.pictures.grey:
        lines.append("The training pictures are grey, so new ones will be turned grey too.")
    for what, counts in ((unit, model.held_out), ("videos", model.held_out_scenes)):
        if counts:
            lines.append(
                f"With training {what} held out, it found {counts.found} of {counts.positives} positive {unit}, "
                f"and called {counts.false_alarms} of {counts.negatives} negative ones positive."
            )
    return "\n".join(lines)
