"""The lock of whoever may create or replace a model file."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from placerec_ros.core.errors import PlacerecError
from placerec_ros.io.model_file.database import cannot_write


@contextmanager
def trainer_lock(path: Path) -> Iterator[None]:
    """Refuses if another holds it. The system frees it when its holder dies.

    It keeps nobody from adding views or editing: SQLite's own locks make those safe.
    """
    real = path.resolve()
    lock_path = real.parent / f".{real.name}.lock"
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        lock = _acquire(lock_path)
    except BlockingIOError:
        raise PlacerecError(
            f"a running trainer is using {path}; stop it, add with `train --add`, "
            "or use another path"
        ) from None
    except OSError as error:
        raise cannot_write(path, error.strerror) from error
    with lock:
        try:
            yield
        finally:
            lock_path.unlink(missing_ok=True)


def _acquire(path: Path) -> BinaryIO:
    while True:
        lock = path.open("ab")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            lock.close()
            raise
        if os.fstat(lock.fileno()).st_nlink:  # Else the last holder removed it meanwhile.
            return lock
        lock.close()
