from collections import Counter
from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from hda_mil.core.geometry import Box
from hda_mil.core.records import Annotation, Frame
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.groups import find_episodes, group_frames
from hda_mil.sampling.schemes.controlled.choice import assign, in_turn_over_tracks, matching_cameras
from hda_mil.sampling.schemes.controlled.rates import WindowCounts, positives_by_bag
from hda_mil.sampling.schemes.controlled.sampler import set_name

needs = st.lists(st.builds(WindowCounts, st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=12)


def video(script, name="s"):
    """A frame for each word, with a track for each of its letters; a dot is an empty frame."""
    return [
        Frame(name, key, (99, 99), tuple(Annotation("person", Box(0, 0, 9, 9), track) for track in word.strip(".")))
        for key, word in enumerate(script.split())
    ]


@given(needs, needs)
def test_as_many_needs_are_met_as_any_matching_can(wanted, offered):
    rooms = dict(zip(video(". " * len(offered)), offered, strict=True))
    frames = assign(wanted, rooms, rooms, Draws(0))
    graph = csr_array(np.array([[int(need.fit_in(room)) for room in offered] for need in wanted]))
    assert len(set(frames)) == len(frames) == (maximum_bipartite_matching(graph) >= 0).sum()
    if len(frames) == len(wanted):
        assert all(need.fit_in(rooms[frame]) for need, frame in zip(wanted, frames, strict=True))


@given(st.integers(10, 100), st.lists(st.integers(10, 40), min_size=1, max_size=30))
def test_counts_are_rounded_shares_with_the_nearest_total(percent, sizes):
    counts = positives_by_bag([percent / 100] * len(sizes), sizes)
    assert all(
        count >= 1 and abs(100 * count - percent * size) < 100 for count, size in zip(counts, sizes, strict=True)
    )
    assert abs(sum(counts) - Fraction(percent, 100) * sum(sizes)) <= Fraction(1, 2)


def test_sets_are_named_by_their_percentage():
    assert list(map(set_name, [0.01, 0.07, 0.125, 0.1, 1.0])) == [f"training-{n}" for n in (1, 7, 12.5, 10, 100)]


def test_a_person_who_stands_still_gets_no_more_turns():
    frames = video("a " * 50 + "b b b c c c")
    order = list(in_turn_over_tracks(frames, find_episodes([frames]), Draws(0)))
    assert sorted(order) == frames
    assert Counter(frame.annotations[0].track for frame in order[:9]) == {"a": 3, "b": 3, "c": 3}


def test_a_busy_scene_gets_one_turn():
    quiet, busy = video("a " * 20, "quiet"), video("abcd " * 20, "busy")
    order = list(in_turn_over_tracks(quiet + busy, find_episodes([quiet, busy]), Draws(0)))
    assert Counter(frame.sequence for frame in order[:10]) == {"quiet": 5, "busy": 5}


def test_negatives_follow_the_positives_as_far_as_they_can():
    positives = video("a " * 6, "x") + video("a " * 3, "y")
    negatives = {"x": video(". " * 8, "x"), "y": video(". " * 5, "y"), "z": video(". " * 9, "z")}
    order = [frame.sequence for frame in matching_cameras(positives, negatives, 9)]
    assert Counter(order[:9]) == {"x": 6, "y": 3}
    assert order[13:] == ["z"] * 9


def test_episodes_tie_tracks_that_share_a_frame():
    episodes = find_episodes([video(". . a ab b c . d . d")])
    assert [episode.start for episode in episodes.values()] == [0, 0, 2, 2, 2, 5, 6, 7, 7, 7]


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12))
def test_large_groups_are_cut_into_blocks_of_time(lengths):
    frames = video(" ".join(chr(97 + track) for track, length in enumerate(lengths) for _ in range(length)))
    groups = group_frames(frames, find_episodes([frames]))
    sizes = Counter(groups)
    assert groups == sorted(groups)
    assert len(sizes) >= min(6, len(frames))
    assert max(sizes.values()) <= max(1, len(frames) / 3)
    assert len({(group, frame.annotations[0].track) for group, frame in zip(groups, frames, strict=True)}) == len(sizes)
    if len(lengths) >= 6 and max(lengths) <= len(frames) / 3:
        assert list(sizes.values()) == lengths
