"""The tables below the answer. This needs no Matplotlib."""

from collections.abc import Callable

import pandas as pd

from hda_mil.evaluation.crossval.findings import CrossvalFindings, DatasetFindings
from hda_mil.evaluation.methods import method_name
from hda_mil.evaluation.summaries import scores_by_metric
from hda_mil.report.answer import differences_table, estimate_text
from hda_mil.report.crossval.answer import MEASURE
from hda_mil.report.tables import METRIC_TITLES, TitledTable, score_text

_METRICS = ("accuracy", "balanced_accuracy", "auc", "f1")


def of_each_dataset(findings: CrossvalFindings, table_of: Callable[[DatasetFindings], TitledTable]) -> TitledTable:
    """One data set's table, or those of several in one, with their names in front."""
    tables = {dataset.name: table_of(dataset) for dataset in findings.datasets}
    first = tables[findings.datasets[0].name]
    if len(tables) == 1:
        return first
    cells = pd.concat({name: table.cells for name, table in tables.items()}, names=["Data set", None])
    return first._replace(cells=cells.reset_index("Data set").reset_index(drop=True))


def metrics_table(results: pd.DataFrame) -> TitledTable:
    """From one data set's rows of `results.csv`."""
    rows = []
    for method, level, scores in scores_by_metric(results, _METRICS):
        cells = {METRIC_TITLES[metric]: score_text(score) for metric, score in scores.items()}
        rows.append({"Method": method_name(method), "Level": level, **cells})
    repeats = results["repeat"].nunique()
    title = f"Mean ± standard deviation over repeats: {repeats}" if repeats > 1 else "Scores of one repeat"
    return TitledTable(title, pd.DataFrame(rows))


def all_metrics_table(findings: CrossvalFindings) -> TitledTable:
    return of_each_dataset(findings, lambda dataset: metrics_table(dataset.results))


def all_differences_table(findings: CrossvalFindings) -> TitledTable:
    table = of_each_dataset(findings, lambda dataset: differences_table(dataset.ranking.differences, MEASURE))
    if len(findings.datasets) == 1:
        return table
    return table._replace(explanation=f"{table.explanation} That is so within each data set, and not over all of them.")


def scores_table(findings: CrossvalFindings) -> TitledTable:
    rows = [
        [dataset.name, *(estimate_text(dataset.ranking.scores[method]) for method in findings.scores.columns)]
        for dataset in findings.datasets
    ]
    cells = pd.DataFrame(rows, columns=["Data set", *map(method_name, findings.scores.columns)])
    return TitledTable("Balanced accuracy on each data set", cells, "In brackets is each score’s 95% interval.")


def settings_table(dataset: DatasetFindings) -> TitledTable:
    rows = [
        {
            "Method": method_name(method),
            "Settings": ", ".join(_setting_text(name, value) for name, value in usual.settings.items()),
            "Share of the folds": f"{usual.share:.0%}",
        }
        for method, usual in dataset.usual_settings.items()
    ]
    return TitledTable("The settings that were chosen most often", pd.DataFrame(rows))


def _setting_text(name: str, value: object) -> str:
    if name in ("kernel", "other_settings"):
        return str(value)
    return f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
