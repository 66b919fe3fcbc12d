"""The chosen models whose scores should be read with care."""

from enum import Enum, auto
from typing import NamedTuple

import pandas as pd


class Cause(Enum):
    ONE_CLASS_OF_BAGS = auto()
    ONE_CLASS_OF_WINDOWS = auto()
    CYCLED = auto()
    REACHED_MAX_ITER = auto()
    APPROXIMATE = auto()


class Flag(NamedTuple):
    cause: Cause
    method: str
    train_set: str
    kernel: str
    replicates: list[int]


def find_flags(results: pd.DataFrame, models: pd.DataFrame) -> list[Flag]:
    """From `results.csv` and `models.csv`."""
    one_class = results[(results.metric == "one_class") & (results.value == 1)]
    # The last two columns are missing where no learner reports them.
    models = models.reindex(columns=["replicate", "train_set", "method", "kernel", "termination", "approximate"])
    flagged = {
        Cause.ONE_CLASS_OF_BAGS: one_class[one_class.level == "bag"],
        Cause.ONE_CLASS_OF_WINDOWS: one_class[one_class.level == "instance"],
        Cause.CYCLED: models[models.termination == "cycle"],
        Cause.REACHED_MAX_ITER: models[models.termination == "max_iter"],
        Cause.APPROXIMATE: models[models.approximate.eq(True)],
    }
    flags = []
    for cause, rows in flagged.items():
        for (method, train_set, kernel), same in rows.groupby(["method", "train_set", "kernel"], sort=False):
            flags.append(Flag(cause, str(method), str(train_set), str(kernel), same.replicate.unique().tolist()))
    return flags
