"""The rate study with both kinds of features and every family of learners, as one table and one figure.

It needs the extra `deep`. OUT gets a run for each kind of features, `table.csv` and `figure.png`.
"""

from pathlib import Path

import click
import pandas as pd
from matplotlib.figure import Figure

import hda_mil

METHODS = "mi-SVM,MI-SVM,gamma-rule,auto,supervised,abmil,dsmil,clam,transmil"
KINDS = {"channels": "channels", "network": "DINOv2"}
COLOURS = {"channels": "#D55E00", "DINOv2": "#0072B2"}
MARKERS = {"channels": "o", "DINOv2": "s"}


def report_table(out: Path, name: str) -> pd.DataFrame:
    """One of the report's tables, for both runs."""
    return pd.concat(
        pd.read_csv(out / kind / "tables" / f"{name}.csv").assign(Features=title) for kind, title in KINDS.items()
    )


def summary(curves: pd.DataFrame, slopes: pd.DataFrame) -> pd.DataFrame:
    """Means over the rates, and the change in bag accuracy for each 0.1 of rate, in points."""
    rows = ["Features", "Method"]
    means = curves.pivot_table("Mean", rows, ["Level", "Measure"], sort=False)
    accuracy = curves.query("Level == 'bag' and Measure == 'accuracy'").groupby(rows, sort=False).Mean
    slope = 100 * slopes.query("Level == 'bag' and Measure == 'accuracy'").set_index(rows)[["Slope", "Low", "High"]]
    columns = {
        "Bag accuracy": means["bag", "accuracy"],
        "At the lowest rate": accuracy.first(),
        "At the highest": accuracy.last(),
        "Slope": slope.Slope,
        "Low": slope.Low,
        "High": slope.High,
        "Bag AUC": means["bag", "AUC"],
        "Instance AUC": means["instance", "AUC"],
    }
    return pd.DataFrame(columns, index=slope.index)


def draw(curves: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(9, 7.5), layout="constrained")
    panels = figure.subplots(3, 3, sharex=True, sharey=True).flat
    for axes, (method, of_method) in zip(
        panels, curves.query("Level == 'bag'").groupby("Method", sort=False), strict=True
    ):
        for (features, measure), curve in of_method.groupby(["Features", "Measure"], sort=False):
            pen = {"color": COLOURS[features], "label": f"{features}, {measure}"}
            if measure == "AUC":
                axes.plot(curve.Rate, curve.Mean, linestyle=":", marker=MARKERS[features], markersize=3, **pen)
            else:
                axes.plot(curve.Rate, curve.Mean, marker=MARKERS[features], **pen)
                axes.fill_between(curve.Rate, curve.Low, curve.High, color=pen["color"], alpha=0.12, linewidth=0)
        axes.set(title=method, xticks=curve.Rate, ylim=(0.45, 1))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("share of positive windows in the positive training bags")
    figure.supylabel("score on the test bags, with 95% intervals for accuracy")
    return figure


@click.command(help=__doc__)
@click.argument("data")
@click.argument("out", type=Path)
@click.option("--recipe", type=Path)
def main(data: str, out: Path, recipe: Path | None) -> None:
    for kind in KINDS:
        settings = hda_mil.Recipe.load(recipe, [f"features.kind={kind}", f"evaluate.methods={METHODS}"])
        hda_mil.run_study(data, out / kind, settings)
    curves = report_table(out, "curves")
    table = summary(curves, report_table(out, "slopes")).round(3)
    print(table.to_string())
    table.to_csv(out / "table.csv")
    draw(curves).savefig(out / "figure.png", dpi=110)


if __name__ == "__main__":
    main()
