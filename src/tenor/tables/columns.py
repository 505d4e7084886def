"""Finding a table's text, labels and other columns, or asking the user which they are."""

import shlex
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from tenor.errors import TableError
from tenor.tables.cells import ABSENT, as_values, cell_text, take
from tenor.tables.fields import Field, fields_of, holds_objects
from tenor.tables.names import export_column, listed, names_text, plain_name, role_names
from tenor.tables.ratings import why_not_ratings
from tenor.tables.stream import Column, TableStream
from tenor.tables.text_column import OpinionTest, choose_text, is_machine_data

SAMPLE_CELLS = 200
_MAX_NESTED, _MAX_OFFERED = 500, 12


def filled(cells: Iterable[Any]) -> list[Any]:
    blank: tuple[Any, ...] = (None, ABSENT, [], {})
    return [cell for cell in cells if (cell.strip() if type(cell) is str else cell not in blank)]


def _sample(column: Column) -> list[Any]:
    """Cells that are not empty. Few people answer some questions, so those are looked for in every row."""
    cells = filled(as_values(take(column, np.arange(0, len(column), 1 + len(column) // SAMPLE_CELLS))))
    return cells if len(cells) > SAMPLE_CELLS // 10 else filled(as_values(column))[:SAMPLE_CELLS]


def offer(option: str, choices: Iterable[tuple[str, Any]]) -> str:
    """A line for each value of the option, ready to paste, with an example of what it holds."""
    lines = [
        (f"{option}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}", cell_text(example) or "")
        for value, example in list(choices)[:_MAX_OFFERED]
    ]
    width = min(max((len(paste) for paste, _ in lines), default=0), 50)
    return "".join(
        f"\n  {paste:{width}}   {listed([example]) if example else '(empty)'}" for paste, example in lines
    )


def matching_fields(fields: Sequence[Field], wanted: str, rows_path: str = "") -> list[Field]:
    """By exact name, or else in any case, by number as in `column_3`, or by the path from a file's top."""
    plain, steps = plain_name(wanted), plain_name(rows_path).split(".")
    from_top = {plain.removeprefix(".".join(steps[start:]) + ".") for start in range(len(steps))}
    return (
        [field for field in fields if field.name == wanted]
        or [field for field in fields if plain_name(field.name) == plain]
        or [field for field in fields if not field.path and f"column_{field.column + 1}" == plain]
        or [field for field in fields if plain_name(field.name) in from_top]
    )


def named_field(fields: Sequence[Field], wanted: str, option: str, rows_path: str = "") -> Field:
    found = matching_fields(fields, wanted, rows_path)
    if not found:
        names = listed(field.name for field in fields)
        raise TableError(f"Column {wanted!r} not found; the table has {names}. Choose one with {option}.")
    if len(found) > 1 and not found[1].path:
        numbers = " or ".join(f"column_{field.column + 1}" for field in found[:_MAX_OFFERED])
        raise TableError(f"{len(found)} columns are called {wanted!r}. Choose {numbers} with {option}.")
    return found[0]


class FieldFinder:
    """Finds fields in a table, whose first batch it looks at and puts back."""

    def __init__(self, table: TableStream) -> None:
        self.table, self.fields = table, fields_of(table.schema, table.nested)
        self._first = next(table.batches, None)
        table.batches = chain([self._first] if self._first else [], table.batches)

    def sample(self, field: Field) -> list[Any]:
        return _sample(field.cells(self._first)) if self._first else []

    def _count_filled(self, field: Field) -> int:
        return len(filled(as_values(field.cells(self._first)))) if self._first else 0

    def _texts(self, field: Field) -> list[str]:
        return [text or "" for text in field.texts(self._first).to_pylist()] if self._first else []

    def offer(self, option: str, fields: Sequence[Field]) -> str:
        choices = []
        for field in fields[:_MAX_OFFERED]:
            is_unique = field.name.strip() and matching_fields(self.fields, field.name) == [field]
            name = field.name if is_unique or field.path else f"column_{field.column + 1}"
            example = cell_text(next(iter(self.sample(field)), None))
            question = self.table.questions.get(field.column)
            choices.append((name, f"{question[:35]} → {example or ''}" if question else example))
        return offer(option, choices)

    def named(self, wanted: str, option: str) -> Field:
        asked = [
            index for index, own in self.table.questions.items() if plain_name(own) == plain_name(wanted)
        ]
        if len(asked) == 1 and not matching_fields(self.fields, wanted):
            return self.fields[asked[0]]
        field = named_field(self.fields, wanted, option, self.table.rows_path)
        if (cells := self.sample(field)) and all(map(holds_objects, cells)):
            inside = [own for own in self.fields if own.name.startswith(field.name + ".")][:_MAX_NESTED]
            inside = [own for own in inside if not any(map(holds_objects, self.sample(own)))]
            cure = f"Choose a field inside it:{self.offer(option, inside)}"
            raise TableError(
                f"Column {field.name!r} holds objects or lists, not text. "
                + (cure if inside else "To make each a row, give --rows; that needs a JSON file.")
            )
        return field

    def _own(self, others: Iterable[Field]) -> list[Field]:
        """A product's description, date and rating are not its review's."""
        fields = self.fields[: len(self.table.schema) + _MAX_NESTED]
        return [field for field in fields if field.column not in self.table.inherited and field not in others]

    def files_without(self, fields: Sequence[Field]) -> list[str]:
        wanted = {field.column for field in fields}
        return [name for name, columns in self.table.files.items() if wanted.isdisjoint(columns)]

    def _say_machine_data(self, sample: dict[Field, list[Any]]) -> str:
        parents = {field.column for field in self.fields if field.path}
        names = [
            own.name
            for own, cells in sample.items()
            if own.column not in parents and cells and is_machine_data(cells)
        ]
        return f"Lists, JSON text and links are not chosen, as in {listed(names)}. " if names else ""

    def _with_other_shape(self, field: Field) -> list[Field]:
        """In one file, `review` may be the text in some rows and an object that holds it in others."""
        related = [own for own in self.fields if own.column == field.column and names_text(own.name)]
        return [field] + [
            own
            for own in related
            if (own.path[:-1] == field.path != own.path)
            or (own.path == field.path[:-1] != field.path and str in map(type, self.sample(own)))
        ]

    def text(
        self, chosen: Sequence[str], are_opinions: OpinionTest, others: Sequence[Field] = ()
    ) -> list[Field]:
        """The chosen fields, or the one that is clearly the text. `others` have another role."""
        if chosen:
            found = list(dict.fromkeys(self.named(wanted, "--text") for wanted in chosen))
        else:
            sample = {field: self.sample(field) for field in self._own(others)}
            choice = choose_text(sample, self.table.questions, are_opinions, self._count_filled)
            if not choice.is_clear:
                raise TableError(
                    f"Which column holds the text? The file has {listed(own.name for own in self.fields)}. "
                    f"{self._say_machine_data(sample)}"
                    f"Choose with --text, repeated to join several.{self.offer('--text', choice.candidates)}"
                )
            found = self._with_other_shape(choice.candidates[0])
        if lacking := self.files_without(found):
            has = listed(self.fields[index].name for index in sorted(self.table.files[lacking[0]]))
            raise TableError(
                f"{lacking[0]} has no column {listed(field.name for field in found)}, but {has}. "
                "Give --text for each file's text column, or leave that file out."
            )
        return found

    def role(self, role: str, chosen: str | None, others: Sequence[Field] = ()) -> list[Field]:
        """The chosen field or, unless that is "none", those named like the role that hold plain values."""
        if chosen is not None:
            is_none = chosen == "none" and chosen not in self.table.schema.names
            return [] if is_none else [self.named(chosen, f"--{role}")]
        fields = [own for own in self.fields if own not in others] if role == "group" else self._own(others)
        known, votes = (export_column([own.name for own in self.fields], kind) for kind in (role, "votes"))
        fields = [own for own in fields if own.name != votes]
        if found := [own for own in fields if own.name == known]:
            return found
        while names := role_names([field.name for field in fields], role):
            found = [field for field in fields if field.name in names]
            if plain := [
                own for own in found if not any(type(cell) in (list, dict) for cell in self.sample(own))
            ]:
                return plain
            fields = [field for field in fields if field not in found]
        return []

    def label(self, chosen: str | None) -> Field:
        if chosen is not None:
            return self.named(chosen, "--label")
        # In a file that tenor scored, `sentiment` is its own answer.
        names = self.table.schema.names
        answer_names = {name.replace("_stage", "", 1) for name in names if name.startswith("sentiment_stage")}
        found = self.role("label", None, [field for field in self.fields if field.name in answer_names])
        groupings = map(self._texts, self.role("group", None))
        doubt = why_not_ratings(self._texts(found[0]), groupings) if len(found) == 1 else None
        if len(found) != 1 or doubt:
            cause = f"{found[0].name!r} looks like {doubt}. " if doubt else ""
            raise TableError(
                f"Which column holds the labels? The file has {listed(own.name for own in self.fields)}. "
                f"{cause}Choose with --label.{self.offer('--label', found)}"
            )
        if lacking := self.files_without(found):
            raise TableError(
                f"{lacking[0]} has no column {found[0].name!r}. Rename its labels, or leave it out."
            )
        return found[0]
