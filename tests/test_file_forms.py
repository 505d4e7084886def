"""Every command that reads a table gives the clean file's result on each form that people save."""

import datetime
import json

import pytest

from tenor.reproduce.inputs import read_amazon
from tests.conftest import OURS, ROOT, parse_csv, to_csv

HEADER, *ROWS = parse_csv((ROOT / "examples" / "shop.csv").read_text("utf-8"))
ROWS = [*ROWS[::3], ["2026-12-31", "Café Press", "1", "The café’s one was better – this cost £20 and broke."]]
CLEAN = to_csv([HEADER, *ROWS], lineterminator="\n")
BLOCK = 1 << 20


def changed(column, change, **dialect):
    rows = ([*row[:column], change(row[column]), *row[column + 1 :]] for row in ROWS)
    return to_csv([HEADER, *rows], **dialect)


def dated(spelling):
    return changed(0, lambda cell: datetime.date.fromisoformat(cell).strftime(spelling))


def with_a_long_note(encoding):
    """In a column that nothing uses. It also puts the first accent past the first block."""
    rows = [[*row, 'a "b",\n' * (BLOCK // 4) * (place == 3)] for place, row in enumerate(ROWS)]
    return to_csv([[*HEADER, "reply"], *rows]).encode(encoding)


FORMS = {
    "semicolons and decimal commas": changed(2, "{},0".format, delimiter=";"),
    "utf-16": to_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "crlf": to_csv([HEADER, *ROWS]),
    "title": "Shop reviews, 2026\nExported on 2 January\n\n" + CLEAN,
    "blank rows": to_csv([[], HEADER, [], *ROWS[:9], [""] * 4, [" "], *ROWS[9:], [], []]),
    "header case and spaces": to_csv([[" DATE", "Product ", " Stars ", "REVIEW\xa0"], *ROWS]),
    "day first": dated("%d/%m/%Y 10:00"),
    "month first": dated("%m/%d/%y"),
    "month names": dated("%d %B %Y"),
    "a cell larger than a block": with_a_long_note("utf-8"),
    "the first accent far down": with_a_long_note("cp1252"),
}
COMMANDS = {
    "score": ("--to", "json"),
    "report": ("--json",),
    "train": ("--json", "--from-scratch", "-o", "out.tenor"),
    "evaluate": ("--json",),
    "calibrate": ("--json", "--budget", 0.2, "--label", "stars", "-o", "out.tenor"),
}


@pytest.fixture
def result(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def of(command, content, *words):
        (path := tmp_path / "in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        if command == "reproduce":
            return [list(part) for part in read_amazon(path, 200)]
        run = cli(command, path, *(words or COMMANDS[command]))
        if run.error:
            return run.error
        found = json.loads(run.out)
        if command == "score":
            return [[row[name] for name in OURS] for row in found]
        found.pop("columns", None)  # their names, as written
        return found

    return of


@pytest.mark.parametrize("command", [*COMMANDS, "reproduce"])
def test_each_form_gives_the_clean_result(result, command):
    clean = result(command, CLEAN)
    assert not isinstance(clean, str)
    assert [name for name, content in FORMS.items() if result(command, content) != clean] == []


def test_a_single_column(result):
    local_probs = to_csv([row[3:] for row in (HEADER, *ROWS)])
    assert result("score", local_probs) == result("score", CLEAN)
    assert result("report", local_probs)["complaints"] == result("report", CLEAN)["complaints"]
    words = "--json", "--budget", 0.2, "-o", "out.tenor"
    assert result("calibrate", local_probs, *words) == result("calibrate", CLEAN, *words)
    for command in ("train", "evaluate"):
        assert "Which column holds the labels?" in result(command, local_probs)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_explain_reads_any_encoding(cli, encoding):
    text = ROWS[-1][-1]
    assert cli("explain", "-", "--json", stdin=text.encode(encoding)) == cli("explain", text, "--json")
