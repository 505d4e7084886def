"""Small files that would exhaust the machine, and outputs that must not be written or cannot be."""

import gzip
import json
import os
import subprocess
import sys

import pytest

from tests.conftest import EXAMPLE, ROOT, TENOR
from tests.test_workbooks import HEADER, one_cell
from tests.workbooks import parts, zipped

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and limits on a process")
MANY = 11_000_000
SHOP = ROOT / "examples" / "shop.csv"
FILES = {
    "nothing but separators": lambda: b"," * MANY,
    "over 16,384 columns": lambda: b"text" + b"," * MANY + b"\nGood\n",
    "line 3 has over 10 million separators": lambda: b"id,text\n1,Good\n" + b"," * MANY,
    "empty objects": lambda: b"[" + b"{}," * MANY + b"{}]",
    "Line 2 is over 100 MB or holds over 10 million": lambda: (
        b'{"text": 1}\n{"x": [' + b"{}," * MANY + b"{}]}"
    ),
    "value is over 100 MB or holds over 10 million": lambda: b'{"x": [' + b"{}," * MANY + b"{}]}",
    "different keys": lambda: b"".join(b'{"text": "Good", "k%d": 1}\n' % number for number in range(8000)),
    "sheet1.xml' unpacks to 55 MB": lambda: zipped(
        one_cell("") | {"xl/worksheets/sheet1.xml": "<c />" * MANY}
    ),
    "sharedStrings.xml' unpacks": lambda: zipped(one_cell("", strings="<si/>" * MANY)),
    "workbook.xml' unpacks": lambda: zipped(one_cell("") | {"xl/workbook.xml": "<a />" * MANY}),
    "over 100,000 styles": lambda: zipped(one_cell("", styles=f"<cellXfs>{'<xf/>' * 10**6}</cellXfs>")),
    "stray cell": lambda: zipped(parts(f'{HEADER}<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>')),
}


@pytest.mark.parametrize("message", FILES)
def test_a_file_past_a_limit_is_refused(score, message):
    assert message in score(gzip.compress(FILES[message](), 1), name="a.gz").error


@linux
def test_a_long_string_used_many_times_is_refused(score):
    rows = HEADER + '<row><c t="s"><v>0</v></c></row>' * 100_000
    content = zipped(parts(rows, strings=f"<si><t>{'good ' * 6000}</t></si>"))
    assert "far more memory" in score(content, name="a.xlsx").error


def test_short_rows_under_a_wide_header_all_come_back(score, monkeypatch, small_batches):
    monkeypatch.setattr("tenor.tables.csv.reader._MAX_CELLS", 50)
    run = score("text," + ",".join(f"c{number}" for number in range(20)) + "\n" + "Good\n\n" * 99 + "Bad")
    assert run.column("text") == ["Good"] * 99 + ["Bad"] and "99 blank rows" in run.err


def test_many_rare_keys_within_the_limit(score):
    rows = [{"text": "Good", f"k{number}": 1} for number in range(1200)]
    found = score("\n".join(map(json.dumps, rows)), "--to", "jsonl", name="a.jsonl").out.splitlines()
    assert [list(json.loads(line))[:2] for line in found] == [list(row) for row in rows]


@pytest.mark.parametrize("command", [["report"], ["train"], ["calibrate", "--budget", 0.1]])
@pytest.mark.parametrize("name", ["data.csv", "data.XLSX", "data.jsonl.gz"])
def test_a_page_or_a_model_never_replaces_a_table(cli, tmp_path, command, name):
    (data := tmp_path / name).write_text("precious")
    assert "named like a file of reviews" in cli(*command, EXAMPLE, "-o", data).error
    assert data.read_text() == "precious"


@linux
def test_nor_through_a_link(cli, tmp_path):
    (tmp_path / "page.html").symlink_to(tmp_path / "data.csv")
    assert "links to one" in cli("report", EXAMPLE, "-o", tmp_path / "page.html").error
    assert "standard output" in cli("report", EXAMPLE, "-o", "-").error


@pytest.mark.parametrize("command", ["score", "report", "evaluate"])
def test_standard_input_is_not_overwritten(tmp_path, command):
    (data := tmp_path / "a.csv").write_bytes(EXAMPLE.read_bytes())
    with data.open("rb") as file:
        run = subprocess.run([*TENOR, command, "-", "-o", data], stdin=file, capture_output=True, text=True)
    assert "both the input and the output" in run.stderr and data.read_bytes() == EXAMPLE.read_bytes()


@linux
@pytest.mark.parametrize(
    "words",
    [["score", SHOP], ["score", SHOP, "--to", "xlsx"], ["report", SHOP, "--json"], ["explain", "Good"]],
)
def test_a_full_disk_under_standard_output(words):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        run = subprocess.run([*TENOR, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 1 and "Traceback" not in run.stderr
    assert run.stderr.endswith("Error: Cannot write to standard output: No space left on device.\n")


@linux
@pytest.mark.parametrize(("source", "target"), [("jsonl", "csv"), ("xlsx", "csv"), ("csv", "xlsx")])
def test_no_room_for_the_temporary_file(cli, tmp_path, source, target):
    import resource

    cli("score", SHOP, "-o", path := tmp_path / f"a.{source}")
    run = subprocess.run(
        [*TENOR, "score", path, "--to", target],
        capture_output=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
    )
    assert run.stderr.decode().startswith(f"Error: Cannot write a temporary file in {tmp_path}:")
    assert run.stderr.count(b"\n") == 1
