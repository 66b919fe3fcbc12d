"""One process at a time in an output folder."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from hda_mil.errors import InputError

_LOCK = ".hda-mil.lock"
_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Refuse other processes. The system frees the lock when a process dies, and one thread may take it twice.

    A read-only folder needs no lock, since this process cannot change it.
    """
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(str((folder / _LOCK).resolve()), timeout=0, is_singleton=True))
        except Timeout as error:
            raise InputError(f"{folder}: another hda-mil process is working here. Wait for it, or stop it.") from error
        except OSError as error:
            if error.errno not in _READ_ONLY:
                raise
        yield
