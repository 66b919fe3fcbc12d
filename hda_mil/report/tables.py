"""Tables for people to read, and how names and numbers are written in them. This needs no Matplotlib."""

import math
import textwrap
from typing import NamedTuple

import pandas as pd

from hda_mil.evaluation.flags import Cause, Flag
from hda_mil.evaluation.methods import method_name
from hda_mil.evaluation.summaries import MeanScore

ONE_CLASS_NOTE = "* At least once, the model predicts a single class."
NO_SPREAD_NOTE = "±0.000 says that the runs agree, and not that the score is certain."
KERNEL_TITLES = {"linear": "Linear", "poly": "Polynomial", "rbf": "RBF", "": "Own settings"}
METRIC_TITLES = {
    "accuracy": "Accuracy",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "f1": "F1",
    "recall": "Recall",
    "specificity": "Specificity",
    "hit": "Hit",
}

_CAUSES = {
    Cause.ONE_CLASS_OF_BAGS: "calls every bag the same",
    Cause.ONE_CLASS_OF_WINDOWS: "calls every window the same",
    Cause.CYCLED: "cycled, and kept its best objective",
    Cause.REACHED_MAX_ITER: "stopped at max_iter",
    Cause.APPROXIMATE: "is approximate, for its size",
}
_LATEX = str.maketrans({"γ": r"$\gamma$", "±": r"$\pm$", "−": "$-$", "<": "$<$", ">": "$>$", "|": "$|$"})


class TitledTable(NamedTuple):
    title: str
    cells: pd.DataFrame
    explanation: str = ""
    """How to read the columns."""

    @property
    def note(self) -> str:
        """Explains the columns, and the marks that occur in the cells."""
        cells = [str(cell) for cell in self.cells.drop(columns="Method", errors="ignore").to_numpy().flat]
        notes = [self.explanation] if self.explanation else []
        if any(cell.endswith("*") for cell in cells):
            notes.append(ONE_CLASS_NOTE)
        if any("±0.000" in cell for cell in cells):
            notes.append(NO_SPREAD_NOTE)
        return " ".join(notes)

    def __str__(self) -> str:
        parts = [self.title, self.cells.to_string(index=False), wrapped(self.note)]
        return "\n".join(part for part in parts if part)


def flags_table(flags: list[Flag]) -> TitledTable:
    rows = [
        {
            "Method": method_name(flag.method),
            "Set": set_title(flag.train_set),
            "Kernel": flag.kernel,
            "What it did": _CAUSES[flag.cause],
            "Replicates": ", ".join(map(str, flag.replicates)),
        }
        for flag in flags
    ]
    return TitledTable("Models to read with care", pd.DataFrame(rows))


def wrapped(text: str) -> str:
    """Prose for the terminal."""
    return textwrap.fill(text, width=110, break_on_hyphens=False)


def over_replicates(replicates: int) -> str:
    """The end of the title of a table whose cells are from `score_text`."""
    if replicates == 1:
        return ""
    return f" (mean ± standard deviation over {replicates} replicates)"


def set_title(name: str) -> str:
    return name.capitalize().replace("-cl", "-CL")


def kernel_name(kernel: str) -> str:
    """As it is written within a sentence."""
    return "RBF" if kernel == "rbf" else KERNEL_TITLES[kernel].lower()


def metric_name(metric: str) -> str:
    """As it is written within a sentence."""
    return "AUC" if metric == "auc" else metric


def score_text(score: MeanScore) -> str:
    """Such as "0.780 ±0.012*". A space stands in for a missing star, so that the digits of a column line up."""
    if math.isnan(score.mean):
        return " "
    text = f"{score.mean:.3f}"
    if not math.isnan(score.deviation):
        text += f" ±{score.deviation:.3f}"
    return f"{text}*" if score.one_class else f"{text} "


def percent_text(share: float) -> str:
    """It reads as 0% or 100% only where it is."""
    if 0 < share <= 0.005:
        return "under 1%"
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{share:.0%}"


def cell_text(value: object) -> str:
    """A number has three decimals, or as many more as it needs not to read as 0."""
    if not isinstance(value, float):
        return str(value)
    if math.isnan(value):
        return ""
    decimals = next((count for count in (3, 4, 5, 6) if round(value, count) != 0), 3)
    return f"{value:z.{decimals}f}".replace("-", "−")


def latex(table: TitledTable) -> str:
    """A `tabular` for the booktabs package, with the title and the note as comments."""
    comments = "".join(f"% {line}\n" for line in (table.title, table.note) if line)
    tabular = table.cells.map(cell_text).to_latex(index=False, escape=True)
    return comments + tabular.translate(_LATEX)
