"""PyTorch, which only the extra `deep` brings. Nothing here imports it until it is called."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Literal

from hda_mil.errors import InputError
from hda_mil.system.extras import how_to_install

Precision = Literal["float32", "bfloat16"]

_LIBRARIES = ("torch", "transformers", "torchmil")


def require_deep(what: str) -> None:
    """Refuse, with the install command, if the extra is missing. `what` is the thing that needs it."""
    if missing := [name for name in _LIBRARIES if find_spec(name) is None]:
        raise InputError(f"{what} needs the extra `deep`, but {missing[0]} is missing. {how_to_install('deep')}")


def best_device() -> str:
    """A GPU where there is one."""
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def fastest_precision(device: str) -> Precision:
    """bfloat16 where the hardware has it. Elsewhere it is emulated, and slower than float32."""
    import torch

    if device == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_bfloat16 = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if has_bfloat16 else "float32"


class _ThreadLimit:
    """PyTorch's number of threads belongs to the process, so it is put back only when the last user is done."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._before = 1

    @contextmanager
    def __call__(self) -> Iterator[None]:
        import torch

        with self._lock:
            if not self._users:
                self._before = torch.get_num_threads()
            self._users += 1
            torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    torch.set_num_threads(self._before)


one_torch_thread = _ThreadLimit()
"""Within this, PyTorch sums in the same order however many jobs run side by side."""
