"""The ways in which JSON writes a list of rows: as columns, as pages, or under ids."""

from itertools import chain, islice
from types import NoneType
from typing import Any

from tenor.tables.columns import SAMPLE_CELLS
from tenor.tables.names import WORDS, is_known, names_text, without_clash, words_of

EACH = "*"  # in a path: each value of an object whose keys are ids or names


def _is_columns(value: dict[str, Any]) -> bool:
    """Whether it is {column: [cells]}, or pandas' default of {column: {row: cell}}."""
    first = next(iter(value.values()), None)
    if type(first) is list and not (len(value) == 1 and first and type(first[0]) is list):
        is_even = all(type(cells) is list and len(cells) == len(first) for cells in value.values())
        return is_even and bool(first) and not any(type(cells[0]) is dict for cells in value.values())
    if type(first) is not dict or not first:
        return False
    is_even = all(type(cells) is dict and cells.keys() == first.keys() for cells in value.values())
    is_numbered = all(key.isdigit() for key in first)
    is_named = len(value) > 1 and any(map(names_text, value)) and not any(map(is_known, first))
    return is_even and (is_numbered or is_named)


def as_rows(value: Any) -> Any:
    """A table that is written as columns, or as pandas' "split", as a list of objects."""
    if type(value) is not dict:
        return value
    names, data = value.get("columns"), value.get("data", value.get("rows"))
    if type(names) is list is type(data) and all(type(name) in (str, int) for name in names):
        if all(type(row) is list and len(row) == len(names) for row in data):
            return [dict(zip(map(str, names), row, strict=True)) for row in data]
    elif value and all(key.isdigit() and type(cell) in (str, NoneType) for key, cell in value.items()):
        return list(value.values())  # a pandas Series
    elif _is_columns(value):
        first = next(iter(value.values()))
        rows = first if type(first) is dict else range(len(first))
        return [{name: cells[row] for name, cells in value.items()} for row in rows]
    return value


def flattened(items: list[Any]) -> list[Any]:
    """Pages of objects as one list. A list of plain cells is a row, and stays."""
    if list not in map(type, items):
        return items
    is_page = [type(item) is list and (not item or type(item[0]) in (dict, list)) for item in items]
    return list(
        chain.from_iterable(item if page else [item] for item, page in zip(items, is_page, strict=True))
    )


def list_items(value: list[Any]) -> list[Any]:
    """Items that each wrap an object under a key of its own, as Google Play's comments do, are one row."""
    if 1 < len(value) < 5 and all(type(item) is dict and len(item) == 1 for item in value):
        parts = {key: part for item in value for key, part in item.items() if type(part) is dict}
        if len(parts) == len(value) and all(map(is_known, parts)):
            return [parts]
    return flattened(value)


def keyed_rows(value: dict[str, Any]) -> list[dict[str, Any]]:
    """Each value as an object that holds its key. A list goes under EACH."""
    rows = ((key, row if type(row) is dict else {EACH: row}) for key, row in value.items())
    return [{without_clash(["key"], row)[0] if "key" in row else "key": key} | row for key, row in rows]


def is_keyed(value: dict[str, Any]) -> bool:
    """Whether its keys are ids or names, and not those of fields."""
    if not value or any(
        is_known(key) or words_of(key) & (WORDS["wrapper"] | WORDS["side_lists"])
        for key in islice(value, 50)
        if key.isalpha()
    ):
        return False
    sample = list(islice(value.values(), SAMPLE_CELLS))
    if all(type(row) is list for row in sample):
        return len(value) > 1
    if not all(type(row) is dict for row in sample):
        return False
    shared = set(sample[0]).intersection(*sample)
    return 2 * len(shared) >= len(sample[0]) > 0 and (len(value) > 1 or any(map(names_text, shared)))
