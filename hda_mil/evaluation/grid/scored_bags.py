"""One table with all that is known of each test bag under each method."""

import pandas as pd

from hda_mil.evaluation.stored import StoredStudy

_BAG = ["replicate", "bag_id"]
_PLACE = ["x", "y", "width", "height"]


def scored_bags(study: StoredStudy) -> pd.DataFrame:
    """The rows of `bag_scores.csv`, with more columns. What is not known is NaN.

    They are the bag's `sequence`, `frame` and `cluster`; the `share` of its windows that touch the object; its best
    window's `x`, `y`, `width` and `height`; and `hit`, which is 1 if that window touches the object.
    """
    windows = study.test_windows.assign(
        touches=study.test_windows.instance_label if study.has_regions else float("nan")
    )
    about_bags = study.test_bags[["sequence", "frame"]].assign(
        cluster=study.units.cluster, share=windows.groupby(_BAG).touches.mean()
    )
    about_windows = windows.set_index(["replicate", "row"])[[*_PLACE, "touches"]].rename(columns={"touches": "hit"})
    bags = study.tables["bag_scores"].join(about_bags, on=_BAG)
    bags["row"] = _best_rows(study.tables["window_scores"], bags)
    return bags.join(about_windows, on=["replicate", "row"])


def _best_rows(window_scores: pd.DataFrame, bags: pd.DataFrame) -> list[int]:
    """For each of `bags`, the manifest's row of its first window with the highest score, or −1 if there is none."""
    keys = ["method", *_BAG]
    unscored = window_scores.method[window_scores.score.isna()].unique()
    scored = window_scores[~window_scores.method.isin(unscored)]
    best = scored.sort_values("score", ascending=False, kind="stable").drop_duplicates(keys)
    row_of = dict(zip(best[keys].itertuples(index=False, name=None), best.row, strict=True))
    return [row_of.get(bag, -1) for bag in bags[keys].itertuples(index=False, name=None)]
