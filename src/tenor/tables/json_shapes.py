"""Where the rows lie in JSON: at the top, inside an API's envelope, or inside each product."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from tenor.errors import TableError
from tenor.tables.columns import SAMPLE_CELLS, filled, matching_fields, offer
from tenor.tables.fields import Field
from tenor.tables.names import WORDS, is_known, names_text, plain_name, without_clash, words_of
from tenor.tables.source import KeyPath, ReadOptions
from tenor.tables.spool import find_paths
from tenor.tables.text_column import Evidence, choose_text

EACH = "*"  # in a path: each value of an object whose keys are ids or names
_MOST_LEVELS, _MOST_FIELDS = 100, 500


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


def keyed_rows(value: dict[str, Any]) -> list[dict[str, Any]]:
    """Each value as an object that holds its key. A list goes under EACH."""
    rows = ((key, row if type(row) is dict else {EACH: row}) for key, row in value.items())
    return [{without_clash(["key"], row)[0] if "key" in row else "key": key} | row for key, row in rows]


def _is_keyed(value: dict[str, Any]) -> bool:
    """Whether its keys are ids or names, and not those of fields."""
    if not value or any(
        is_known(key) or words_of(key) & WORDS["wrapper"] for key in islice(value, 50) if key.isalpha()
    ):
        return False
    sample = list(islice(value.values(), SAMPLE_CELLS))
    if all(type(row) is list for row in sample):
        return len(value) > 1
    if not all(type(row) is dict for row in sample):
        return False
    shared = set(sample[0]).intersection(*sample)
    return 2 * len(shared) >= len(sample[0]) > 0 and (len(value) > 1 or any(map(names_text, shared)))


class _Level(NamedTuple):
    """Values that could be the rows."""

    path: KeyPath
    items: list[Any]  # a sample
    is_document: bool  # the file's one object

    @property
    def name(self) -> str:
        return ".".join(self.path) or "."


def _spread(items: list[Any]) -> list[Any]:
    return items[:: 1 + len(items) // SAMPLE_CELLS]


def _levels(top: list[Any], is_document: bool) -> Iterator[_Level]:
    """The top, then each list inside, the shallower first."""
    yield _Level((), _spread(top), is_document)
    waiting = deque[tuple[KeyPath, list[Any], bool]]([((), top, is_document)])
    while waiting:
        path, objects, is_single = waiting.popleft()
        if is_single and _is_keyed(objects[0]):
            rows = keyed_rows(objects[0])
            if EACH in rows[0]:
                lists = flattened([row[EACH] for row in rows if type(row.get(EACH)) is list])
                yield _Level((*path, EACH), _spread(lists), False)
            else:
                yield _Level((*path, EACH), _spread(rows), False)
                waiting.append(((*path, EACH), rows, False))
                continue
        children = defaultdict[str, list[Any]](list)
        for own in objects:
            for key, value in own.items() if type(own) is dict else ():
                if type(value) in (dict, list) and value:
                    children[key].append(as_rows(value) if is_single else value)
        for key, values in children.items():
            if items := [item for value in values if type(value) is list for item in flattened(value)]:
                is_plural = key.lower().endswith("s") and names_text(key)
                if is_single or is_plural or type(items[0]) is dict:
                    yield _Level((*path, key), _spread(items), False)
                waiting.append(((*path, key), items, False))
            else:
                waiting.append(((*path, key), values, is_single))


def _sample(level: _Level) -> dict[Field, list[Any]]:
    if not any(type(item) is dict for item in level.items):
        cells = [item for own in level.items for item in (own if type(own) is list else [own])]
        name = level.path[-1] if level.path and type(level.items[0]) is not list else "text"
        return {Field(name, 0): filled(cells)}
    find_paths(level.items, paths := dict[KeyPath, None]())
    fields = [Field(".".join(path), 0, path) for path in sorted(paths, key=len)[:_MOST_FIELDS]]
    return {field: filled(field.cells([level.items])) for field in fields}


class _Candidate(NamedTuple):
    level: _Level
    rank: int
    example: Any


def _judge(level: _Level, chosen: Sequence[str]) -> _Candidate:
    sample, words = _sample(level), words_of(level.name)
    choice = choose_text(sample, {})
    example = next((cell for field in choice.candidates for cell in sample[field]), None)
    rank = int(choice.evidence) if example is not None or not level.path else 0
    # An API's message, a product's description, or one of many reviews under their ids.
    if level.is_document and (choice.evidence < Evidence.NAME or _is_keyed(level.items[0])):
        rank = 0
    elif chosen:
        has_text = all(matching_fields(list(sample), wanted, level.name) for wanted in chosen)
        rank = Evidence.NAME + 2 if has_text else rank
    if level.path and words_of(level.path[-1]) & WORDS["side_lists"]:
        rank = 0
    steps = (words_of(step) for step in reversed(level.path) if step != EACH)
    last = next((step for step in steps if not step <= WORDS["wrapper"] | WORDS["list_wrapper"]), words)
    if rank and last & WORDS["review_lists"]:
        rank = max(rank, Evidence.NAME) + 1
    return _Candidate(level, rank, example)


def _starts_with(path: KeyPath, start: KeyPath) -> bool:
    return path[: len(start)] == start


def find_rows(top: list[Any], is_document: bool, options: ReadOptions) -> KeyPath:
    """The path to the rows from each of the values at the `top`, of which a document has only one."""
    levels = list(islice(_levels(top, is_document), _MOST_LEVELS))
    asked = levels
    if options.rows is not None:
        wanted = plain_name(options.rows).replace("[]", "").strip(".") or "."
        asked = [level for level in levels if plain_name(level.name) == wanted]
        asked = asked or [level for level in levels if plain_name(level.name).startswith(wanted + ".")]
    if len(asked) == 1:
        return asked[0].path
    candidates = [_judge(level, options.text) for level in asked or levels]
    best = max(own.rank for own in candidates)
    found = [own for own in candidates if own.rank == best]
    # A post's comments are not its rows. A lone object with a list may be an envelope, though.
    holders = [own.level.path for own in found if not own.level.is_document]
    found = [
        own
        for own in found
        if not any(_starts_with(own.level.path[:-1], path) and own.level.path != path for path in holders)
    ]
    if not best:  # nothing reads as a review, which the choice of a column will say
        lists = [own for own in found if own.level.path and type(own.level.items[0]) is dict]
        found = (
            [own for own in lists if own.example is not None] or lists or found[:1] if is_document else found
        )
    if asked and len(found) == 1:
        return found[0].level.path
    shown = found if asked else sorted(candidates, key=lambda own: -own.rank)
    raise TableError(
        ("Which list holds the reviews?" if asked else f"Found no list at {options.rows!r}.")
        + f" Choose with --rows:{offer('--rows', ((own.level.name, own.example) for own in shown))}"
    )
