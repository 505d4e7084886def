"""The extra header rows that survey tools put between the columns' names and the answers."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from tenor.tables.names import (
    CLOSED_ANSWER,
    OPEN_ANSWER,
    is_known,
    is_numbered,
    is_question,
    is_survey_question,
    plain_name,
)
from tenor.tables.rows import Row, cells_over_numbers, continues_numbers, is_number, is_sentence

_IMPORT_IDS = re.compile(r'\{\s*["\']ImportId')  # Qualtrics' third row


def _letters(cell: str) -> str:
    return "".join(filter(str.isalnum, cell[:100].casefold()))


def _has_import_ids(row: Row) -> bool:
    return any(_IMPORT_IDS.match(cell) for cell in row)


def _is_qualtrics_row(names: Row, row: Row, over: list[str]) -> bool:
    """Whether it is Qualtrics' second row. `over` has its cells over columns of numbers."""
    pairs = list(zip_longest(names, row, fillvalue=""))
    restated = sum(_letters(name) == _letters(cell) != "" and not is_number(cell) for name, cell in pairs)
    if restated > 1 or (restated and over):  # "Start Date" under "StartDate"
        return True
    under_codes = [cell for name, cell in pairs if is_numbered(name)]
    if not over:  # nothing but its wording sets it apart from an answer
        return any(map(is_survey_question, under_codes))
    # An answer may have "N/A" or "unknown" for a number, but hardly two different phrases.
    are_labels = len({cell for cell in over if len(cell) > 7 or is_known(cell)}) == len(over) > 1
    return are_labels or (all(over) and any(map(is_question, over + under_codes)))


def _is_surveymonkey_row(names: Row, row: Row, over: list[str]) -> bool:
    """Whether it is SurveyMonkey's second row, which is blank under the respondent's id and dates."""
    cells = {plain_name(cell[:50]) for cell in row}
    if cells & OPEN_ANSWER:
        return True
    if row[0].strip() or not over:
        return False
    is_export = plain_name(names[0]) == "respondent id" and over.count("") > 1
    fills_gaps = any(
        cell.strip() and not name.strip() for name, cell in zip_longest(names, row, fillvalue="")
    )
    return is_export or bool(cells & CLOSED_ANSWER) or (fills_gaps and not any(map(is_sentence, row)))


def _is_second_header(names: Row, row: Row, below: Sequence[Row]) -> bool:
    if below and _has_import_ids(below[0]):
        return True
    if continues_numbers(row, below):  # an answer has an id or a date of its own
        return False
    over = cells_over_numbers(row, below)
    return _is_qualtrics_row(names, row, over) or _is_surveymonkey_row(names, row, over)


def count_extra_rows(names: Row, below: Sequence[Row]) -> int:
    """How many of the rows `below` the header belong to it."""
    second = bool(below) and not _has_import_ids(below[0]) and _is_second_header(names, below[0], below[1:])
    return second + any(map(_has_import_ids, below[second : second + 1]))


def with_second_row(names: Row, row: Row) -> tuple[list[str], dict[int, str]]:
    """The names, and the questions that names such as Q4 stand for.

    Where one name heads several columns, each is called by it and by its own part.
    """
    pairs = list(zip_longest(names, () if _has_import_ids(row) else row, fillvalue=""))
    is_part = [bool(cell.strip()) and not name.strip() for name, cell in pairs] + [False]
    joined, last = [], ""
    for index, (name, cell) in enumerate(pairs):
        last = name if name.strip() else last
        is_first_part = is_part[index + 1] and plain_name(cell) not in {"", plain_name(name), *CLOSED_ANSWER}
        joined.append(f"{last} - {cell}".removeprefix(" - ") if is_part[index] or is_first_part else name)
    return joined, {
        index: cell for index, (name, cell) in enumerate(pairs) if is_numbered(name) and cell.strip()
    }
