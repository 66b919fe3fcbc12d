"""The settings that depend on what the data has: boxes, masks, or only a label for each picture."""

from hda_mil.errors import InputError
from hda_mil.sampling.settings import BagSettings
from hda_mil.sources.dataset import Dataset


def settled(settings: BagSettings, dataset: Dataset) -> BagSettings:
    """The settings with `scheme` and `regions` as the data decides them. What the data cannot give is refused."""
    frames = [frame for footage in dataset.sequences.values() for frame in footage.frames]
    if not all(frame.has_regions for frame in frames):
        asks_for_scheme = "scheme" in settings.model_fields_set and settings.scheme != "grid"
        if asks_for_scheme or settings.regions != "auto":
            raise InputError(
                f"{dataset.root}: has only a label for each picture, so nothing says where the object is. Set "
                'bags.scheme = "grid" and leave out bags.regions, or add masks or boxes.'
            )
        return settings.model_copy(update={"scheme": "grid"})

    masks = [frame.mask for frame in frames if frame.mask is not None]
    if settings.regions == "masks" and not masks:
        raise InputError(f'{dataset.root}: has boxes, but no masks or outlines. Set bags.regions = "boxes".')
    if settings.regions == "boxes" and not all(mask.has_boxes for mask in masks):
        raise InputError(f'{dataset.root}: has masks, but no boxes. Set bags.regions = "masks".')
    if settings.regions == "auto":
        return settings.model_copy(update={"regions": "masks" if masks else "boxes"})
    return settings
