"""The cache of built ONNX graphs. A folder's name ends in its checksum, checked at each use."""

import contextlib
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

log = logging.getLogger(__name__)

KEPT = 4  # engines in the cache: the most recently used


def cache_folder() -> Path:
    return user_cache_path("leafwise") / "engines"


def cached_graphs(key: str, build: Callable[[Path], None]) -> Path:
    """An intact folder of graphs for `key`. Only if there is none must the cache be writable."""
    if graphs := _find(key):
        with contextlib.suppress(OSError):  # a read-only cache is never pruned
            os.utime(graphs)
        return graphs
    folder = cache_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder / "build.lock"):
        return _find(key) or _add(key, build)  # the process that held the lock may have built it


def is_intact(graphs: Path) -> bool:
    try:
        return graphs.name.endswith(f"-{_checksum(graphs)}")
    except OSError:
        return False


def _find(key: str) -> Path | None:
    return next(filter(is_intact, cache_folder().glob(f"{key}-*")), None)


def _add(key: str, build: Callable[[Path], None]) -> Path:
    folder = cache_folder()
    for damaged in folder.glob(f"{key}-*"):
        log.warning("The cached engine %s is damaged, so it is built again.", damaged)
        _remove(damaged)
    for abandoned in folder.glob("draft*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    # A new name each time, since the build of a killed process runs on and still writes to its own.
    with tempfile.TemporaryDirectory(prefix="draft", dir=folder) as name:
        build(draft := Path(name))
        graphs = draft.replace(folder / f"{key}-{_checksum(draft)}")
    os.utime(graphs)
    for old in sorted(folder.glob("*-*"), key=lambda path: -path.stat().st_mtime)[KEPT:]:
        _remove(old)
    return graphs


def _remove(path: Path) -> None:
    (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def _checksum(graphs: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(graphs.glob("*.onnx")):
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()[:16]
