"""The tables of a comparison."""

import pandas as pd

from hda_mil.evaluation.across_runs.cells import ACCURACY
from hda_mil.evaluation.across_runs.factors import Factor
from hda_mil.evaluation.across_runs.findings import Comparison
from hda_mil.evaluation.across_runs.scores import could_hide_an_effect
from hda_mil.evaluation.across_runs.witnesses import Doubling, RateOrCount
from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.methods import SUPERVISED, method_name
from hda_mil.report.answer import estimate_text
from hda_mil.report.comparison.wording import PAIRING_NAMES, factor_name, measure_name
from hda_mil.report.tables import TitledTable

_MEAN = "Mean of the methods"
_VERDICTS = {1: "rises", 0: "not clear", -1: "falls"}


def runs_table(comparison: Comparison) -> TitledTable:
    cells = comparison.settings.astype(str).rename(columns={"run": "Run"})
    cells["Units (+/−)"] = [f"{positive}/{negative}" for negative, positive in comparison.units]
    explanation = "A unit is an episode, a block of time or a picture. The intervals count units, and not bags."
    return TitledTable("The runs, and the settings in which they differ", cells, explanation)


def scores_table(comparison: Comparison, factor: Factor) -> TitledTable:
    """The accuracies that `factor_chart` draws."""
    rows = [
        {"Method": method_name(method)}
        | {
            factor.labels[level]: estimate_text(score) + ("*" if one_class else "")
            for level, score, one_class in points
        }
        for method, points in comparison.curves[factor.key][ACCURACY].items()
    ]
    cells = pd.DataFrame(rows, columns=["Method", *factor.labels]).fillna("")
    title = f"{measure_name(ACCURACY, comparison).capitalize()} by {factor_name(factor)}"
    return TitledTable(title, cells)


def effects_table(comparison: Comparison, factor: Factor) -> TitledTable:
    rows = [
        {"Method": _MEAN if effect.method is None else method_name(effect.method)}
        | {"From": factor.labels[effect.start], "To": factor.labels[effect.end]}
        | _change_cells(effect.change)
        | {"Paired": PAIRING_NAMES[effect.pairing]}
        for effect in comparison.effects
        if effect.factor.key == factor.key
    ]
    title = f"The change in {measure_name(ACCURACY, comparison)} with {factor_name(factor)}, all else being the same"
    explanation = (
        f"The intervals are corrected for the number of changes over all settings ({len(comparison.effects)}). "
        "All of them hold together 95 times in 100."
    )
    if SUPERVISED in comparison.methods and any(row["Method"] == _MEAN for row in rows):
        explanation += " The mean leaves out the supervised reference."
    return TitledTable(title, pd.DataFrame(rows), explanation)


def doubling_tables(found: RateOrCount, comparison: Comparison) -> dict[str, TitledTable]:
    tables = {}
    for measure, of_methods in found.by_method.items():
        rows = _doubling_rows(_MEAN, found.overall[measure]) if len(of_methods) > 1 else []
        for method, doubling in of_methods.items():
            rows += _doubling_rows(method_name(method), doubling)
        explanation = "The intervals are corrected for their number."
        if len(of_methods) > 1:
            explanation = (
                "The mean leaves out any supervised reference. Its two intervals hold together 95 times in 100, and "
                "so do all the others."
            )
        title = f"The change in {measure_name(measure, comparison)} with the count and the rate of witnesses"
        name = "rate-or-count" if measure == ACCURACY else "rate-or-count-windows"
        tables[name] = TitledTable(title, pd.DataFrame(rows), explanation)
    return tables


def _doubling_rows(name: str, doubling: Doubling) -> list[dict[str, object]]:
    return [
        {"Method": name, "Doubled": "count", "Fixed": "rate", **_change_cells(doubling.of_count)},
        {"Method": name, "Doubled": "rate", "Fixed": "count", **_change_cells(doubling.of_rate)},
    ]


def _change_cells(change: Estimate) -> dict[str, object]:
    value, low, high = (round(float(number), 3) for number in change)
    verdict = "cannot say" if could_hide_an_effect(change) else _VERDICTS[change.sign]
    return {"Change": value, "Low": low, "High": high, "Verdict": verdict}
