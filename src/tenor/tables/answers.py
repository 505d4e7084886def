"""A form's answers, which JSON gives as a list with an item for each question."""

from typing import Any

from tenor.tables.names import QUESTION_IDS


def _question_id(item: Any) -> str | None:
    for path in QUESTION_IDS:
        value = item
        for key in path:
            value = value.get(key) if type(value) is dict else None
        if type(value) in (str, int):
            return str(value)
    return None


def by_question(cell: Any) -> dict[str, Any]:
    """The items under their questions' ids. It is empty unless the cell is such a list."""
    answers: dict[str, Any] = {}
    for item in cell if type(cell) is list else ():
        if type(item) is not dict or (question := _question_id(item)) is None or question in answers:
            return {}
        answers[question] = item
    return answers
