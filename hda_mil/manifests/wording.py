"""The split, in words."""

from hda_mil.manifests.index import Index
from hda_mil.sampling.split import copies_note


def split_text(index: Index) -> str:
    train, test = _part_text(index, "train"), _part_text(index, "test")
    return f"Training on {train}; testing on {test}. {copies_note(index.groups, index.left_out)}".strip()


def _part_text(index: Index, part: str) -> str:
    if index.pictures:
        return ", ".join(f"{len(names)} pictures in {folder}" for folder, names in index.pictures[part].items())
    return ", ".join(getattr(index.source, part) or ())
