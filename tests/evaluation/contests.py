"""Simulated contests of methods whose true order is known. `python -m tests.evaluation.contests` prints a table."""

from typing import NamedTuple

import numpy as np

from hda_mil.evaluation import intervals
from hda_mil.evaluation.differences import against_chance, paired_differences

LAYOUTS, STUDIES_OF_LAYOUT = 4, 500  # a layout says which track each bag is from
METRICS = ("balanced_accuracy", "auc")


class Contest(NamedTuple):
    """Methods on the same tracks of unequal length. Some tracks are hard for all methods, and some for one."""

    tracks: tuple[int, int]  # positive, and negative
    replicates: int
    methods: int = 4
    bags: tuple[int, int] = (50, 50)
    rates: int = 1  # how many models a method's score is the mean of
    gap: float = 1.4  # between the classes' mean scores, where methods are compared with each other
    track: float = 0.7  # this and the next two are standard deviations
    track_by_method: float = 0.4
    bag: float = 0.5

    def simulate(self, random, metric, gaps):
        """Each method's `Scored` values for each replicate, and the clusters. `gaps` has one for each method."""
        positive, negative = map(_tracks_of_bags, (random, random), self.tracks, self.bags)
        track = np.r_[positive, negative + self.tracks[0]]
        truth = np.arange(len(track)) < len(positive)
        tested = intervals.Tested(truth, truth, track)
        clusters = intervals.Clusters.of(np.tile(track, self.replicates), np.tile(truth, self.replicates))

        shape = STUDIES_OF_LAYOUT, sum(self.tracks)
        for_all = random.normal(0, self.track, shape)
        draw = 0.15 if self.replicates > 1 else 0  # one draw cannot show its own luck

        def model(gap, of_track):
            of_bag = random.normal(0, self.bag, (STUDIES_OF_LAYOUT, len(track)))
            scores = np.where(truth, 1, -1) * (gap / 2 + of_track[:, track] + of_bag)
            return intervals.score(metric, tested, scores > 0, scores, clusters)

        scored = {}
        for method, gap in enumerate(gaps):
            of_track = for_all + random.normal(0, self.track_by_method, shape)
            drawn = gap + random.normal(0, draw, (self.replicates, STUDIES_OF_LAYOUT, 1))
            scored[method] = [intervals.mean_of([model(each, of_track) for _ in range(self.rates)]) for each in drawn]
        return scored, clusters


def _tracks_of_bags(random, tracks, bags):
    lengths = random.uniform(1, 4, tracks)
    return np.r_[np.arange(tracks), random.choice(tracks, bags - tracks, p=lengths / lengths.sum())]


def _share_of_studies(design, metric, gaps, verdict, layouts):
    random = np.random.default_rng(0)
    return np.mean([verdict(*design.simulate(random, metric, gaps)) for _ in range(layouts)])


def called_different(design, metric, layouts=LAYOUTS):
    """The share of studies in which any two of some equal methods are called different."""

    def verdict(scored, clusters):
        estimates = [each.estimate for each in paired_differences(metric, scored, clusters)]
        return np.any([(each.low > 0) | (each.high < 0) for each in estimates], axis=0)

    return _share_of_studies(design, metric, [design.gap] * design.methods, verdict, layouts)


def called_best(design, metric, lead, layouts=LAYOUTS):
    """The share of studies in which a method whose gap is wider by `lead` is called better than all others."""

    def verdict(scored, clusters):
        differences = paired_differences(metric, scored, clusters)
        return np.all([each.estimate.low > 0 for each in differences if each.first == 0], axis=0)

    gaps = [design.gap + lead] + [design.gap] * (design.methods - 1)
    return _share_of_studies(design, metric, gaps, verdict, layouts)


def said_to_beat_chance(design, metric, gap, layouts=LAYOUTS):
    """The share of studies whose best method is said to beat chance. With a `gap` of 0, all methods guess."""

    def verdict(scored, clusters):
        scores = [against_chance(each, clusters, 0.5, design.methods).score for each in scored.values()]
        best = np.argmax([each.value for each in scores], axis=0)
        return np.choose(best, [each.low for each in scores]) > 0.5

    return _share_of_studies(design, metric, [gap] * design.methods, verdict, layouts)


DESIGNS = {
    "5 tracks, 1 replicate": Contest((5, 5), 1),
    "5 tracks, 5 replicates": Contest((5, 5), 5),
    "12 tracks, 5 replicates of 3 rates": Contest((12, 12), 5, rates=3),
    "40 tracks, 1 replicate": Contest((40, 40), 1),
    "40 tracks, 5 replicates": Contest((40, 40), 5),
    "40 tracks, 5 replicates, 2 methods": Contest((40, 40), 5, methods=2),
    "12 tracks, 1 replicate, 9 methods": Contest((12, 12), 1, methods=9),
    "6 tracks of near copies, 5 replicates": Contest((6, 6), 5, track_by_method=0.7, bag=0.1),
    "30 + 120 pictures, 1 replicate": Contest((30, 120), 1, bags=(30, 120)),
}

if __name__ == "__main__":
    for name, design in DESIGNS.items():
        columns = [
            [called_different(design, metric) for metric in METRICS],
            [called_best(design, metric, lead=1.4) for metric in METRICS],
            [said_to_beat_chance(design, metric, gap=0) for metric in METRICS],
            [said_to_beat_chance(design, metric, gap=1.4) for metric in METRICS],
        ]
        print("|", name, "|", " | ".join(f"{100 * first:.1f}; {100 * second:.1f}" for first, second in columns), "|")
