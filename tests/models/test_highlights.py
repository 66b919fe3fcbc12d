"""The picks from a stream of predictions, against sorting the whole."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hda_mil.models.applying import Prediction, window_heat
from hda_mil.models.highlights import Highlights
from hda_mil.models.inputs import Place


def watched(log_odds, video=None):
    places = [Place(video, i) if video else Place(Path(f"{i}.png")) for i in range(len(log_odds))]
    highlights = Highlights("likeliest", {video: len(log_odds)}, first_row=0)
    highlights.watch(Prediction(place, (60, 60), each) for place, each in zip(places, log_odds, strict=True))
    return highlights


def rows(numbered):
    return [each.row for each in numbered]


def test_many_pictures_get_the_thousand_likeliest_heat_maps():
    log_odds = np.random.RandomState(0).normal(size=5000)
    highlights = watched(log_odds)
    assert rows(highlights.with_heat_map) == np.argsort(-log_odds)[:1000].tolist()
    assert rows(highlights.most_likely) == np.argsort(-log_odds)[:12].tolist()
    assert rows(highlights.least_likely) == np.argsort(log_odds)[:12].tolist()


def test_a_long_video_gets_the_likeliest_frame_of_each_passage():
    log_odds = np.random.RandomState(0).normal(size=(50, 200))
    highlights = watched(log_odds.ravel(), Path("long.mp4"))
    assert sorted(rows(highlights.with_heat_map)) == (200 * np.arange(50) + log_odds.argmax(axis=1)).tolist()
    assert highlights.least_likely[0].row == log_odds.argmin()


@given(st.lists(st.integers(-3, 3), max_size=24))
def test_the_page_shows_each_of_a_few_pictures_once(log_odds):
    highlights = watched(log_odds)
    shown = rows(highlights.most_likely) + rows(highlights.least_likely)[::-1]
    assert sorted(shown) == list(range(len(log_odds)))
    assert [log_odds[row] for row in shown] == sorted(log_odds, reverse=True)


@given(st.lists(st.integers(-1000, 1000), min_size=1, max_size=30), st.floats(0, 1))
def test_heat_follows_the_scores_up_to_the_probability(scores, probability):
    heat = window_heat(np.array(scores, float), probability).astype(int)
    assert heat[np.argmax(scores)] == pytest.approx(255 * probability, abs=0.5)
    assert (np.diff(heat[np.argsort(scores)]) >= 0).all()
