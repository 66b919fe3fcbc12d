"""Whether runs have the same data, and the same frames. Their indexes tell, so the data may have moved or be gone."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import PurePosixPath

import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from hda_mil.evaluation.stored import StoredStudy
from hda_mil.manifests.episodes import episodes_of
from hda_mil.manifests.index import Index


def data_numbers(indexes: Sequence[Index]) -> list[int]:
    """For each run, the first run with the same data: the two have files in common, and agree on all of them."""
    files = [_files(index) for index in indexes]
    numbers: list[int] = []
    for run, own in enumerate(files):
        same = (number for number in numbers if _agree(files[number], own))
        numbers.append(next(same, run))
    return numbers


def named_test_bags(studies: Sequence[StoredStudy]) -> list[pd.DataFrame]:
    """Each study's `test_bags` with the columns `frame_name` and `episode_name`, which mean the same in every run."""
    footage = linked_numbers([_files(study.index).items() for study in studies])
    return [_named(study, number) for study, number in zip(studies, footage, strict=True)]


def linked_numbers(groups: Sequence[Iterable[Hashable]]) -> list[int]:
    """A number for each group, from 0. Groups with a member in common share one, also by way of other groups."""
    linked = DisjointSet(range(len(groups)))
    first_group_with: dict[Hashable, int] = {}
    for group, members in enumerate(groups):
        for member in members:
            linked.merge(group, first_group_with.setdefault(member, group))
    numbers: dict[int, int] = {}
    return [numbers.setdefault(linked[group], len(numbers)) for group in range(len(groups))]


def _named(study: StoredStudy, footage: int) -> pd.DataFrame:
    """Runs with any file in common have the same `footage`. A still is known by its content, wherever it lies."""

    def frame_name(sequence: str, frame: str) -> Hashable:
        signature = study.index.still_signatures.get(sequence, {}).get(frame)
        return (signature.mark, PurePosixPath(frame).name) if signature else (footage, sequence, frame)

    bags = study.test_bags
    frames = list(zip(bags.sequence, bags.frame, strict=True))
    return bags.assign(
        frame_name=pd.Series([frame_name(*frame) for frame in frames], bags.index),
        episode_name=pd.Series([(footage, episode) for episode in episodes_of(study.index, frames)], bags.index),
    )


def _files(index: Index) -> dict[str, Hashable]:
    """What the index knows of the data's files, and no setting changes."""
    files: dict[str, Hashable] = dict(index.annotations)
    for video in index.episodes:
        files[f"video {video}"] = index.sequences[video].pixels
    for folder, signatures in index.still_signatures.items():
        files |= {f"{folder}/{name}": signature.mark for name, signature in signatures.items()}
    return files


def _agree(first: dict[str, Hashable], second: dict[str, Hashable]) -> bool:
    common = first.keys() & second.keys()
    return bool(common) and all(first[name] == second[name] for name in common)
