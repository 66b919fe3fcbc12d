"""Features from a pretrained network. Each window is cropped and embedded alone.

One pass over the whole frame would be faster, but it would let a negative window see the object.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from hda_mil.errors import InputError
from hda_mil.features.kinds.base import FeatureKind, FrameWindows, Vectors
from hda_mil.features.networks.files import CONFIG, PREPROCESSOR, find_network, weights_checksum
from hda_mil.features.plan import crops
from hda_mil.formats.pictures import Pixels
from hda_mil.system.deep import best_device, fastest_precision, require_deep
from hda_mil.system.files import fingerprint, read_json

_PIXELS_IN_BATCH = {"cpu": 64 * 56**2, "gpu": 2048 * 56**2}


class NetworkFeatures(FeatureKind):
    name = "network"
    libraries = ("av", "simplejpeg", "torch", "transformers")
    setting_names = ("model", "input", "precision")
    is_slow = True

    def full_identity(self) -> dict[str, Any]:
        return self.identity() | self._resolved

    def summary(self, identity: Mapping[str, Any]) -> str:
        return (
            "The features are those of the network {model} at {input}×{input} pixels, computed in {precision}. "
            "Its weights have the SHA-256 {weights}."
        ).format_map(identity)

    def describe(self, frames: Iterable[FrameWindows]) -> Vectors:
        require_deep("A pretrained network")
        from hda_mil.features.networks.embedder import embedder_for  # PyTorch is slow to import

        resolved = self._resolved
        embed = embedder_for(self._folder_here(), resolved["weights"] + resolved["configuration"])
        every_crop = chain.from_iterable(crops(*frame, self.window) for frame in frames)
        vectors = np.concatenate([embed(batch, resolved["precision"]) for batch in self._batches(every_crop)])
        if not np.isfinite(vectors).all():
            raise InputError(f"{self.settings.model}: gave values that are not finite. Are its weights damaged?")
        return vectors

    def _parameters(self) -> dict[str, Any]:
        """A folder's weights count while it is there. Those from the hub stay as they were first fetched."""
        parameters = super()._parameters()
        asked = {f"{name} asked": value for name, value in parameters.items()}
        folder = Path(self.settings.model).expanduser()
        return asked | _files_identity(find_network(self.settings.model)) if folder.is_dir() else asked

    @cached_property
    def _folder(self) -> Path:
        require_deep("A pretrained network")
        return find_network(self.settings.model)

    @cached_property
    def _resolved(self) -> dict[str, Any]:
        """Decided once, and sent to a cluster's workers with the rest, so that all compute alike."""
        config = read_json(self._folder / CONFIG)
        precision = self.settings.precision
        return _files_identity(self._folder) | {
            "model": self.settings.model,
            "input": self._input_side(config.get("vision_config", config)),
            "precision": fastest_precision(best_device()) if precision == "auto" else precision,
        }

    def _folder_here(self) -> Path:
        """A worker on another machine fetches the model for itself."""
        if self._folder.is_dir():
            return self._folder
        folder = find_network(self.settings.model)
        if weights_checksum(folder) != self._resolved["weights"]:
            raise InputError(
                f"{self.settings.model}: a worker has other weights than this machine. Use a shared folder."
            )
        return folder

    def _input_side(self, config: dict[str, Any]) -> int:
        """A transformer takes whole patches, and would drop the rest of the window."""
        patch = config.get("patch_size")
        patch = patch if isinstance(patch, int) else 1
        nearest = max(1, round((self.settings.input or self.window) / patch)) * patch
        if self.settings.input not in (None, nearest):
            raise InputError(
                f"features.input is {self.settings.input}, but {self.settings.model} takes patches of {patch} pixels. "
                f"Set it to a multiple, such as {nearest}."
            )
        return nearest

    def _batches(self, every_crop: Iterator[Pixels]) -> Iterator[Pixels]:
        side = self._resolved["input"]
        count = max(1, _PIXELS_IN_BATCH["cpu" if best_device() == "cpu" else "gpu"] // side**2)
        while batch := list(islice(every_crop, count)):
            resized = (Image.fromarray(crop).resize((side, side), Image.Resampling.BICUBIC) for crop in batch)
            yield np.stack([np.asarray(picture) for picture in resized])


def _files_identity(folder: Path) -> dict[str, str]:
    configuration = fingerprint(read_json(folder / CONFIG), read_json(folder / PREPROCESSOR))
    return {"weights": weights_checksum(folder), "configuration": configuration}
