"""Small files that would exhaust a machine, each under a cap of 3 GB:  python -m benchmarks.limits"""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from benchmarks.common import duration, print_table
from tests.workbooks import parts, text_cell

_MAX_MEMORY, _MILLION = 3 << 30, 10**6


def _many(piece: bytes, millions: int) -> Iterable[bytes]:
    return repeat(piece * _MILLION, millions)


def _gzipped(path: Path, *pieces: bytes | Iterable[bytes]) -> Path:
    with gzip.open(path, "wb", 6) as file:
        file.writelines(
            chain.from_iterable([piece] if isinstance(piece, bytes) else piece for piece in pieces)
        )
    return path


def _workbook(path: Path, part: str, before: str, extra: Iterable[bytes], level: int = 6) -> Path:
    """A sound workbook, with `extra` put into one part."""
    rows = f"<row>{text_cell('review')}</row><row>{text_cell('Good')}</row>"
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=level) as archive:
        for name, content in parts(rows, styles="<cellXfs></cellXfs>", strings="").items():
            head, found, tail = content.rpartition(before)
            with archive.open(name, "w", force_zip64=True) as file:
                pieces = chain([head.encode()], extra, [(found + tail).encode()])
                file.writelines(pieces if part in name and "_rels" not in name else [content.encode()])
    return path


def _files(folder: Path) -> Iterator[tuple[str, Path]]:
    csv, json, xlsx = folder / "in.csv.gz", folder / "in.json.gz", folder / "in.xlsx"
    yield "90 million commas in the header", _gzipped(csv, _many(b",", 90), b"\n")
    yield "90 million commas in a row", _gzipped(csv, b"id,text\n1,Good\n2,", _many(b",", 90), b"\n")
    yield "90 million commas after a header", _gzipped(csv, b"text", _many(b",", 90), b"\nGood\n")
    wide = b"text," + b",".join(b"c%d" % number for number in range(16_000)) + b"\nGood\n"
    yield "5 million blank lines under 16,000 columns", _gzipped(csv, wide, _many(b"\n", 5), b"Bad\n")
    yield "30 million `{}` in an array", _gzipped(json, b"[", _many(b"{},", 30), b"{}]")
    yield "the same in an envelope", _gzipped(json, b'{"reviews":[', _many(b"{},", 30), b"{}]}")
    yield "the same in one row", _gzipped(json, b'{"text":"a"}\n{"x":[', _many(b"{},", 30), b"{}]}\n")
    yield "30 million `[]` in an array", _gzipped(json, b"[", _many(b"[],", 30), b"[]]")
    yield "30 million `[` in an array", _gzipped(json, b"[", _many(b"[", 30))
    yield "a JSON string of 500 MB", _gzipped(json, b'[{"text":"', _many(b"good,", 100), b'"}]')
    keys = (b'{"text":"Good","key%d":1}\n' % number for number in range(8000))
    yield "a new key on each of 8,000 lines", _gzipped(json, keys)
    cell = b"<c><v>1</v></c>"
    yield "a sheet's row of 37 million cells", _workbook(xlsx, "sheet1", "</row>", _many(cell, 37))
    yield "the same, packed less tightly", _workbook(xlsx, "sheet1", "</row>", _many(cell, 37), level=1)
    yield "the same, with empty cells", _workbook(xlsx, "sheet1", "</row>", _many(b"<c/>", 37), level=1)
    string = b"<si><t>" + b"good " * 20 + b"</t></si>"
    yield "2 GB of strings", _workbook(xlsx, "sharedStrings", "</sst>", _many(string, 18), level=1)
    yield "a workbook part of 2 GB", _workbook(xlsx, "workbook", "</workbook>", _many(b"<a/>", 500), level=1)
    yield "a million styles", _workbook(xlsx, "styles", "</cellXfs>", _many(b'<xf numFmtId="0"/>', 1))
    far = [b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>']
    yield "a stray cell at XFD1048576", _workbook(xlsx, "sheet1", "</sheetData>", far)


def _cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))


def _run(path: Path) -> tuple[str, str]:
    command = [sys.executable, "-m", "tenor", "score", path, "-o", path.with_name("out.csv")]
    started = time.perf_counter()
    run = subprocess.run(command, capture_output=True, text=True, preexec_fn=_cap, timeout=120)
    message = run.stderr.strip().splitlines()[-1].replace(f"{path}: ", "")
    return duration(time.perf_counter() - started), message[:90] if run.returncode else "Read"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        _run(_gzipped(Path(scratch, "in.csv.gz"), b"text\nGood\n"))  # compiles
        print_table(
            ["file", "kB", "time", "result"],
            ([name, f"{path.stat().st_size // 1024:,}", *_run(path)] for name, path in _files(Path(scratch))),
        )
