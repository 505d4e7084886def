"""Running batches on threads, in order and in bounded memory."""

import numbers
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from tenor.errors import TenorError

Item, Result = TypeVar("Item"), TypeVar("Result")


def thread_count(threads: int | None) -> int:
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not isinstance(threads, numbers.Integral) or threads < 1:
        raise TenorError(f"threads must be 1 or more, or None for every core, not {threads!r}.")
    return int(threads)


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """`map` on a pool that lasts for this call alone, so that a forked process inherits no dead threads."""
    items = iter(items)
    first = list(islice(items, 3 if threads > 1 else 0))
    if len(first) < 3:  # too little work to pay for a pool
        yield from map(function, chain(first, items))
        return
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    items, first = chain(iter(first), items), []
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
