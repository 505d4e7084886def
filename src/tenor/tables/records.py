"""Recognising a table in a layout that tenor does not read, so that its lines are not taken for reviews."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

from tenor.tables.header import SAMPLE_ROWS
from tenor.tables.names import names_text
from tenor.tables.rows import cells_at, is_number, is_sentence

# A mark that is rare in prose, the gap between aligned columns, or the space beside a quoted cell.
_SEPARATOR = re.compile(r'[~^|¦§│\t\x01-\x08\x1c-\x1f]+|::+| {2,}|(?<=") | (?=")')
_KEY = re.compile(r"[\s-]*(?:\w+/)?(\w[\w ]{0,30}?) ?[:=](?:\s|$)")
_EMAIL = re.compile(r"\w@[\w-]+\.\w")
_MIN_LINES, _MAX_LINE_LENGTH = 3, 2000


def _has_columns(lines: Sequence[str]) -> bool:
    rows = [[cell.strip('" ') for cell in _SEPARATOR.split(line.strip())] for line in lines]
    width, count = Counter(map(len, rows[1:])).most_common(1)[0]
    names = list(filter(None, rows[0]))
    if min(len(names), width) > 1 and any(map(names_text, names)) and not any(map(is_sentence, names)):
        return True
    # Two cells may be a numbered list of reviews.
    columns = (cells_at(rows, index) for index in range(width) if width > 2)
    is_regular = count >= 0.9 * (len(rows) - 1)
    return is_regular and any(sum(map(is_number, cells)) >= count for cells in columns)


def _has_keys(lines: Sequence[str]) -> bool:
    """Whether a name for the text and some other name each start many lines, as in YAML."""
    keys = Counter(found[1] for line in lines if (found := _KEY.match(line)))
    recurring = [key for key, count in keys.items() if count > 1]
    return len(recurring) > 1 and any(map(names_text, recurring)) and 3 * keys.total() > len(lines)


def _delimiter(lines: Sequence[str]) -> str | None:
    """One that --delimiter takes, if it splits most lines into as many cells as the first."""
    marks = _SEPARATOR.findall(lines[0])
    if len(set(marks)) != 1 or len(marks[0]) > 1 or not (marks[0].isascii() and marks[0].isprintable()):
        return None
    fitting = sum(_SEPARATOR.findall(line).count(marks[0]) == len(marks) for line in lines)
    return marks[0] if fitting >= 0.9 * len(lines) else None


def why_not_lines(start: bytes) -> str | None:
    """The cause and the cure, if the text that starts so is visibly not a review on each line."""
    top = (line[:_MAX_LINE_LENGTH].decode(errors="ignore") for line in start.splitlines()[:SAMPLE_ROWS])
    if len(lines := [line for line in top if line.strip()]) < _MIN_LINES:
        return None
    choices = {"--from lines": "if each whole line is a review"}
    if _has_columns(lines):
        cause = "This looks like a table whose cells are not separated by commas, tabs, semicolons or bars"
        if delimiter := _delimiter(lines):
            choices = {f"--delimiter {shlex.quote(delimiter)}": "if that separates the cells"} | choices
    elif _has_keys(lines):
        cause = "This looks like records with a name and a value on each line, as in YAML"
    elif 2 * sum(bool(_EMAIL.search(line)) for line in lines) > len(lines):
        cause = "Most lines hold an e-mail address, so they look like a table's rows"
    else:
        return None
    offered = "".join(f"\n  {option:16}   {when}" for option, when in choices.items())
    return f"{cause}. Save it as CSV or JSON, or choose:{offered}"
