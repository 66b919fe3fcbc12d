"""Letting one frame's arrays use the memory of the frame before."""

from functools import cache

import numpy as np


@cache
def keep_freed_memory() -> None:
    """Have the allocator keep some 60 MB of freed memory, where it would hand it back and ask again for each frame.

    glibc keeps twice the largest block that it has seen freed, for blocks under 32 MiB (see `man mallopt`). This block
    is never touched, so it costs nothing, there or with any other allocator.
    """
    np.empty(30 * 2**20, np.uint8)
