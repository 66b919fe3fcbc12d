"""Refusing masks whose palettes are in different orders, as programs that shrink PNGs and GIFs leave them."""

from pathlib import Path

from PIL import Image

from hda_mil.errors import InputError

_BLACK_THEN_WHITE = bytes([0, 0, 0, 255, 255, 255])  # which is read as grey levels


def palette_indices(path: Path, values: list[int]) -> dict[str, int]:
    """The index of each colour that a mask uses. Empty without a palette, or if two indices have one colour."""
    with Image.open(path) as image:
        palette = bytes(image.getpalette() or []) if image.mode == "P" else b""
    if not palette or palette == _BLACK_THEN_WHITE:
        return {}
    indices = {"#" + palette[3 * index : 3 * index + 3].hex(): index for index in values}
    return indices if len(indices) == len(values) else {}


def check_palettes_agree(path: Path, indices: dict[str, int], first_with_colour: dict[str, tuple[int, Path]]) -> None:
    """`first_with_colour` has each colour's index in the earlier masks, and gains this mask's."""
    for colour, index in indices.items():
        first_index, first = first_with_colour.setdefault(colour, (index, path))
        if first_index != index:
            raise InputError(
                f"{path}: has the colour {colour} at index {index} of its palette, and {first} at {first_index}. "
                "If the colours mark the object, save the masks as grey or RGB. If the indices do, name the object's "
                "in source.mask_object."
            )
