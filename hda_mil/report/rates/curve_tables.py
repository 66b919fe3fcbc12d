"""The numbers behind the curves, as tables."""

import pandas as pd

from hda_mil.evaluation.methods import method_name
from hda_mil.evaluation.rates.curves import Curve
from hda_mil.evaluation.rates.findings import RateFindings
from hda_mil.report.basis import with_intervals
from hda_mil.report.tables import TitledTable, metric_name

STEP = 0.1  # slopes are stated for this much of the rate


def curve_tables(findings: RateFindings) -> dict[str, TitledTable]:
    intervals = with_intervals(findings.general.units)
    per_step = f"for each {STEP:g} of rate{intervals}"
    return {
        "slopes": TitledTable(f"The change in each score {per_step}", _slopes(findings.curves)),
        "curves": TitledTable(f"Each score at each rate{intervals}", _points(findings.curves)),
        "slopes-by-cost": TitledTable(f"The change in bag accuracy {per_step}", _slopes(findings.sweep)),
    }


def _points(curves: list[Curve]) -> pd.DataFrame:
    rows = []
    for curve in curves:
        for rate, point, one_class in zip(curve.rates, curve.points, curve.one_class, strict=True):
            numbers = {"Rate": f"{rate:g}", "Mean": point.value, "Low": point.low, "High": point.high}
            rows.append({**_names(curve), **numbers, "One class": "yes" if one_class else ""})
    return pd.DataFrame(rows)


def _slopes(curves: list[Curve]) -> pd.DataFrame:
    rows = []
    for curve in curves:
        if curve.slope is not None:
            numbers = {
                "Slope": STEP * curve.slope.value,
                "Low": STEP * curve.slope.low,
                "High": STEP * curve.slope.high,
            }
            rows.append({**_names(curve), **numbers, "One class": "yes" if any(curve.one_class) else ""})
    return pd.DataFrame(rows)


def _names(curve: Curve) -> dict[str, str]:
    if curve.C is not None:
        return {"Method": method_name(curve.method), "C": f"{curve.C:g}"}
    return {"Method": method_name(curve.method), "Level": curve.level, "Measure": metric_name(curve.metric)}
