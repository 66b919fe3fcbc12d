from itertools import combinations, product

from hypothesis import given
from hypothesis import strategies as st

from hda_mil.core.geometry import Box
from hda_mil.core.records import Annotation, Frame
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.objects.boxes import BoxObjects
from hda_mil.sampling.objects.patches import Patch, PatchPlaces
from hda_mil.sampling.schemes.controlled.placement import place
from hda_mil.sampling.spacing import Spacing

halves = st.integers(-10, 70).map(lambda n: n / 2)
boxes = st.builds(Box, halves, halves, halves.map(abs), halves.map(abs))
annotations = st.builds(
    Annotation, st.just("person"), boxes, flaw=st.sampled_from([None, None, "occluded"]), outline=st.none()
)
frames = st.builds(
    Frame,
    st.just("s"),
    st.just(0),
    st.just((36, 30)),
    st.lists(annotations, max_size=4).map(tuple),
    st.lists(boxes, max_size=1).map(tuple),
    mask=st.none(),
)


def shared_pixels(a, b, side):
    return max(0, side - abs(a[0] - b[0])) * max(0, side - abs(a[1] - b[1]))


def points_of(region):
    return sorted(
        p for left, top, right, bottom in region.patches for p in product(range(left, right), range(top, bottom))
    )


@given(frames)
def test_regions_hold_exactly_the_allowed_corners(frame):
    def inside(x, y, box):
        return box.x <= x <= box.x + box.width - 6 and box.y <= y <= box.y + box.height - 6

    def touches(x, y, box):
        return box.x - 6 < x < box.x + box.width and box.y - 6 < y < box.y + box.height

    barred = [*frame.flawed_boxes, *frame.excluded]
    corners = [p for p in product(range(31), range(25)) if not any(touches(*p, box) for box in barred)]
    assert points_of(BoxObjects(frame, 6).positive_places()) == [
        p for p in corners if any(inside(*p, b) for b in frame.clean_boxes)
    ]
    assert points_of(BoxObjects(frame, 6).negative_places()) == [
        p for p in corners if not any(touches(*p, b) for b in frame.clean_boxes)
    ]


@given(frames, st.integers(0, 35), st.integers(0, 9))
def test_a_region_can_be_filled_to_its_capacity(frame, shared, seed):
    region, spacing = BoxObjects(frame, 6).negative_places(), Spacing(6, shared)
    count = region.capacity(spacing, 40)
    points = place(region, spacing, count, Draws(seed))
    assert len(points) == count
    assert set(points) <= set(points_of(region))
    assert all(shared_pixels(a, b, 6) <= shared for a, b in combinations(points, 2))


def test_staggered_rows_beat_a_square_lattice():
    region = PatchPlaces((Patch(0, 0, 301, 301),))
    assert len(list(region.packed(Spacing(60, 1440)))) >= 1.25 * len(range(0, 301, 36)) ** 2


def test_a_jam_still_gives_random_places():
    region, spacing = PatchPlaces((Patch(0, 0, 31, 180),)), Spacing(60, 1440)
    count = region.capacity(spacing, 99)
    assert count == 10
    assert len({frozenset(place(region, spacing, count, Draws(seed))) for seed in range(10)}) == 10


def test_places_are_uniform_over_patches():
    region, draws = PatchPlaces((Patch(0, 0, 3, 1), Patch(7, 7, 8, 8))), Draws(0)
    points = [region.random_point(draws) for _ in range(4000)]
    assert all(900 < points.count(point) < 1100 for point in points_of(region))
