"""The file formats, and which one a file's name asks for."""

from pathlib import PurePath

TEXT_TABLES = ("csv", "tsv", "jsonl", "json")
WRITABLE = (*TEXT_TABLES, "parquet", "xlsx")
WORKBOOKS = ("xlsx", "xls", "ods")
READABLE = (*WRITABLE, "xls", "ods", "lines")
_BY_SUFFIX = {name: name for name in (*WRITABLE, *WORKBOOKS, "zip")} | {
    "xlsm": "xls",  # read as any workbook is, and not written
    "xlsb": "xls",
    "tab": "tsv",
    "ndjson": "jsonl",
    "pq": "parquet",
    "txt": "lines",
}


def is_gzip(path: PurePath) -> bool:
    return path.suffix.lower() == ".gz"


def format_of(path: PurePath) -> str | None:
    return _BY_SUFFIX.get(PurePath(path.stem if is_gzip(path) else path).suffix.lower()[1:])
