"""The paper's three tables. This needs no Matplotlib."""

import pandas as pd

from hda_mil.evaluation.methods import method_name
from hda_mil.evaluation.rates.paper import PaperNumbers
from hda_mil.report.tables import KERNEL_TITLES, TitledTable, metric_name, over_replicates, score_text, set_title


def table_1(numbers: PaperNumbers) -> TitledTable:
    sizes = numbers.sizes.means
    columns = {
        "Set": sizes.index.map(set_title),
        "Rate": sizes.rate.map("{:.3f}".format),
        "Bags (+/−)": sizes.positive_bags.astype(str) + "/" + sizes.negative_bags.astype(str),
        "In positive bags": sizes.in_positive_bags,
        "Positive": sizes.positive_instances,
        "In negative bags": sizes.in_negative_bags,
        "Total": sizes.total,
    }
    title = "Table 1. Instances in each set"
    if numbers.sizes.vary:
        title += " (rounded means over replicates)"
    return TitledTable(title, pd.DataFrame(columns))


def table_2(numbers: PaperNumbers) -> TitledTable:
    rows = []
    for method, level, scores in numbers.by_kernel:
        cells = {KERNEL_TITLES[kernel]: score_text(score) for kernel, score in scores.items()}
        rows.append({"Level": level, "Method": method_name(method), **cells})
    title = f"Table 2. Accuracy on Testing after training on Training-CL{over_replicates(numbers.replicates)}"
    return TitledTable(title, pd.DataFrame(rows).fillna(""))


def table_3(numbers: PaperNumbers) -> TitledTable:
    rows = []
    for method, level, metric, scores, kernels in numbers.by_set:
        measure = f"{level} {metric_name(metric)}"
        cells = {set_title(name): score_text(score) for name, score in scores.items()}
        rows.append({"Measure": measure, "Method": method_name(method), **cells, "Kernel": "/".join(kernels)})
    title = f"Table 3. Scores on Testing by the training set's rate{over_replicates(numbers.replicates)}"
    return TitledTable(title, pd.DataFrame(rows))
