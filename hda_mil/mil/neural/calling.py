"""Calling a torchmil model: the inputs that it asks for, and random numbers that no other thread disturbs."""

import inspect
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from math import ceil, sqrt
from typing import Any

import numpy as np
import torch

_NEIGHBOURS = 4
_GLOBAL_GENERATOR = threading.RLock()


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Borrow the global generators, which all threads share, and leave them as they were.

    Dropout and first weights draw from PyTorch's, and DTFDMIL from NumPy's.
    """
    accelerators = [] if device == "cpu" else [torch.cuda.current_device() if device == "cuda" else 0]
    with _GLOBAL_GENERATOR, torch.random.fork_rng(accelerators, device_type="mps" if device == "mps" else "cuda"):
        torch.default_generator.manual_seed(seed)
        if accelerators:
            getattr(torch, device).manual_seed(seed)
        numpy_state = np.random.get_state()  # noqa: NPY002
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(numpy_state)  # noqa: NPY002


def call(method: Any, X: torch.Tensor, mask: torch.Tensor, **others: Any) -> Any:
    """Call a model's `compute_loss` or `predict` on bags × instances × features, with the inputs that it names."""
    names = _parameter_names(method.__func__)
    if "mask" in names:
        others["mask"] = mask
    if "adj" in names:
        others["adj"] = _neighbour_graph(X)
    if "coords" in names:
        others["coords"] = _square_grid(X)
    return method(X=X, **others)


@cache
def _parameter_names(function: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters)


def _neighbour_graph(X: torch.Tensor) -> torch.Tensor:
    """Bags hold no positions, so an instance is joined to itself and to the instances with the nearest features."""
    bags, size, _ = X.shape
    nearest = torch.cdist(X, X).topk(min(size, _NEIGHBOURS + 1), largest=False).indices
    edges = X.new_zeros(bags, size, size).scatter_(2, nearest, 1)
    edges = torch.maximum(edges, edges.mT)
    weights = edges.sum(dim=2, keepdim=True).rsqrt()
    return weights * edges * weights.mT


def _square_grid(X: torch.Tensor) -> torch.Tensor:
    """The row and column of each instance, where a bag's instances fill a square row by row."""
    bags, size, _ = X.shape
    side = ceil(sqrt(size))
    places = torch.arange(size, device=X.device)
    return torch.stack([places // side, places % side], dim=1).repeat(bags, 1, 1)
