"""The two tables that `evaluate` prints for grid bags. This needs no Matplotlib."""

import math

import pandas as pd

from hda_mil.evaluation.grid.overview import METRICS, Overview
from hda_mil.evaluation.methods import method_name
from hda_mil.report.tables import METRIC_TITLES, TitledTable, over_replicates, score_text, set_title


def sets_table(overview: Overview) -> TitledTable:
    sizes = overview.sizes.means
    columns = {
        "Set": sizes.index.map(set_title),
        "Positive bags": sizes.positive_bags,
        "Negative bags": sizes.negative_bags,
        "Windows": sizes.total,
        "Windows a bag": (sizes.total / (sizes.positive_bags + sizes.negative_bags)).round().astype(int),
    }
    if overview.hit_by_chance is not None:
        columns["Touch the object"] = sizes.positive_instances
    title = "Bags and windows in each set"
    if overview.sizes.vary:
        title += " (rounded means over replicates)"
    return TitledTable(title, pd.DataFrame(columns))


def scores_table(overview: Overview) -> TitledTable:
    """A column that no method has is left out."""
    metrics = [name for name in METRICS if not all(math.isnan(row.scores[name].mean) for row in overview.scores)]
    rows = []
    for method, _, scores in overview.scores:
        row = {"Method": method_name(method)}
        row |= {METRIC_TITLES[metric]: score_text(scores[metric]) for metric in metrics}
        if "hit" in metrics:
            row["Hit by chance"] = "" if math.isnan(scores["hit"].mean) else f"{overview.hit_by_chance:.3f}"
        row["Kernel"] = "/".join(overview.kernels[method])
        rows.append(row)
    return TitledTable(f"Scores on Testing’s bags{over_replicates(overview.replicates)}", pd.DataFrame(rows))
