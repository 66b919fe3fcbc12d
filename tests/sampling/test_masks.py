"""Where masks let windows go, against counting the pixels of an enlarged mask."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hda_mil
from hda_mil.core.geometry import Box
from hda_mil.core.masks import Mark
from hda_mil.core.records import Frame
from hda_mil.formats.manifest import Row
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.objects.masks import MaskObjects
from hda_mil.sampling.schemes.controlled.placement import place
from hda_mil.sampling.spacing import Spacing

SIDE = 6


@dataclass(eq=False)
class Held:
    marks: np.ndarray
    has_boxes = False

    def load(self):
        return self.marks


@st.composite
def scenes(draw):
    """A mask of 20×16, and a frame of that or another size."""
    marks = np.zeros((16, 20), np.uint8)
    for mark in draw(st.lists(st.sampled_from([Mark.OBJECT, Mark.OBJECT, Mark.FLAWED, Mark.IGNORED]), max_size=4)):
        x, y, width, height = (draw(st.integers(low, high)) for low, high in ((0, 19), (0, 15), (1, 12), (1, 12)))
        marks[y : y + height, x : x + width] = mark
    size = draw(st.sampled_from([(20, 16), (40, 32), (30, 24), (10, 8), (27, 21), (5, 4)]))
    excluded = draw(st.sampled_from([(), (Box(2.5, 1, 3, 2),)]))
    return Frame("s", 0, size, (), excluded, mask=Held(marks))


def counted_shares(frame, x, y):
    """Each mark's share of a window, with mask and frame both enlarged to a common size."""
    marks, (width, height) = frame.mask.marks, frame.size
    rows, columns = np.arange(y * 16, (y + SIDE) * 16) // height, np.arange(x * 20, (x + SIDE) * 20) // width
    under = marks[np.ix_(rows, columns)]
    return np.bincount(under.ravel(), minlength=4) / under.size


@given(scenes(), st.sampled_from([0.1, 0.5, 1]))
def test_places_and_covers_are_those_that_counting_gives(frame, min_cover):
    objects = MaskObjects(frame, frame.mask, SIDE, min_cover)
    positive, negative = objects.positive_places(), objects.negative_places()
    step = 2 if frame.size == (40, 32) else 1
    corners = [(x, y) for x in range(0, frame.size[0] - 5, step) for y in range(0, frame.size[1] - 5, step)]
    for (x, y), cover in zip(corners, objects.covers(corners), strict=True):
        shares, row = counted_shares(frame, x, y), Row(0, 1, "s", "0", x, y, SIDE, SIDE, 1, 0, cover)
        is_free = not any(box.touches(row.box) for box in frame.excluded)
        may_be_positive = shares[Mark.OBJECT] >= min_cover and not shares[Mark.FLAWED]
        assert cover == pytest.approx(shares[Mark.OBJECT])
        assert ((x, y) in positive, objects.positive_fault(row) is None) == (
            may_be_positive and is_free,
            may_be_positive,
        )
        assert ((x, y) in negative, objects.negative_fault(row) is None) == (shares[0] == 1 and is_free, shares[0] == 1)
        on_object = shares[Mark.OBJECT] + shares[Mark.FLAWED] > 0
        assert objects.touched(np.array([x]), np.array([y])).item() == objects.is_on_object(row) == on_object
    assert (frame.size[0] - 5, 0) not in negative


@given(scenes(), st.integers(0, 35), st.integers(0, 9))
def test_the_places_can_be_filled_to_their_capacity(frame, shared, seed):
    places, spacing = MaskObjects(frame, frame.mask, SIDE, 0.5).negative_places(), Spacing(SIDE, shared)
    count = places.capacity(spacing, 30)
    points = place(places, spacing, count, Draws(seed))
    assert len(points) == count
    assert bool(count) == places.allowed.any()
    assert all(point in places for point in points)
    for (x, y), (u, v) in combinations(points, 2):
        assert max(0, SIDE - abs(x - u)) * max(0, SIDE - abs(y - v)) <= shared


def test_remembered_masks_give_the_manifests_of_masks_read_anew(shared, tmp_path, monkeypatch):
    changes = ["replicates=2", "source.train=CaVignal,office", "source.test=pedestrians", "bags.train=[6, 6]"]
    recipe = hda_mil.Recipe.load(shared / "scenes/scenes.toml", [*changes, "bags.test=[6, 6]"])
    with pytest.warns(UserWarning, match="not labelled"):
        remembered = hda_mil.build(shared / "scenes", tmp_path / "remembered", recipe)
    monkeypatch.setattr("hda_mil.sampling.objects.remembered._MOST_PIXELS", 0)
    with pytest.warns(UserWarning, match="not labelled"):
        read_anew = hda_mil.build(shared / "scenes", tmp_path / "anew", recipe)
    assert remembered.manifests.manifests == read_anew.manifests.manifests
