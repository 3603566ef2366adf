"""Progress bars, on standard error."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

REPORT_EVERY_S = 2.0  # seconds
THREADS, QUEUED_ITEMS = 4, 256
_watchers: list[Callable[[str], None]] = []


@contextlib.contextmanager
def watched(watcher: Callable[[str], None]) -> Iterator[None]:
    """Within this, `watcher` is told in words how far each bar is."""
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def tell(text: str) -> None:
    for watcher in _watchers:
        watcher(text)


def track(items: Sequence[Item], title: str, unit: str = "photo", done: int = 0) -> Iterable[Item]:
    """`done` counts what an earlier run finished. A log file gets the bar twice a minute."""
    if not items:
        return
    from tqdm import tqdm  # here, since every command imports this module

    interval = 0.2 if sys.stderr.isatty() else 30
    total, told = done + len(items), -REPORT_EVERY_S
    bar = tqdm(items, title, total, unit=unit, initial=done, mininterval=interval, maxinterval=60)
    for count, item in enumerate(bar, done):
        if time.monotonic() - told > REPORT_EVERY_S:
            tell(f"{title}: {unit} {count + 1:,} of {total:,}.")
            told = time.monotonic()
        yield item


def track_in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], title: str
) -> Iterator[Result]:
    """Each item's result, in order. For work that releases the interpreter, as decoding does."""
    with ThreadPoolExecutor(THREADS) as pool:
        chunks = (items[at : at + QUEUED_ITEMS] for at in range(0, len(items), QUEUED_ITEMS))
        results = (result for chunk in chunks for result in pool.map(work, chunk))
        for _ in track(items, title):
            yield next(results)
