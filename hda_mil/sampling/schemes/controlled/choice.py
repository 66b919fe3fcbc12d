"""Choosing a frame for each bag."""

from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain

from hda_mil.core.records import Frame
from hda_mil.sampling.draws import Draws
from hda_mil.sampling.groups import Episodes
from hda_mil.sampling.schemes.controlled.rates import WindowCounts


def in_turn_over_tracks(frames: list[Frame], episodes: Episodes, draws: Draws) -> Iterator[Frame]:
    """Every frame once, one from each track in turn, so that a person who stands still gets no more bags.

    Tracks that share frames share a turn too. Otherwise one busy scene would take a turn for each person in it.
    """
    tracks: defaultdict[object, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, frame in enumerate(frames):
        for track in {found.track or "" for found in frame.annotations if not found.flaw}:
            tracks[episodes[frame.id]][track].append(number)
    taken: set[int] = set()

    def untaken(numbers: list[int]) -> Iterator[int]:
        return (number for number in draws.shuffled(numbers) if number not in taken)

    # Tracks are sorted by their frames and not by their names, which depend on the order of the file.
    turns = (_in_turn(map(untaken, draws.shuffled(sorted(episode.values())))) for episode in tracks.values())
    for number in _in_turn(draws.shuffled(turns)):
        taken.add(number)
        yield frames[number]


def in_turn_over_groups(frames: list[Frame]) -> list[Frame]:
    """The frames in their order, but a second still of any group only after the first of every group, and so on."""
    if not any(frame.group for frame in frames):
        return frames
    queues: defaultdict[object, list[int]] = defaultdict(list)
    for number, frame in enumerate(frames):
        queues[frame.group or number].append(number)
    return [frames[number] for number in _in_turn(map(iter, queues.values()))]


def _in_turn(queues: Iterable[Iterator[int]]) -> Iterator[int]:
    waiting = deque(queues)
    while waiting:
        queue = waiting.popleft()
        if (number := next(queue, None)) is not None:
            waiting.append(queue)
            yield number


def matching_cameras(positives: list[Frame], negatives: Mapping[str, Iterable[Frame]], count: int) -> Iterator[Frame]:
    """Negative frames, each from the sequence that lags most behind its share of the positive frames.

    Sequences without a positive bag come last. Otherwise a learner could score by recognising the camera.
    """
    shares = Counter(frame.sequence for frame in positives)
    queues = {name: iter(frames) for name, frames in negatives.items() if shares[name]}
    given: Counter[str] = Counter()
    while queues:
        name = max(queues, key=lambda name: shares[name] * count - given[name] * len(positives))
        if frame := next(queues[name], None):
            given[name] += 1
            yield frame
        else:
            del queues[name]
    yield from chain.from_iterable(frames for name, frames in negatives.items() if not shares[name])


def assign(
    needs: Sequence[WindowCounts], offers: Iterable[Frame], capacities: Mapping[Frame, WindowCounts], draws: Draws
) -> list[Frame]:
    """A frame with room for each bag's windows, from the earliest offers that allow it; fewer if there are too few.

    This is bipartite matching: a small frame may take over an easy bag, to free a large frame for a hard one.
    """
    unmet = Counter(needs)
    frames_for: dict[WindowCounts, list[Frame]] = {need: [] for need in sorted(unmet)}

    def find_bag(frame: Frame, tried: set[WindowCounts]) -> bool:
        """Give the frame an open bag that fits, or else the bag of another frame that can move."""
        fitting = [need for need in frames_for if need.fit_in(capacities[frame]) and need not in tried]
        if any(unmet[need] for need in fitting):
            need = _weighted_choice(fitting, unmet, draws)
            unmet[need] -= 1
            frames_for[need].append(frame)
            return True
        tried.update(fitting)
        for need in fitting:
            for i, other in enumerate(frames_for[need]):
                if find_bag(other, tried):
                    frames_for[need][i] = frame
                    return True
        return False

    hopeless: set[WindowCounts] = set()  # a capacity that found no bag will find none later
    for frame in offers:
        if capacities[frame] not in hopeless and not find_bag(frame, set()):
            hopeless.add(capacities[frame])
        if not unmet.total():
            break
    return [frames_for[need].pop() for need in needs if frames_for[need]]


def _weighted_choice(needs: list[WindowCounts], weights: Counter[WindowCounts], draws: Draws) -> WindowCounts:
    totals = list(accumulate(weights[need] for need in needs))
    return needs[bisect_right(totals, draws.below(totals[-1]))]
