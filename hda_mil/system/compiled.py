"""How hot loops are compiled."""

from collections.abc import Callable
from typing import TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Without the GIL, and without `fastmath`, so that every machine gives the same bits."""
    try:
        return njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # neither the install folder nor the home folder can hold a cache
        return njit(function, nogil=True, error_model="numpy")
