"""The words by which data sets tell their masks from their pictures."""

import re

from hda_mil.sources.tree import PICTURES

_MASK = "mask gt groundtruth label lbl annotation annot ann seg segmentation segmask segmap trimap matte"
_PICTURE = "image img picture pic photo frame input raw rgb original sat jpeg jpg png"
_SHORT_FORMS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_MASK_WORDS = {word + ending for word in _MASK.split() for ending in ("", "s")}
_PICTURE_WORDS = {word + ending for word in _PICTURE.split() for ending in ("", "s")}


def _affix(words: set[str]) -> re.Pattern[str]:
    """One of the words at the start or the end of a name, where no letter touches it."""
    choices = "|".join(sorted(words | {"ground_truth"} if "gt" in words else words, key=len, reverse=True))
    return re.compile(rf"^(?:{choices})(?![a-z])[\s._-]*|[\s._-]*(?<![a-z])(?:{choices})$")


_MASK_AFFIX = _affix(_MASK_WORDS)
_PICTURE_AFFIX = _affix(_PICTURE_WORDS)


def _words(name: str) -> list[str]:
    """`GroundTruth_2` gives `gt` and `2`, and `JPEGImages` gives `jpeg` and `images`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name).lower()
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"ground[\W_]*truths?", " gt ", spaced))


def says_masks(folder: str) -> bool:
    return not _MASK_WORDS.isdisjoint(_words(folder))


def says_only_pictures(folder: str) -> bool:
    """`images` does, and `cat_images` says more."""
    words = _words(folder)
    return bool(words) and _PICTURE_WORDS.issuperset(words)


def other_words(folders: str) -> tuple[str, ...]:
    """What a path says besides pictures or masks, which is the same for `images/train` and `train_masks`."""
    others = (word for word in _words(folders) if word not in _MASK_WORDS and word not in _PICTURE_WORDS)
    return tuple(_SHORT_FORMS.get(word, word) for word in others)


def has_mask_affix(stem: str) -> bool:
    return _MASK_AFFIX.search(stem.lower()) is not None


def picture_stems(mask_stem: str) -> list[str]:
    """The stems that a mask's picture may have, in lower case and the likeliest first."""
    stem = mask_stem.lower()
    ends = [stem[: match.start()] + stem[match.end() :] for match in _MASK_AFFIX.finditer(stem)]
    stems = [stem, *reversed(ends)]
    without_suffix = [each.removesuffix(suffix) for each in stems for suffix in PICTURES if each.endswith(suffix)]
    return stems + without_suffix


def without_picture_affix(stem: str) -> str:
    """`img_07` has the mask `mask_07`."""
    return _PICTURE_AFFIX.sub("", stem.lower(), count=1)
