"""The numbers behind the figures."""

import pandas as pd

from hda_mil.evaluation.grid.findings import GridFindings, ShareBin
from hda_mil.evaluation.methods import method_name
from hda_mil.report.basis import with_intervals
from hda_mil.report.tables import METRIC_TITLES, TitledTable


def intervals_table(findings: GridFindings) -> TitledTable:
    rows = [
        {
            "Method": method_name(each.method),
            "Measure": METRIC_TITLES[metric],
            "Value": float(estimate.value),
            "Low": float(estimate.low),
            "High": float(estimate.high),
            "Chance": findings.chance.get(metric),
        }
        for each in findings.methods
        for metric, estimate in each.estimates.items()
    ]
    title = f"Scores on Testing’s bags{with_intervals(findings.general.units)}"
    return TitledTable(title, pd.DataFrame(rows).dropna(axis="columns", how="all"))


def by_share_table(findings: GridFindings) -> TitledTable:
    rows = [
        {
            "Method": method_name(method),
            "Share of windows": bin_name(each),
            "Bags": each.bags,
            "Recall": each.recall[method],
            "Hit": each.hit.get(method),
            "Hit by chance": each.hit_by_chance,
        }
        for method in findings.general.methods
        for each in findings.by_share
    ]
    title = "Positive test bags, by the share of their windows that touch the object"
    return TitledTable(title, pd.DataFrame(rows).dropna(axis="columns", how="all"))


def bin_name(share: ShareBin) -> str:
    return f"{100 * share.above:g}–{share.up_to:.0%}"
