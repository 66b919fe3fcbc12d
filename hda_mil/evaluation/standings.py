"""How a study's methods stand against each other and against chance, and which bags each of them finds."""

from typing import Literal, NamedTuple

import pandas as pd

from hda_mil.evaluation import intervals
from hda_mil.evaluation.bag_scores import scored_replicates, scored_shares
from hda_mil.evaluation.differences import AgainstChance, Ranking, against_chance, rank_scored
from hda_mil.evaluation.intervals import AnyMetric, Clusters, Estimate
from hda_mil.evaluation.stored import StoredStudy

_CHANCE = 0.5  # of AUC and of balanced accuracy, whatever the classes' sizes


class Calls(NamedTuple):
    """The shares of test bags that one method calls positive."""

    found: float
    """Of the positive bags."""
    false_alarms: float
    """Of the negative bags."""
    one_class: float
    """The share of its models that call every bag the same."""


class HardestBags(NamedTuple):
    """The positive test bags with the fewest witnesses, which are their positive windows."""

    witnesses: int
    bags: int
    """In all replicates."""
    found: dict[str, Estimate]
    """By method, the share of them that it calls positive."""


class Standings(NamedTuple):
    metric: AnyMetric
    """Balanced accuracy is called accuracy where the classes are equal in size, since it is the same."""
    ranking: Ranking
    against_chance: AgainstChance
    calls: dict[str, Calls]
    """By method."""
    hardest: HardestBags | None
    """None where no window is known to be positive."""
    replicates: int
    cuts_episodes: bool
    """Whether the intervals rest on blocks of time, and so hold for these recordings only."""


def compute_standings(
    study: StoredStudy, bag_scores: pd.DataFrame, by: Literal["auc", "balanced_accuracy"]
) -> Standings:
    """`bag_scores` are rows of that table. A method's models for several training rates count equally."""
    about_bags = pd.DataFrame({"cluster": study.units.cluster, "witnesses": study.witness_counts})
    bags = bag_scores.join(about_bags, on=["replicate", "bag_id"])
    by_method = {str(method): rows for method, rows in bags.groupby("method", sort=False)}

    clusters = study.units.clusters
    scored = {method: scored_replicates(by, rows, clusters) for method, rows in by_method.items()}
    ranking = rank_scored(by, scored, clusters)
    has_equal_classes = (study.test_bags.bag_label.groupby("replicate").mean() == 0.5).all()
    return Standings(
        metric="accuracy" if by == "balanced_accuracy" and has_equal_classes else by,
        ranking=ranking,
        against_chance=against_chance(scored[ranking.best], clusters, _CHANCE, len(ranking.contenders)),
        calls={method: _calls(rows) for method, rows in by_method.items()},
        hardest=_hardest_bags(study, by_method),
        replicates=study.index.replicates,
        cuts_episodes=bool(study.units.is_cut.any()),
    )


def _calls(bags: pd.DataFrame) -> Calls:
    called_positive = bags.groupby(["label", "replicate"]).predicted.mean().groupby("label").mean()
    one_class = bags.groupby(["replicate", "train_set"]).predicted.nunique() == 1
    return Calls(found=called_positive[1], false_alarms=called_positive[0], one_class=float(one_class.mean()))


def _hardest_bags(study: StoredStudy, by_method: dict[str, pd.DataFrame]) -> HardestBags | None:
    counts = study.witness_counts.to_numpy()
    if not counts.any():
        return None
    fewest = int(counts[counts > 0].min())
    clusters = study.units.of_bags(counts == fewest)
    found = {method: _found(rows[rows.witnesses == fewest], clusters) for method, rows in by_method.items()}
    if not study.units.clusters.are_enough:  # then a page gives no intervals at all
        found = {method: Estimate.without_interval(share.value) for method, share in found.items()}
    return HardestBags(fewest, clusters.bags, found)


def _found(bags: pd.DataFrame, clusters: Clusters) -> Estimate:
    return intervals.level(scored_shares(bags, bags.predicted == 1, clusters), clusters)
