"""Showing things on a terminal, where users' text must stay text."""

import io
import logging
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from tenor.tables.stream import ReadStatus

# Control characters other than line breaks and tabs, and those that reorder text.
_UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LOG_SECONDS = 5


def printable(text: str) -> str:
    """Escapes as JSON does, so that JSON stays valid."""
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())  # a progress bar swaps sys.stderr, which a StreamHandler would not follow


def show_log(name: str) -> None:
    log = logging.getLogger(name)
    log.setLevel(logging.INFO)
    log.addHandler(_StderrHandler())


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def say_how_read(status: ReadStatus) -> None:
    for note in status.notes:
        say(note)
    if status.blank_rows:
        say(f"Left out {counted(status.blank_rows, 'blank row')}.")
    if status.repeated_headers:
        say(f"Left out {counted(status.repeated_headers, 'repeat')} of the header.")
    if status.bad_bytes:
        say(f"Replaced {counted(status.bad_bytes, 'bad byte')}, which UTF-8 does not allow, with U+FFFD.")


class PrintableStream(io.RawIOBase):
    """Standard output for tables, when that is a terminal."""

    def write(self, data: Any) -> int:
        print(printable(bytes(data).decode()), end="", flush=True)
        return len(data)


@contextmanager
def progress(state: Callable[[], tuple[str, float | None]], bar: bool = True) -> Iterator[None]:
    """Report a description and the fraction done, as a bar on a terminal or else as a line now and then."""
    finished = threading.Event()

    def draw() -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

        columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
        with Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        ) as display:
            task = display.add_task("", total=None)
            while not finished.wait(0.1):
                description, fraction = state()
                display.update(
                    task, description=description, completed=fraction, total=None if fraction is None else 1
                )

    def report() -> None:
        if bar and sys.stderr.isatty() and not finished.wait(0.3):
            draw()
        while not finished.wait(_LOG_SECONDS):
            description, fraction = state()
            say(description + ("" if fraction is None else f", {fraction:.0%}"))

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        finished.set()
        reporter.join()


@contextmanager
def read_progress() -> Iterator[ReadStatus]:
    """Shows how far a file has been read, and then how it was."""
    status = ReadStatus()
    with progress(lambda: ("Reading", status.fraction_done)):
        yield status
    say_how_read(status)
