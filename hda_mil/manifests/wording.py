"""The split and the concept, in words."""

from hda_mil.manifests.index import Index
from hda_mil.sampling.split import copies_note
from hda_mil.sources.settings import SourceSettings


def split_text(index: Index) -> str:
    if index.split_by_replicate:
        split = f"Each replicate draws its own split of {', '.join(index.sequences)}, and the intervals allow for that."
    else:
        split = f"Training on {_part_text(index, 'train')}; testing on {_part_text(index, 'test')}."
    return " ".join(filter(None, [split, copies_note(index.groups, index.left_out), _noise_text(index)]))


def _noise_text(index: Index) -> str:
    if not index.bags.label_noise:
        return ""
    share = f"{100 * index.bags.label_noise:g}%"
    return f"In each class, {share} of the training bags were given the wrong label, rounded to whole bags."


def _part_text(index: Index, part: str) -> str:
    if index.pictures:
        return ", ".join(f"{len(names)} pictures in {folder}" for folder, names in index.pictures[part].items())
    return ", ".join(getattr(index.source, part) or ())


def concept_text(index: Index) -> str:
    """What positive bags show. A folder of masks does not name it, so there the default class means nothing."""
    source = index.source
    if source.format == "masks" and source.classes == SourceSettings().classes:
        return "the object in the masks"
    return " or ".join(f"“{name}”" for name in source.classes)
