"""Reading the columns of a report from a table, and no others."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from tenor.jobs.file_texts import find_text, texts_of
from tenor.report.dates import AmbiguousDatesError, DateOrder, read_dates
from tenor.report.findings import Columns
from tenor.tables.columns import FieldFinder
from tenor.tables.fields import Field
from tenor.tables.names import listed
from tenor.tables.open_input import open_table
from tenor.tables.ratings import why_not_ratings
from tenor.tables.stream import ReadOptions, ReadStatus
from tenor.text.batches import text_list

# Each role, and what the page lacks without it.
_ROLES = {"date": "there are no trends", "group": None, "stars": "the text is not compared with ratings"}
_SAMPLE_ROWS, _AGREEMENT = 2000, 0.95


def _date_columns(cells: dict[Field, list[str]], order: DateOrder | None) -> list[Field]:
    """The one that can be read best, if the others agree with it. A time zone may shift a day."""
    days = {}
    for field, own in cells.items():
        with suppress(AmbiguousDatesError):
            days[field] = read_dates(own[:: 1 + len(own) // _SAMPLE_ROWS], order)
    read = {field: int(np.count_nonzero(~np.isnat(own))) for field, own in days.items()}
    if not any(read.values()):
        return list(cells)
    best = max(read, key=read.__getitem__)
    agreeing = {field: np.sum(abs(own - days[best]) <= np.timedelta64(1, "D")) for field, own in days.items()}
    return [field for field in days if field == best or agreeing[field] < _AGREEMENT * read[field]]


def _coalesced(cells: dict[Field, list[str]]) -> dict[Field, list[str]]:
    """Columns that never share a row are one, which several files call by different names."""
    if len(filled := [field for field, own in cells.items() if any(own)]) < 2:
        return cells
    rows = zip(*cells.values(), strict=True)
    if any(sum(map(bool, row)) > 1 for row in rows):
        return cells
    name = " or ".join(field.name for field in filled)
    return {Field(name, -1): list(map("".join, zip(*cells.values(), strict=True)))}


def _differing(role: str, cells: dict[Field, list[str]], order: DateOrder | None) -> list[Field]:
    """The candidates for a role, without those that are empty or that say the same as another."""
    cells = {field: own for field, own in cells.items() if any(own)} or cells
    if role == "date" and len(cells) > 1:
        return _date_columns(cells, order)
    return [
        field for field in cells if field == next(other for other in cells if cells[other] == cells[field])
    ]


def read_columns(
    paths: Sequence[Path],
    options: ReadOptions,
    chosen: dict[str, str | None],
    order: DateOrder | None,
    status: ReadStatus,
) -> tuple[Columns, dict[str, str | None]]:
    """The cells, and the name of each role's column. `chosen` may name one, or say "none"."""
    with open_table(paths, options, status) as table:
        finder = FieldFinder(table)
        named = {role: finder.role(role, chosen[role]) for role in _ROLES if chosen[role]}
        fields, texts = find_text(finder, options, [own for found in named.values() for own in found]), []
        cells = {
            role: {
                own: list[str]()
                for own in (named[role] if role in named else finder.role(role, None, fields))
            }
            for role in _ROLES
        }
        # Products show up an average rating even where the report is grouped otherwise.
        cells["product"] = {
            own: [] for own in finder.role("group", None, fields) if own not in cells["group"]
        }
        for batch in table.batches:
            texts += text_list(texts_of(batch, fields))
            for by_field in cells.values():
                for field, own in by_field.items():
                    own += text_list(field.texts(batch))

    used, notes = {}, []
    for field in [] if chosen["stars"] else list(cells["stars"]):
        if doubt := why_not_ratings(cells["stars"][field], (cells["group"] | cells["product"]).values()):
            del cells["stars"][field]
            notes.append(
                f"{field.name!r} looks like {doubt}, so it is not taken for the stars. "
                f"If it is each review's rating, choose it:{finder.offer('--stars', [field])}"
            )
    for role, lack in _ROLES.items():
        candidates, cells[role] = list(cells[role]), _coalesced(cells[role])
        found = _differing(role, cells[role], order)
        if len(found) == 1:
            used[role] = found[0]
            if lacking := finder.files_without(candidates if found[0].column < 0 else found):
                notes.append(
                    f"The {role} is missing from {listed(lacking)}, with no column {found[0].name!r}."
                )
        elif found:
            notes.append(
                f"{listed(own.name for own in found)} could each be the {role} column, so none is used. "
                f"Choose with --{role}.{finder.offer(f'--{role}', found)}"
            )
        elif lack and not chosen[role]:
            notes.append(f"Found no {role} column, so {lack}. Name one with --{role}.")
    names = {"text": ", ".join(own.name for own in fields)} | {role: own.name for role, own in used.items()}
    summary = ", ".join(f"{listed([name])} for the {role}" for role, name in names.items())
    status.notes += [f"Used {summary}.", *notes]
    columns = Columns(texts, *(cells[role][used[role]] if role in used else None for role in _ROLES))
    return columns, {role: names.get(role) for role in ("text", *_ROLES)}
