"""A pretrained network, as a function from crops to vectors."""

import inspect
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel
from transformers.utils import logging

from hda_mil.errors import InputError
from hda_mil.features.kinds.base import Vectors
from hda_mil.features.networks.files import PREPROCESSOR
from hda_mil.formats.pictures import Pixels
from hda_mil.system.deep import Precision, best_device, one_torch_thread
from hda_mil.system.files import read_json

_LOADING = threading.Lock()


class Embedder:
    """Several threads may call it at once."""

    def __init__(self, folder: Path) -> None:
        self._device = best_device()
        self._model = _load(folder).to(self._device).eval()
        # A plain vision transformer takes another size than it was trained on only when told to.
        adapts_on_request = "interpolate_pos_encoding" in inspect.signature(self._model.forward).parameters
        self._options = {"interpolate_pos_encoding": True} if adapts_on_request else {}

        recipe = read_json(folder / PREPROCESSOR)
        rescale = recipe.get("rescale_factor", 1 / 255) if recipe.get("do_rescale", True) else 1
        mean, deviation = (0, 1)
        if recipe.get("do_normalize", True):
            if "image_mean" not in recipe or "image_std" not in recipe:
                raise InputError(f"{folder / PREPROCESSOR}: needs image_mean and image_std.")
            mean, deviation = recipe["image_mean"], recipe["image_std"]
        self._factor = self._per_channel(rescale / np.asarray(deviation))
        self._offset = self._per_channel(-np.asarray(mean) / deviation)

    def __call__(self, crops: Pixels, precision: Precision) -> Vectors:
        """`crops` are windows × height × width × 3, at the size that the network is to see."""
        in_bfloat16 = torch.autocast(self._device, torch.bfloat16, enabled=precision == "bfloat16")
        with one_torch_thread(), torch.inference_mode(), in_bfloat16:
            pixels = torch.from_numpy(crops).to(self._device).permute(0, 3, 1, 2)
            output = self._model(pixel_values=pixels * self._factor + self._offset, **self._options)
            return self._pooled(output.last_hidden_state.float()).cpu().numpy()

    def _pooled(self, hidden: torch.Tensor) -> torch.Tensor:
        """A convolutional network's mean over places, or a transformer's class token joined to its patches' mean."""
        if hidden.ndim == 4:
            return hidden.mean(dim=(2, 3))
        embeddings = getattr(self._model, "embeddings", None)
        if not any(hasattr(embeddings, name) for name in ("cls_token", "class_embedding")):
            return hidden.mean(dim=1)
        first_patch = 1 + getattr(self._model.config, "num_register_tokens", 0)
        return torch.cat([hidden[:, 0], hidden[:, first_patch:].mean(dim=1)], dim=1)

    def _per_channel(self, values: Any) -> torch.Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device).reshape(-1, 1, 1)


def embedder_for(folder: Path, weights: str) -> Embedder:
    """One for the whole process. `weights` is their checksum, so that a changed folder is loaded again."""
    with _LOADING:
        return _embedder_for(folder, weights)


@lru_cache(maxsize=1)
def _embedder_for(folder: Path, weights: str) -> Embedder:
    return Embedder(folder)


def _load(folder: Path) -> Any:
    """Quietly, since transformers reports at length on a classifier's head, which is not used."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        model, found = AutoModel.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
    except Exception as error:  # a damaged or unknown model fails in many ways
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{folder}: transformers cannot load this model ({cause}). Choose another.") from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
    if missing := sorted(name for name in found["missing_keys"] if "pooler" not in name):
        raise InputError(f"{folder}: lacks weights such as {missing[0]}, which would be left random. Copy it again.")
    model = getattr(model, "vision_model", model)  # of a model for both pictures and text
    if model.main_input_name != "pixel_values" and "pixel_values" not in inspect.signature(model.forward).parameters:
        raise InputError(f"{folder}: is not a model of pictures. Choose one such as facebook/dinov2-small.")
    return model.float()
