"""Running batches on threads, in order and in bounded memory."""

import numbers
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from tenor.errors import TenorError

Item = TypeVar("Item")
Result = TypeVar("Result")

_thread = threading.local()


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
    jobs: deque[tuple[Item, Future[Result]]] = deque()

    def help_out() -> bool:
        """Take over the first job that no helper has started."""
        for place, (item, future) in enumerate(jobs):
            if future.cancel():
                done: Future[Result] = Future()
                done.set_result(function(item))
                jobs[place] = item, done
                return True
        return False

    try:
        for item in chain((ahead.popleft() for _ in range(3)), items):
            jobs.append((item, pool.submit(function, item)))
            if sum(not future.done() for _, future in jobs) > threads + 1:
                help_out()
            while jobs and (jobs[0][1].done() or len(jobs) > 4 * threads):
                yield jobs.popleft()[1].result()
        while help_out():
            pass
        while jobs:
            yield jobs.popleft()[1].result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def stoppable_map(threads: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` for a few long jobs. After an error or Ctrl-C, each ends at its next `checkpoint`."""
    stop = threading.Event()
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_thread, "stop", stop))
    try:
        yield pool.map if threads > 1 else map
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def checkpoint() -> None:
    if hasattr(_thread, "stop") and _thread.stop.is_set():
        raise CancelledError
