"""The file formats, and which one a file's name asks for."""

from pathlib import Path

WRITABLE = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx")
READABLE = (*WRITABLE, "lines")
_BY_SUFFIX = {name: name for name in WRITABLE} | {
    "tab": "tsv",
    "ndjson": "jsonl",
    "pq": "parquet",
    "txt": "lines",
}


def is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_of(path: Path) -> str | None:
    return _BY_SUFFIX.get(Path(path.stem if is_gzip(path) else path).suffix.lower()[1:])
