"""The sentence about what matters."""

from types import SimpleNamespace

import pytest

from hda_mil.evaluation.across_runs.cells import ACCURACY
from hda_mil.evaluation.across_runs.effects import Effect
from hda_mil.evaluation.across_runs.factors import Factor
from hda_mil.evaluation.across_runs.shared_units import Pairing
from hda_mil.evaluation.across_runs.witnesses import Doubling, RateOrCount
from hda_mil.evaluation.intervals import Estimate
from hda_mil.report.comparison.wording import what_matters

FALLS = Estimate(-0.2, -0.3, -0.1)
FLAT = Estimate(0.0, -0.05, 0.05)
WIDE = Estimate(0.1, -0.4, 0.6)
UNKNOWN = Estimate.without_interval(0.3)


def sentence(changes=(), doublings=None):
    effects = [Effect(Factor(key, [1, 2]), method, 0, 1, change, Pairing.FRAMES) for key, method, change in changes]
    standings = SimpleNamespace(ranking=SimpleNamespace(contenders=["auto", "mind"]))
    return what_matters(
        SimpleNamespace(effects=effects, standings=standings, rate_or_count=doublings, is_balanced=True)
    )


def test_each_factor_gets_the_verdict_that_its_intervals_allow():
    changes = [("a", "auto", FALLS), ("b", "auto", FLAT), ("b", "supervised", FALLS), ("c", None, WIDE)]
    assert sentence([*changes, ("d", None, UNKNOWN)]) == (
        "What matters is a: AutoMIL’s accuracy changes by −0.20 (−0.30 to −0.10) as it goes from 1 to 2; "
        "there is no clear effect of b; there is too little data to judge c and d."
    )


@pytest.mark.parametrize(
    ("overall", "of_one", "start", "end"),
    [
        ((FALLS, FLAT), (FALLS, FLAT), "The count of witnesses matters", "+0.05)."),
        ((FLAT, FALLS), (FLAT, FALLS), "The rate of witnesses matters", "−0.10)."),
        ((FLAT, FLAT), (FLAT, FALLS), "Neither", "but the rate does matter to MInD."),
        ((WIDE, UNKNOWN), (WIDE, UNKNOWN), "There is too little data", "+0.30."),
    ],
)
def test_the_count_is_told_from_the_rate(overall, of_one, start, end):
    by_method = {"auto": Doubling(FLAT, FLAT), "mind": Doubling(*of_one)}
    text = sentence(doublings=RateOrCount(None, {}, {ACCURACY: Doubling(*overall)}, {ACCURACY: by_method}))
    assert text.startswith(start)
    assert text.endswith(end)
