"""Progress bars, on standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def track(items: Sequence[Item], title: str, unit: str = "photo", done: int = 0) -> Iterable[Item]:
    """`done` counts what an earlier run finished. A log file gets the bar twice a minute."""
    if not items:
        return items
    interval = 0.2 if sys.stderr.isatty() else 30
    total = done + len(items)
    bar: Iterable[Item] = tqdm(
        items, title, total, unit=unit, initial=done, mininterval=interval, maxinterval=60
    )
    return bar
