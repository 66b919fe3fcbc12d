import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hda_mil.mil.bags import Bags
from hda_mil.models.sizes import BagSizes


@given(st.integers(1, 30), st.integers(0, 30), st.integers(1, 200))
def test_pieces_have_a_known_size_and_hold_every_window(smallest, more, size):
    sizes = BagSizes(smallest, smallest + more, background=np.full((3, 1), -1), drift=0, headroom=0)
    pieces = sizes.pieces(np.arange(size)[:, None])
    assert all(smallest <= len(piece) <= smallest + more for piece in pieces)
    assert set(np.concatenate(pieces).ravel()) - {-1} == set(range(size))
    assert sum(map(len, pieces)) < size + smallest + more


@pytest.mark.parametrize("noise", ["gumbel", "normal"])
@pytest.mark.parametrize("times", [4, 25, 100])
def test_false_alarms_do_not_grow_with_the_picture(noise, times):
    draw = getattr(np.random.RandomState(0), noise)
    of_frames = draw(size=2000)
    of_frames, level = of_frames - np.quantile(of_frames, 0.9), np.quantile(of_frames, 0.9)
    sizes = BagSizes.of(Bags(np.zeros((2000, 1)), np.ones(2000, int)), of_frames, np.zeros(2000, bool))
    of_pictures = sizes.pooled(draw(size=1000 * times) - level, np.full(1000, times))
    assert np.mean(of_pictures > 0) <= 0.12
    assert np.median(of_pictures) > np.median(of_frames) - 1.5  # the cure is not to call everything negative
