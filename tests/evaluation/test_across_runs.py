"""The statistics of `compare`, on simulated runs. Run as a module, this prints the share of false differences."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hda_mil.evaluation import intervals
from hda_mil.evaluation.across_runs import scores
from hda_mil.evaluation.across_runs.cells import ACCURACY, Cell
from hda_mil.evaluation.across_runs.effects import find_effects
from hda_mil.evaluation.across_runs.factors import RATE, SIZE, Factor
from hda_mil.evaluation.across_runs.shared_units import Pairing, pairing, share_units
from hda_mil.evaluation.across_runs.witnesses import rate_or_count

STUDIES = 1000
BAGS = 48  # in a class


class Design(NamedTuple):
    tracks: tuple[range, ...]  # for each run, the tracks of a class that it tests on
    replicates: tuple[int, ...]
    methods: int = 1
    track: float = 0.7  # this and the next are standard deviations
    bag: float = 0.6


DESIGNS = {
    "paired: 2 runs on 12 tracks": Design((range(12),) * 2, (5, 5)),
    "paired: 3 runs and 3 methods on 24 tracks": Design((range(24),) * 3, (3, 3, 3), methods=3),
    "paired: 2 and 5 replicates": Design((range(12),) * 2, (2, 5)),
    "half of the tracks in common": Design((range(12), range(6, 18)), (3, 3)),
    "unpaired: 2 runs on 24 tracks each": Design((range(24), range(24, 48)), (5, 5)),
    "unpaired: 3 runs and 3 methods on 12 tracks each": Design(
        (range(12), range(12, 24), range(24, 36)), (3, 3, 3), methods=3
    ),
    "unpaired: 6 tracks against 48": Design((range(6), range(6, 54)), (3, 3)),
    "unpaired: 6 tracks of near copies each, 1 replicate": Design((range(6), range(6, 12)), (1, 1), track=1, bag=0.1),
}


def bags_of(tracks, replicates, first_frame=0):
    label = np.repeat([1, 0], BAGS)
    track = 2 * np.tile(np.resize(tracks, BAGS), 2) + label
    one = pd.DataFrame({"bag_id": range(2 * BAGS), "bag_label": label, "track": track, "sequence": "video"})
    one = one.assign(frame=1000 * track + one.bag_id + first_frame, in_video=True, episode_name=track)
    one["frame_name"] = one.frame
    one["episode"] = pd.factorize(track)[0]  # each run numbers its own from 0
    return pd.concat([one.assign(replicate=number) for number in range(replicates)]).set_index(["replicate", "bag_id"])


def simulated_score(random, design, testing, luck_of_tracks, lead=0.0):
    """A method has its own luck with each track at each setting, and with each training draw."""
    luck = luck_of_tracks + random.normal(0, design.track / 3, luck_of_tracks.shape)
    draw = 0.1 if min(design.replicates) > 1 else 0  # one draw cannot show its own luck
    replicates = []
    for _, bags in testing.bags.groupby("replicate"):
        truth = bags.bag_label.to_numpy() == 1
        margin = 0.7 + lead + luck[:, bags.track] + random.normal(0, draw, (STUDIES, 1))
        is_right = margin + random.normal(0, design.bag, margin.shape) > 0
        tested = intervals.Tested(truth, truth, bags.cluster.to_numpy())
        replicates.append(intervals.score(ACCURACY.metric, tested, is_right == truth, margin, testing.clusters))
    return scores.Score(replicates, testing.clusters)


def simulated_effects(design, lead=0.0):
    """The effects of a setting that adds `lead` to the margins of the last run."""
    random = np.random.default_rng(0)
    runs = range(len(design.tracks))
    testings = share_units(list(map(bags_of, design.tracks, design.replicates)))
    luck = random.normal(0, design.track, (STUDIES, 2 * design.tracks[-1].stop))
    by_method = {}
    for method in "abc"[: design.methods]:
        found = [simulated_score(random, design, testings[run], luck, lead * (run == runs[-1])) for run in runs]
        by_method[method] = [Cell(run, method, None, {"seed": run}, {ACCURACY: found[run]}, False) for run in runs]
    pairings = {(first, second): pairing(testings[first], testings[second]) for first in runs for second in runs}
    return find_effects(by_method, [Factor("seed", list(runs))], pairings)


def called_different(effects):
    assert all(np.isfinite(effect.change.low).all() for effect in effects)
    return np.any([(effect.change.low > 0) | (effect.change.high < 0) for effect in effects], axis=0).mean()


@pytest.mark.parametrize("name", DESIGNS)
def test_equal_settings_are_called_different_at_most_5_times_in_100(name):
    assert called_different(simulated_effects(DESIGNS[name])) <= 0.05


def test_pairing_finds_an_effect_that_unpaired_runs_miss():
    [paired] = simulated_effects(Design((range(24),) * 2, (5, 5)), lead=0.45)
    [unpaired] = simulated_effects(Design((range(24), range(24, 48)), (5, 5)), lead=0.45)
    assert (paired.pairing, unpaired.pairing) == (Pairing.FRAMES, Pairing.NONE)
    assert called_different([unpaired]) < called_different([paired]) - 0.2


def test_runs_on_the_same_tracks_share_their_units_whatever_their_frames():
    tables = [bags_of(range(6), 1), bags_of(range(8, 2, -1), 1, first_frame=500), bags_of(range(20, 26), 1)]
    first, second, on_other_tracks = share_units(tables)
    both = pd.concat([first.bags, second.bags])
    assert len(both.groupby(["track", "cluster"])) == both.track.nunique() == both.cluster.nunique() == 18
    assert pairing(first, second) is Pairing.UNITS
    assert pairing(first, on_other_tracks) is Pairing.NONE


def exact_score(*values):
    clusters = intervals.Clusters.of(np.arange(10), np.arange(10) < 5)
    return scores.Score([intervals.Scored(value, np.zeros(10), np.full(10, value)) for value in values], clusters)


@given(*[st.lists(st.floats(0, 1), min_size=1, max_size=7)] * 2)
def test_a_difference_uses_every_replicate_of_both_runs(first, second):
    change = scores.contrast("accuracy", np.array([1.0, -1.0]), [exact_score(*first), exact_score(*second)], 1)
    assert change.value == pytest.approx(np.mean(first) - np.mean(second))
    assert -1 <= change.low <= change.high <= 1


@given(st.floats(-0.03, 0.03), st.floats(-0.03, 0.03))
def test_planted_effects_of_the_count_and_the_rate_are_told_apart(of_count, of_rate):
    sizes, rates = [5, 10, [15, 25]], [0.2, 0.4, 0.8]
    cells = []
    for noise, size, rate in list(np.ndindex(2, 3, 3))[:-4]:  # a design with holes
        count = np.mean(sizes[size]) * rates[rate]
        accuracy = 0.7 - 0.2 * noise + of_count * np.log2(count) + of_rate * np.log2(rates[rate])
        levels = {"bags.label_noise": noise, SIZE: size, RATE: rate}
        cells.append(Cell(size, "auto", rates[rate], levels, {ACCURACY: exact_score(accuracy)}, False))
    doubling = rate_or_count({"auto": cells}, [Factor(SIZE, sizes)]).overall[ACCURACY]
    assert (doubling.of_count.value, doubling.of_rate.value) == pytest.approx((of_count, of_rate), abs=1e-9)

    at_one_rate = [cell for cell in cells if cell.rate == 0.2]
    assert rate_or_count({"auto": at_one_rate}, [Factor(SIZE, sizes)]) is None


if __name__ == "__main__":
    for name, design in DESIGNS.items():
        print(f"| {name} | {100 * called_different(simulated_effects(design)):.1f} |")
