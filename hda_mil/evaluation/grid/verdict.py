"""The numbers of the answer that a study of grid bags gives first."""

from typing import NamedTuple

from hda_mil.evaluation.bag_scores import scored_replicates, scored_shares
from hda_mil.evaluation.differences import AgainstChance, against_chance
from hda_mil.evaluation.grid.scored_bags import scored_bags
from hda_mil.evaluation.intervals import Estimate
from hda_mil.evaluation.standings import Standings, compute_standings
from hda_mil.evaluation.stored import StoredStudy


class GridVerdict(NamedTuple):
    standings: Standings
    """By AUC or, if a method gives no scores, by balanced accuracy."""
    balanced_accuracy: AgainstChance
    """The best method's. A good ranking of the pictures may come with a poor threshold."""
    hit: AgainstChance | None
    """The best method's. None without regions, or if it scores no windows."""


def grid_verdict(study: StoredStudy) -> GridVerdict:
    bag_scores = study.tables["bag_scores"]
    standings = compute_standings(study, bag_scores, "auc" if bag_scores.score.notna().all() else "balanced_accuracy")
    picked_from = len(standings.ranking.contenders)
    bags = scored_bags(study)
    of_best = bags[bags.method == standings.ranking.best]
    clusters = study.units.clusters
    balanced = against_chance(scored_replicates("balanced_accuracy", of_best, clusters), clusters, 0.5, picked_from)

    positive = of_best[of_best.label == 1]
    if positive.hit.isna().any():
        return GridVerdict(standings, balanced, None)
    of_positives = study.units.of_class(1)
    chance = positive.groupby("replicate").share.mean().mean()
    hit = against_chance(scored_shares(positive, positive.hit == 1, of_positives), of_positives, chance, picked_from)
    if not clusters.are_enough:
        hit = hit._replace(score=Estimate.without_interval(hit.score.value))
    return GridVerdict(standings, balanced, hit)
