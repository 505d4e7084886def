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
    """`map` on the calling thread and `threads - 1` helpers. Only the caller touches `items`.

    The pool lasts for this call alone, so that a forked process inherits no dead threads.
    """
    items = iter(items)
    ahead = deque(islice(items, 3 if threads > 1 else 0))
    if len(ahead) < 3:  # too little work to pay for a pool
        yield from map(function, chain(ahead, items))
        return
    pool = ThreadPoolExecutor(threads - 1)
    results: deque[Future[Result]] = deque()
    try:
        for item in chain((ahead.popleft() for _ in range(3)), items):
            if sum(not result.done() for result in results) < 2 * (threads - 1):
                results.append(pool.submit(function, item))
            else:  # each helper has its next item already
                results.append(Future())
                results[-1].set_result(function(item))
            while results and (results[0].done() or len(results) > 4 * threads):
                yield results.popleft().result()
        while results:
            yield results.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
