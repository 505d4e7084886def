"""Where the rows lie in JSON: at the top, inside an API's envelope, or inside each product."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from tenor.errors import TableError
from tenor.tables.answers import by_question
from tenor.tables.columns import SAMPLE_CELLS, filled, matching_fields, offer
from tenor.tables.fields import Field
from tenor.tables.json.shapes import EACH, as_rows, flattened, is_keyed, keyed_rows, list_items
from tenor.tables.names import WORDS, listed, names_text, plain_name, role_names, words_of
from tenor.tables.spool import find_paths
from tenor.tables.stream import KeyPath, ReadOptions
from tenor.tables.text_column import Evidence, choose_text

_MAX_LEVELS, _MAX_FIELDS = 100, 500


class _Level(NamedTuple):
    """Values that could be the rows."""

    path: KeyPath
    items: list[Any]  # a sample
    is_document: bool = False  # the file's one object
    is_answers: bool = False  # to a form's different questions, which are the fields of a row

    @property
    def name(self) -> str:
        return ".".join(self.path) or "."

    @property
    def words(self) -> frozenset[str]:
        """Those of the last step that says anything: "reviews" in `data.reviews.edges`."""
        steps = (words_of(step) for step in reversed(self.path))
        return next(
            (step for step in steps if not step <= WORDS["wrapper"] | WORDS["list_wrapper"]), frozenset()
        )

    @property
    def is_beside_the_rows(self) -> bool:
        return any(words_of(step) & WORDS["side_lists"] for step in self.path)

    def holds(self, other: "_Level") -> bool:
        is_above = len(self.path) < len(other.path) and other.path[: len(self.path)] == self.path
        return is_above and not self.is_document


def _spread(items: list[Any]) -> list[Any]:
    return items[:: 1 + len(items) // SAMPLE_CELLS]


def _levels(top: list[Any], is_document: bool) -> Iterator[_Level]:
    """The top, then each list inside, the shallower first."""
    yield _Level((), _spread(top), is_document)
    waiting = deque[tuple[KeyPath, list[Any], bool]]([((), top, is_document)])
    while waiting:
        path, objects, is_single = waiting.popleft()
        if is_single and is_keyed(objects[0]):
            rows = keyed_rows(objects[0])
            if EACH not in rows[0]:
                yield _Level((*path, EACH), _spread(rows))
                waiting.append(((*path, EACH), rows, False))
                continue
            yield _Level((*path, EACH), _spread(flattened([row.get(EACH, []) for row in rows])))
        children = defaultdict[str, list[Any]](list)
        for own in objects:
            for key, value in own.items() if type(own) is dict else ():
                if type(value) is list or (type(value) is dict and value):
                    children[key].append(as_rows(value) if is_single else value)
        for key, values in children.items():
            if dict in map(type, values) and list not in map(type, values):
                waiting.append(((*path, key), values, is_single))
                continue
            items = [item for value in values if type(value) is list for item in list_items(value)]
            # In a record, a list of strings is its paragraphs or its tags, unless it is called "reviews".
            is_plural = key.lower().endswith("s") and names_text(key)
            if is_single or is_plural or dict in map(type, items[:1]):
                is_answers = not is_single and any(len(by_question(own)) > 1 for own in _spread(values))
                yield _Level((*path, key), _spread(items), is_answers=is_answers)
            waiting.append(((*path, key), items, False))


def _sample(level: _Level) -> dict[Field, list[Any]]:
    if dict not in map(type, level.items):
        cells = [item for own in level.items for item in (own if type(own) is list else [own])]
        name = level.path[-1] if level.path and list not in map(type, level.items) else "text"
        return {Field(name, 0): filled(cells)}
    find_paths(level.items, paths := dict[KeyPath, None]())
    fields = [Field(".".join(path), 0, path) for path in sorted(paths, key=len)[:_MAX_FIELDS]]
    return {field: filled(field.cells([level.items])) for field in fields}


class _Candidate:
    def __init__(self, level: _Level, chosen: Sequence[str]) -> None:
        sample = _sample(level)
        choice = choose_text(sample, {})
        self.level, self.evidence = level, choice.evidence
        self.example = next((cell for field in choice.candidates for cell in sample[field]), None)
        self.has_stars = bool(role_names([field.name for field in sample], "stars"))
        self.has_chosen = bool(chosen) and all(
            matching_fields(list(sample), own, level.name) for own in chosen
        )
        self.is_possible = self.has_chosen or (choice.evidence > Evidence.NONE and self.example is not None)
        if level.is_document:  # it may have an API's message, a product's description, or reviews under ids
            self.is_possible &= choice.evidence == Evidence.NAME and not is_keyed(level.items[0])
        self.is_possible &= not level.is_beside_the_rows and (self.has_chosen or not level.is_answers)

    def beats(self, other: "_Candidate") -> bool:
        """Whether these are clearly the reviews, and the other's are not."""
        if self.has_chosen != other.has_chosen:
            return self.has_chosen
        is_rated = self.has_stars and not other.has_stars
        if self.level.holds(other.level):  # reviews with comments under them
            if other.level.words & WORDS["review_lists"]:
                return False
            return is_rated or (self.evidence == Evidence.NAME and self.has_stars >= other.has_stars)
        if other.level.holds(self.level):  # products with reviews, or pages with a status each
            is_page = other.evidence == Evidence.STATUS_NAME < self.evidence and not other.has_stars
            return (
                bool(self.level.words & WORDS["review_lists"])
                or is_page
                or (is_rated and other.evidence < Evidence.NAME)
            )
        if self._is_called_reviews() != other._is_called_reviews():
            return self._is_called_reviews()
        return is_rated and not other.level.words & WORDS["review_lists"]

    def _is_called_reviews(self) -> bool:
        """Not "featured_reviews", which are only some."""
        words = self.level.words - WORDS["before_text"]
        return bool(words) and words <= WORDS["review_lists"]


def _without_text(candidates: list[_Candidate], options: ReadOptions) -> list[_Candidate]:
    """The likeliest rows where nothing reads as a review."""
    top, *lists = candidates
    if not top.level.is_document:
        return [top]
    lists = [own for own in lists if not own.level.is_beside_the_rows]
    if objects := [own for own in lists if dict in map(type, own.level.items)]:
        return [own for own in objects if not any(other.level.holds(own.level) for other in objects)]
    if top.has_chosen:
        return [top]
    if empty := [own for own in lists if not own.level.items]:  # the page after the last
        return empty[:1]
    if top.evidence == Evidence.STATUS_NAME and not options.text:
        raise TableError(f"It holds no reviews, only the message {listed([str(top.example)])}.")
    return [top]


def _leads_to_an_object(value: Any, path: KeyPath) -> bool:
    for key in path:
        value = value.get(key) if type(value) is dict else None
    return type(value) is dict


def find_rows(top: list[Any], is_document: bool, options: ReadOptions) -> KeyPath:
    """The path to the rows from each of the values at the `top`, of which a document has only one."""
    asked = levels = list(islice(_levels(top, is_document), _MAX_LEVELS))
    if options.rows is not None:
        written = options.rows.replace("[]", "").strip(".")
        wanted = plain_name(written) or "."
        asked = [level for level in levels if plain_name(level.name) == wanted]
        inside = [level for level in levels if plain_name(level.name).startswith(wanted + ".")]
        asked = asked or [level for level in inside if not level.is_beside_the_rows]
        if not asked and _leads_to_an_object(top[0], path := tuple(written.split("."))):
            return path
    if len(asked) == 1 and (options.rows is not None or not is_document):
        return asked[0].path
    found = candidates = [_Candidate(level, options.text) for level in asked or levels]
    if asked:
        possible = [own for own in candidates if own.is_possible]
        found = [
            own for own in possible if not any(other.beats(own) for other in possible if other is not own)
        ]
        found = found or possible or (candidates if options.rows else _without_text(candidates, options))
        if len(found) == 1:
            return found[0].level.path
    choices = ((own.level.name, own.example) for own in sorted(found, key=lambda own: not own.is_possible))
    raise TableError(
        ("Which list holds the reviews?" if asked else f"Found no list at {options.rows!r}.")
        + f" Choose with --rows:{offer('--rows', choices)}"
    )
