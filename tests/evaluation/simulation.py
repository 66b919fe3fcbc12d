"""Simulated studies whose true scores are known. `python -m tests.evaluation.simulation` prints their coverage."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import norm, rankdata

from hda_mil.evaluation import intervals
from hda_mil.evaluation.units import find_units

RATES = np.array([0.1, 0.5, 0.9])
GAPS = np.array([1.0, 1.4, 1.8])  # between the classes' mean scores, at each rate
LAYOUTS, STUDIES_OF_LAYOUT = 10, 300  # a layout says which frame each bag is from
METRICS = ("accuracy", "auc")


class Tracks(NamedTuple):
    """Tracks of unequal length, which all replicates share. The truth is the score on all tracks that could be."""

    tracks: int  # in a class
    replicates: int
    bags: int = 50  # in a class
    lead: float = 0  # added to the gaps
    track: float = 0.7  # this and the next two are standard deviations
    track_by_rate: float = 0.3
    bag: float = 0.6
    shared: bool = False  # whether a track gives bags of both classes
    heeded: bool = True  # whether the intervals are told of the tracks

    def simulate(self, random):
        lengths = random.uniform(1, 4, self.tracks)
        more = random.choice(self.tracks, self.bags - self.tracks, p=lengths / lengths.sum())
        drawn = np.r_[np.arange(self.tracks), more]
        track = np.r_[drawn, drawn if self.shared else drawn + self.tracks]
        truth = np.arange(2 * self.bags) < self.bags
        cluster = track if self.heeded else np.arange(len(track))
        tested = intervals.Tested(truth, truth, cluster)
        clusters = intervals.Clusters.of(np.tile(cluster, self.replicates), np.tile(truth, self.replicates))

        shape = STUDIES_OF_LAYOUT, 2 * self.tracks
        of_track = random.normal(0, self.track, shape) + random.normal(0, self.track_by_rate, (3, *shape))
        sign = np.where(truth, 1, -1)  # so that a hard track is hard for both classes
        draw = 0.15 if self.replicates > 1 else 0  # one draw cannot show its own luck
        replicates = []
        for _ in range(self.replicates):
            gaps = (GAPS + self.lead)[:, None, None] + random.normal(0, draw, (3, STUDIES_OF_LAYOUT, 1))
            of_bag = random.normal(0, self.bag, (STUDIES_OF_LAYOUT, len(truth)))
            replicates.append((tested, sign * (gaps / 2 + of_track[..., track] + of_bag)))

        variance = self.track**2 + self.track_by_rate**2 + self.bag**2
        return replicates, clusters, _true_scores(GAPS + self.lead, variance, draw)


class Drift(NamedTuple):
    """A few long tracks whose scores drift, cut as the report cuts them. The truth is the score on all their frames."""

    positive: tuple[int, ...]  # each track's frames
    negative: tuple[int, ...]
    replicates: int
    memory: float  # the frames over which the autocorrelation falls to 1/e
    bags: int = 50
    beyond: bool = False  # whether the truth is, instead, the score on all tracks that could be

    def simulate(self, random):
        lengths = self.positive + self.negative
        episode = np.repeat(np.arange(len(lengths)), lengths)
        truth = episode < len(self.positive)
        drift = np.concatenate([self._drift(random, length) for length in lengths], axis=-1)
        of_frame = random.normal(0, 0.4, (STUDIES_OF_LAYOUT, len(episode)))
        scores = np.outer(GAPS, truth - 0.5)[:, None] + 0.8 * drift[0] + 0.3 * drift[1:] + of_frame

        drawn = [
            np.concatenate([random.choice(np.flatnonzero(side), self.bags, replace=False) for side in (truth, ~truth)])
            for _ in range(self.replicates)
        ]
        frames = np.concatenate(drawn)
        bags = pd.DataFrame({"frame": frames, "episode": episode[frames], "bag_label": truth[frames].astype(int)})
        replicate = np.repeat(range(self.replicates), 2 * self.bags)
        units = find_units(bags.assign(replicate=replicate, sequence="video", in_video=True))
        assert units.is_cut.any()
        replicates = [
            (intervals.Tested(truth[own], truth[own], units.cluster[replicate == number]), scores[..., own])
            for number, own in enumerate(drawn)
        ]
        return replicates, units.clusters, self._true_scores(truth, scores)

    def _drift(self, random, length):
        """Four stationary AR(1) series of variance 1 for each study: one for all rates, and one for each."""
        kept = np.exp(-1 / self.memory)
        steps = random.standard_normal((4, STUDIES_OF_LAYOUT, length))
        steps[..., 1:] *= np.sqrt(1 - kept**2)
        return lfilter([1], [1, -kept], steps)

    def _true_scores(self, truth, scores):
        if self.beyond:
            spread = np.sqrt(0.8**2 + 0.3**2 + 0.4**2)
            return {"accuracy": norm.cdf(GAPS / 2 / spread), "auc": norm.cdf(GAPS / spread / np.sqrt(2))}
        recall, specificity = (scores[..., truth] > 0).mean(axis=-1), (scores[..., ~truth] <= 0).mean(axis=-1)
        mean_rank = rankdata(scores, axis=-1)[..., truth].mean(axis=-1)
        return {"accuracy": (recall + specificity) / 2, "auc": (mean_rank - (truth.sum() + 1) / 2) / (~truth).sum()}


class Resplit(NamedTuple):
    """Stills of which each replicate tests on others. The truth is the score on all pictures that could be."""

    pictures: int  # in a class
    tested: int  # in a class
    replicates: int

    def simulate(self, random):
        truth = np.arange(2 * self.pictures) < self.pictures
        shape = STUDIES_OF_LAYOUT, len(truth)
        of_picture = random.normal(0, 0.7, shape) + random.normal(0, 0.3, (3, *shape))
        drawn = [
            np.concatenate([random.choice(np.flatnonzero(side), self.tested, False) for side in (truth, ~truth)])
            for _ in range(self.replicates)
        ]
        pictures = np.concatenate(drawn)
        bags = pd.DataFrame({"frame": pictures, "episode": pictures, "bag_label": truth[pictures].astype(int)})
        replicate = np.repeat(range(self.replicates), 2 * self.tested)
        units = find_units(bags.assign(replicate=replicate, sequence="stills", in_video=False))
        replicates = []
        for number, own in enumerate(drawn):
            gaps = GAPS[:, None, None] + random.normal(0, 0.15, (3, STUDIES_OF_LAYOUT, 1))
            of_bag = random.normal(0, 0.6, (STUDIES_OF_LAYOUT, len(own)))
            scores = np.where(truth[own], 1, -1) * (gaps / 2 + of_picture[..., own] + of_bag)
            replicates.append((intervals.Tested(truth[own], truth[own], units.cluster[replicate == number]), scores))
        return replicates, units.clusters, _true_scores(GAPS, 0.7**2 + 0.3**2 + 0.6**2, 0.15)


def _true_scores(gaps, variance, draw):
    """`variance` is that of a bag's score, and `draw` the standard deviation of a replicate's gap."""
    return {
        "accuracy": norm.cdf(gaps / 2 / np.sqrt(variance + draw**2 / 4)),
        "auc": norm.cdf(gaps / np.sqrt(2 * variance + draw**2)),
    }


def coverage(design, seed=0):
    """The shares of studies whose interval holds the true accuracy, its slope, the true AUC and its slope."""
    random = np.random.default_rng(seed)
    covered = []
    for _ in range(LAYOUTS):
        replicates, clusters, true = design.simulate(random)
        for metric in METRICS:
            scored = [
                [intervals.score(metric, tested, at_rate > 0, at_rate, clusters) for at_rate in scores]
                for tested, scores in replicates
            ]
            level = intervals.level([each[1] for each in scored], clusters)
            slope = intervals.slope(metric, RATES, scored, clusters)
            for estimate, value in ((level, true[metric][1]), (slope, np.polyfit(RATES, true[metric], 1)[0])):
                covered.append(np.mean((estimate.low <= value) & (value <= estimate.high)))
    return np.reshape(covered, (LAYOUTS, 4)).mean(axis=0)


USUAL = {
    "5 tracks, 5 replicates": Tracks(5, 5),
    "12 tracks, 5 replicates": Tracks(12, 5),
    "40 tracks, 5 replicates": Tracks(40, 5),
    "12 tracks, 1 replicate": Tracks(12, 1),
    "12 tracks, 2 replicates": Tracks(12, 2),
    "20 of 50 pictures, split anew for 5 replicates": Resplit(50, 20, 5),
}
SPARSE = {
    "12 tracks that give both classes, 1 replicate": Tracks(12, 1, shared=True),
    "6 pictures, 1 replicate": Tracks(6, 1, bags=6),
    "6 pictures, scores that move in step, 1 replicate": Tracks(6, 1, bags=6, track_by_rate=0),
    "6 tracks of near copies, 1 replicate": Tracks(6, 1, track=1, track_by_rate=0, bag=0.1),
    "6 tracks of near copies, 5 replicates": Tracks(6, 5, track=1, track_by_rate=0, bag=0.1),
    "6 tracks, few errors, 1 replicate": Tracks(6, 1, lead=2),
    "50 pictures, few errors, 1 replicate": Tracks(50, 1, lead=2, track_by_rate=0),
}
BLOCKS = {
    "2 + 3 tracks, slow drift, 5 replicates": Drift((100, 60), (80, 50, 30), 5, memory=50),
    "2 + 3 tracks, fast drift, 1 replicate": Drift((100, 60), (80, 50, 30), 1, memory=2),
    "1 large track among 6, 1 replicate": Drift((110, 10, 10, 10, 10, 10), (20,) * 8, 1, memory=20),
    "6 frames of 1 track, 1 replicate": Drift((60,), (60,), 1, memory=20, bags=6),
}
MISREAD = {
    "5 tracks whose bags are taken for independent": Tracks(5, 5, heeded=False),
    "2 + 3 tracks, slow drift, read as if of other tracks": Drift((100, 60), (80, 50, 30), 5, memory=50, beyond=True),
}

if __name__ == "__main__":
    for name, design in (USUAL | SPARSE | BLOCKS | MISREAD).items():
        print("|", name, "|", " | ".join(f"{100 * share:.1f}" for share in coverage(design)), "|")
