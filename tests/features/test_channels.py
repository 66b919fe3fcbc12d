import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hda_mil import InputError
from hda_mil.features.channels import ANGLE, N_PLANES, channels, fill_channels
from hda_mil.features.integral import window_features
from hda_mil.features.patches import padded_area, patches
from hda_mil.features.rectangles import rectangles
from hda_mil.system.files import checksum

PICTURE = cv2.GaussianBlur(np.random.RandomState(0).randint(256, size=(90, 110, 3), dtype=np.uint8), (5, 5), 0)


def plain_gradient_channels(luv):
    """Steps 3 to 5, with NumPy and OpenCV."""
    dy, dx = np.gradient(luv.astype(np.float64), axis=(0, 1))
    strongest = np.hypot(dx, dy).argmax(axis=2)[..., None]
    dx, dy = (np.take_along_axis(d, strongest, axis=2)[..., 0] for d in (dx, dy))
    magnitude, triangle = np.hypot(dx, dy), np.r_[1:7, 5:0:-1] / 36
    magnitude /= cv2.sepFilter2D(magnitude, -1, triangle, triangle, borderType=cv2.BORDER_REFLECT) + 0.005
    lower, part = np.divmod(np.arctan2(dy, dx) % np.pi * 6 / np.pi, 1)
    shares = [(lower % 6 == k) * (1 - part) + ((lower + 1) % 6 == k) * part for k in range(6)]
    return np.dstack([magnitude, *(magnitude * share for share in shares)])


@pytest.mark.parametrize("name", ["office", "photo", "street"])
def test_channels_match_dollars_toolbox(shared, name):
    ours = channels(cv2.imread(str(shared / f"channels/{name}.png"), cv2.IMREAD_COLOR_RGB))
    error = ours - np.load(shared / f"channels/{name}.npy")
    assert np.abs(error[:120].reshape(12, 10, 16, 10, 10).mean(axis=(1, 3))).mean() <= 0.0005
    assert np.abs(np.concatenate([error[0], error[-1], error[:, 0], error[:, -1]])).mean() <= 0.002


def test_colour_channels_match_opencv():
    luv = (cv2.cvtColor(PICTURE / np.float32(255), cv2.COLOR_LRGB2Luv) + np.array([0, 88, 134])) / 270
    taps = np.array([1, 2, 1]) / 4
    smooth = cv2.sepFilter2D(luv, -1, taps, taps, borderType=cv2.BORDER_REFLECT)
    error = np.abs(channels(PICTURE)[..., :3] - smooth).max(axis=(0, 1))
    assert (error < [0.002, 0.006, 0.006]).all()  # Dollár's primaries are PAL's, and OpenCV's are sRGB's


def test_gradient_channels_match_the_plain_steps():
    ours = channels(PICTURE)
    np.testing.assert_allclose(ours[..., 3:], plain_gradient_channels(ours[..., :3]), atol=2e-4)


@given(st.sampled_from([0, 1, 6, 7, 25, 44, 49, 50]), st.integers(0, 30), st.sampled_from(["random", "grid"]))
def test_a_window_equals_its_part_of_the_whole_frame(x, y, layout):
    pool, part = rectangles(layout, 60), channels(PICTURE)[y : y + 60, x : x + 60].astype(np.float64)
    expected = [part[top : top + h, left : left + w, channel].mean() for channel, left, top, w, h in pool]
    np.testing.assert_allclose(window_features(PICTURE, [(3, 3), (x, y)], 60, pool)[1], expected, atol=5e-6)


@given(st.integers(0, 2**16), st.integers(0, 80), st.sampled_from([10, 23, 60]), st.sampled_from([1, 7, 25]))
def test_a_window_has_the_same_bits_alone_and_among_others(seed, count, window, step):
    room = np.array([110, 90]) - window
    corners = np.minimum(np.random.RandomState(seed).randint(room // step + 2, size=(count, 2)) * step, room)
    pool = rectangles("random", window)
    alone = [window_features(PICTURE, [corner], window, pool).tobytes() for corner in corners]
    assert window_features(PICTURE, corners, window, pool).tobytes() == b"".join(alone)


def test_a_grid_over_a_large_frame_shares_its_channels_and_keeps_its_bits():
    frame, pool = np.tile(PICTURE, (9, 12, 1)), rectangles("random", 60)
    corners = np.array([(x, y) for y in range(0, 751, 30) for x in range(0, 1261, 30)])
    computed = [padded_area(width, height) for (_, _, width, height), _ in patches(corners, 60)]
    assert len(computed) > 1
    assert sum(computed) < 1.3 * frame[..., 0].size
    alone = np.concatenate([window_features(frame, [corner], 60, pool) for corner in corners])
    assert window_features(frame, corners, 60, pool).tobytes() == alone.tobytes()


@pytest.mark.parametrize("leftover", [np.nan, 1e30, -1e30])
def test_what_the_planes_held_before_does_not_matter(leftover):
    def filled(value):
        planes = np.full((N_PLANES, 40 * 34), value, np.float32)  # six rows longer than needed
        fill_channels(PICTURE, 0, 0, 20, 20, planes)
        return planes.reshape(N_PLANES, 40, 34)[: ANGLE + 1, 7:27, 7:27]

    np.testing.assert_array_equal(filled(leftover), filled(0))


def test_windows_far_apart_get_a_patch_each():
    found = patches(np.array([(0, 0), (500, 20), (90, 700)]), 60)
    assert sorted(patch for patch, _ in found) == [(0, 0, 60, 60), (90, 700, 60, 60), (500, 20, 60, 60)]


@pytest.mark.parametrize("value", [0, 255])
def test_a_flat_frame_as_small_as_its_window_has_no_gradient(value):
    features = window_features(np.full((10, 10, 3), value, np.uint8), [(0, 0)], 10, rectangles("random", 10))
    assert np.isfinite(features).all()
    assert not features[0, 180:].any()


@pytest.mark.parametrize("corner", [(-1, 0), (51, 0), (0, 31)])
def test_a_window_outside_the_frame_is_refused(corner):
    with pytest.raises(InputError, match="within the frame"):
        window_features(PICTURE, [corner], 60, rectangles("grid", 60))


def test_the_random_pool_is_fixed_distinct_and_large_enough():
    pool = rectangles("random", 60)
    assert len(np.unique(pool, axis=0)) == 600
    assert np.bincount(pool[:, 0]).tolist() == [60] * 10
    assert (pool[:, 3] * pool[:, 4]).min() >= 25
    assert checksum(pool.astype("<i4").tobytes()).startswith("7bc5e149a456f27f")


def test_the_grid_tiles_the_window():
    covered = np.zeros((10, 47, 47))
    for channel, x, y, width, height in rectangles("grid", 47):
        covered[channel, y : y + height, x : x + width] += 1
    assert (covered == 1).all()
