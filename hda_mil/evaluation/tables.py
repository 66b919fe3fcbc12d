"""The paper's three tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from hda_mil.evaluation.methods import method_name
from hda_mil.sampling.schemes.controlled.sampler import MIXED_TRAINING

ONE_CLASS_NOTE = "* At least once, the model predicts a single class."
NO_SPREAD_NOTE = "±0.000 says that the runs agree on the same test data, and not that the score is certain."
_KERNEL_NAMES = {"linear": "Linear", "poly": "Polynomial", "rbf": "RBF", "": "Own settings"}


class Table(NamedTuple):
    title: str
    cells: pd.DataFrame
    """Text."""

    @property
    def note(self) -> str:
        cells = [str(cell) for cell in self.cells.drop(columns="Method", errors="ignore").to_numpy().flat]
        notes = []
        if any(cell.endswith("*") for cell in cells):
            notes.append(ONE_CLASS_NOTE)
        if any("±0.000" in cell for cell in cells):
            notes.append(NO_SPREAD_NOTE)
        return " ".join(notes)

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.title, self.cells.to_string(index=False), self.note]))


def set_title(name: str) -> str:
    return name.capitalize().replace("-cl", "-CL")


def kernel_name(kernel: str) -> str:
    """As it is written within a sentence."""
    return "RBF" if kernel == "rbf" else _KERNEL_NAMES[kernel].lower()


def table_1(counts: pd.DataFrame) -> Table:
    """From a row of counts for each set of each replicate."""
    mean = counts.groupby("set", sort=False).mean()
    whole = mean.round().astype(int)
    cells = {
        "Set": mean.index.map(set_title),
        "Rate": (mean.positive_instances / mean.in_positive_bags).map("{:.3f}".format),
        "Bags (+/−)": whole.positive_bags.astype(str) + "/" + whole.negative_bags.astype(str),
        "In positive bags": whole.in_positive_bags,
        "Positive": whole.positive_instances,
        "In negative bags": whole.in_negative_bags,
        "Total": whole.in_positive_bags + whole.in_negative_bags,
    }
    title = "Table 1. Instances in each set"
    if counts.drop(columns="replicate").drop_duplicates().set.duplicated().any():
        title += " (rounded means over replicates)"
    return Table(title, pd.DataFrame(cells))


def table_2(results: pd.DataFrame) -> Table:
    mixed = results[results.train_set == MIXED_TRAINING]
    rows = [
        {"Level": level, "Method": method_name(str(method))}
        | {_KERNEL_NAMES[str(kernel)]: _cell(part, "accuracy") for kernel, part in rows.groupby("kernel", sort=False)}
        for level in ("bag", "instance")
        for method, rows in mixed[mixed.level == level].groupby("method", sort=False)
    ]
    title = f"Table 2. Accuracy on Testing after training on Training-CL{_over_replicates(results)}"
    return Table(title, pd.DataFrame(rows).fillna(""))


def table_3(results: pd.DataFrame) -> Table:
    rated = results[results.train_rate.notna()]
    measures = (("bag", "accuracy"), ("bag", "auc"), ("instance", "accuracy"), ("instance", "auc"))
    rows = [
        {"Measure": f"{level} {metric.replace('auc', 'AUC')}", "Method": method_name(str(method))}
        | {set_title(str(name)): _cell(part, metric) for name, part in rows.groupby("train_set", sort=False)}
        | {"Kernel": _kernels(rows.kernel)}
        for level, metric in measures
        for method, rows in rated[rated.level == level].groupby("method", sort=False)
        if rows.value[rows.metric == metric].notna().any()
    ]
    return Table(
        f"Table 3. Scores on Testing by the training set's rate{_over_replicates(results)}", pd.DataFrame(rows)
    )


def mean_and_deviation(values: Sequence[float] | pd.Series) -> str:
    known = pd.Series(values).dropna()
    return "" if known.empty else f"{known.mean():.3f}" + (f" ±{known.std():.3f}" if len(known) > 1 else "")


def _cell(results: pd.DataFrame, metric: str) -> str:
    text = mean_and_deviation(results.value[results.metric == metric])
    is_one_class = results.value[results.metric == "one_class"].any()
    return f"{text}*" if text and is_one_class else f"{text} "


def _kernels(kernels: Iterable[str]) -> str:
    return "/".join(kernel for kernel, _ in Counter(kernels).most_common())


def _over_replicates(results: pd.DataFrame) -> str:
    count = results.replicate.nunique()
    return f" (mean ± standard deviation over {count} replicates)" if count > 1 else ""


def crossval_table(results: pd.DataFrame) -> Table:
    measures = {"Accuracy": "accuracy", "Balanced accuracy": "balanced_accuracy", "AUC": "auc", "F1": "f1"}
    rows = [
        {"Method": method_name(str(method)), "Level": level}
        | {title: _cell(part, metric) for title, metric in measures.items()}
        for (method, level), part in results.groupby(["method", "level"], sort=False)
    ]
    repeats = results["repeat"].nunique()
    title = f"Mean ± standard deviation over repeats: {repeats}" if repeats > 1 else "Scores of one repeat"
    return Table(title, pd.DataFrame(rows))
