"""The report's files: one page that needs nothing else, and each of its figures and tables by itself."""

import base64
import math
from collections.abc import Mapping
from importlib.resources import files

import jinja2
import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from hda_mil.evaluation.methods import METHODS, OTHER_START, method_name
from hda_mil.evaluation.tables import Table, kernel_name, set_title, table_1, table_2, table_3
from hda_mil.formats.data_frames import render_frame
from hda_mil.manifests.wording import split_text
from hda_mil.report import answer, charts, published
from hda_mil.report.basis import interval_note
from hda_mil.report.captions import captions
from hda_mil.report.curves import STEP, Curve, curves_table, main_curves, slopes_table, sweep_curves
from hda_mil.report.evidence import Evidence
from hda_mil.report.pictures import frame_figures
from hda_mil.report.style import SETTINGS, Rendered, render

_LATEX = str.maketrans({"γ": r"$\gamma$", "±": r"$\pm$", "−": "$-$", "<": "$<$", ">": "$>$", "|": "$|$"})


def render_report(
    evidence: Evidence,
    recipe: str,
    versions: Mapping[str, str],
    checksums: Mapping[str, str],
    drawn_before: Mapping[str, Rendered],
) -> tuple[dict[str, bytes | str], str]:
    """The figures and tables by file name, and the page. `drawn_before` are figures to show as they are."""
    curves, sweep = main_curves(evidence), sweep_curves(evidence)
    tables = {name: table for name, table in _tables(evidence, curves, sweep).items() if not table.cells.empty}
    with matplotlib.rc_context(SETTINGS):
        figures = {name: render(figure) for name, figure in _figures(evidence, curves, sweep).items() if figure}
    figures |= drawn_before
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["cell"] = _cell
    negatives = {"bag": 1 - evidence.bags.bag_label.mean(), "instance": 1 - evidence.testing.instance_label.mean()}
    page = environment.from_string(files(__package__).joinpath("template.html").read_text("utf-8")).render(
        evidence=evidence,
        index=evidence.index,
        split_text=split_text(evidence.index),
        captions=captions(evidence),
        sentences=list(answer.sentences(curves, sweep)),
        interval_note=interval_note(evidence),
        sweep_kernels=sorted({kernel_name(kernel) for curve in sweep for kernel in curve.kernels if kernel}),
        sweeps_starts=any(curve.method in OTHER_START for curve in sweep),
        chooses_at_each_rate=evidence.tables["selection"].train_set.nunique() > 1,
        own_estimators=[method for method in evidence.methods if method not in METHODS],
        figures={name: base64.b64encode(figure.png).decode() for name, figure in figures.items()},
        tables=tables,
        always_negative=negatives,
        published=published if published.is_the_papers_data(evidence.index) else None,
        recipe=recipe,
        versions=versions,
        checksums=checksums,
    )
    contents: dict[str, bytes | str] = {}
    for name, figure in figures.items():
        contents |= {f"figures/{name}.png": figure.png, f"figures/{name}.pdf": figure.pdf}
    for name, table in tables.items():
        contents |= {f"tables/{name}.csv": render_frame(table.cells), f"tables/{name}.tex": _latex(table)}
    return contents, page


def _figures(evidence: Evidence, curves: list[Curve], sweep: list[Curve]) -> dict[str, Figure | None]:
    return {
        "rate-curves": charts.rate_curves(evidence, curves),
        "cost-curves": charts.cost_curves(evidence, sweep) if sweep else None,
        "right-by-class": charts.right_by_class(evidence),
        "rate-by-rate": charts.rate_by_rate(evidence),
        "alpha": charts.alpha_estimates(evidence),
        **(frame_figures(evidence, evidence.load_frames) if evidence.load_frames else {}),
    }


def _tables(evidence: Evidence, curves: list[Curve], sweep: list[Curve]) -> dict[str, Table]:
    results = evidence.tables["results"]
    intervals = ", with 95% intervals" if evidence.units.clusters.are_enough else ""
    slope = f"for each {STEP:g} of rate{intervals}"
    tables = {
        "slopes": Table(f"The change in each score {slope}", slopes_table(curves)),
        "curves": Table(f"Each score at each rate{intervals}", curves_table(curves)),
        "slopes-by-cost": Table(f"The change in bag accuracy {slope}", slopes_table(sweep)),
        "table-1": table_1(evidence.tables["sets"]),
        "table-2": table_2(results),
        "table-3": table_3(results),
        "flags": Table("Models to read with care", _flags(evidence)),
    }
    if published.is_the_papers_data(evidence.index):
        tables |= {f"table-{number}-published": table for number, table in enumerate(published.TABLES, 1)}
    return tables


def _flags(evidence: Evidence) -> pd.DataFrame:
    one_class = evidence.tables["results"].query("metric == 'one_class' and value == 1")
    models = evidence.tables["models"].reindex(
        columns=["replicate", "train_set", "method", "kernel", "termination", "approximate"]
    )
    causes = {
        "calls every bag the same": one_class[one_class.level == "bag"],
        "calls every window the same": one_class[one_class.level == "instance"],
        "cycled, and kept its best objective": models[models.termination == "cycle"],
        "stopped at max_iter": models[models.termination == "max_iter"],
        "is approximate, for its size": models[models.approximate.eq(True)],
    }
    return pd.DataFrame(
        {"Method": method_name(str(method)), "Set": set_title(str(name)), "Kernel": kernel}
        | {"What it did": cause, "Replicates": ", ".join(map(str, part.replicate.unique()))}
        for cause, rows in causes.items()
        for (method, name, kernel), part in rows.groupby(["method", "train_set", "kernel"], sort=False)
    )


def _cell(value: object) -> str:
    """A number has three decimals, or as many more as it needs not to read as 0."""
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return ""
    decimals = next((count for count in (3, 4, 5, 6) if round(value, count)), 3)
    return f"{value:z.{decimals}f}".replace("-", "−")


def _latex(table: Table) -> str:
    """A `tabular` for the booktabs package."""
    body = table.cells.map(_cell).to_latex(index=False, escape=True).translate(_LATEX)
    return "".join(f"% {line}\n" for line in (table.title, table.note) if line) + body
