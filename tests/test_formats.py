"""JSON, Parquet, XLSX, lines and folders, in and out."""

import datetime as dt
import gzip
import json
import math
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from tenor.tables.cells import as_strings, as_values
from tenor.tables.json.objects import JsonObjects
from tenor.tables.open_input import open_table
from tenor.tables.open_output import OutputTarget, open_writer
from tenor.tables.stream import ReadOptions, ReadStatus, string_schema
from tests.conftest import EXAMPLE, OURS, to_csv
from tests.workbooks import zipped

RECORDS = [{"id": "007", "text": "Great café"}, {"id": "008", "text": "Awful.\nAvoid"}]


@pytest.mark.parametrize(
    "suffix", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx", "csv.gz", "JSONL.GZ", "parquet.gz"]
)
def test_each_format_round_trips(cli, tmp_path, small_batches, suffix):
    path, expected = tmp_path / f"scored.{suffix}", cli("score", EXAMPLE).table
    assert cli("score", EXAMPLE, "-o", path).error is None
    assert cli("score", path).theirs == expected
    assert cli("score", "-", stdin=path.read_bytes()).theirs == expected


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2).encode("utf-16"),
        "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps({"count": 2, "tags": ["a"], "items": RECORDS}),
        json.dumps({"id": ["007", "008"], "text": [row["text"] for row in RECORDS]}),
        pd.DataFrame(RECORDS).to_json(),
    ],
)
def test_shapes_of_json(score, small_batches, content):
    assert score(content, name="a.json").theirs == [["id", "text"], *(list(row.values()) for row in RECORDS)]


def test_json_values_come_back_as_they_were(score, small_batches):
    lines = [
        '{"text": "Good", "n": 123456789012345678901234567890, "price": 4.50, "tags": [1, {"a": null}]}',
        '{"text": 5, "n": "007", "ok": true}',
        '{"text": null, "half": "\\ud83d"}',
        '{"n": 1}',
    ]
    out = score("\n".join(lines), "--to", "jsonl", name="a.jsonl").out.splitlines()
    assert [line[: line.index(', "sentiment"')] + "}" for line in out] == lines
    assert [json.loads(line)["sentiment_note"] for line in out] == [None, None, "empty", "empty"]


def test_json_nan_is_missing(score):
    assert score('[{"text": NaN}, {"text": "Good"}]', name="a.json").column("sentiment_note") == ["empty", ""]


def test_json_to_parquet_finds_types_that_lose_nothing(score, tmp_path, small_batches):
    rows = [{"text": "Good", "whole": 1, "real": 1, "mixed": 1, "long": 2**62 + 1}] * 9
    rows += [{"text": "Bad", "real": 1.5, "mixed": "x", "late": True, "long": 0.5}]
    score("\n".join(map(json.dumps, rows)), "-o", tmp_path / "out.parquet", name="a.jsonl")
    first, *_, last = pq.read_table(tmp_path / "out.parquet").drop_columns(OURS).to_pylist()
    assert first == {
        "text": "Good",
        "whole": 1,
        "real": 1.0,
        "mixed": "1",
        "long": str(2**62 + 1),
        "late": None,
    }
    assert last == {"text": "Bad", "whole": None, "real": 1.5, "mixed": "x", "long": "0.5", "late": True}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n' * 30 + '{"text": oops}\n' + '{"text": "a"}\n' * 30, "Line 31 is not valid JSON"),
        ('[{"text": "a"},\n{"text": "b"', "Line 2 is not valid JSON"),
        ('[{"text": "a"}', "Line 1 is not valid JSON"),
        ('{"text": ' + "[" * 100_000, "nested too deeply"),
        ('{"old": [{"text": "a"}], "new": [{"text": "b"}]}', "--rows new"),
    ],
    ids=range(5),
)
def test_bad_json_names_the_cause(score, small_batches, content, message):
    assert message in score(content, name="a.json").error


TYPED = pa.table(
    {
        "text": pa.array(["Good", None]).dictionary_encode(),
        "id": [2**60 + 1, None],
        "price": [Decimal("4.50"), None],
        "ratio": [-0.25, 1e-7],
        "day": [dt.date(2026, 1, 2), None],
        "at": pa.array([dt.datetime(2026, 1, 2, 3, 4, 5), None], pa.timestamp("ns", "UTC")),
        "tags": [["a", "b"], None],
        "raw": [b"\xff", None],
    }
)


def test_parquet_keeps_its_types(cli, tmp_path):
    pq.write_table(TYPED, tmp_path / "a.parquet")
    cli("score", tmp_path / "a.parquet", "-o", tmp_path / "b.parquet")
    assert (
        pq.read_table(tmp_path / "b.parquet").drop_columns(OURS).equals(pq.read_table(tmp_path / "a.parquet"))
    )
    assert cli("score", tmp_path / "a.parquet").theirs[1:] == [
        [
            "Good",
            str(2**60 + 1),
            "4.50",
            "-0.25",
            "2026-01-02",
            "2026-01-02 03:04:05+00:00",
            '["a", "b"]',
            "\\xff",
        ],
        ["", "", "", "1e-7", "", "", "", ""],
    ]
    assert json.loads(cli("score", tmp_path / "a.parquet", "--to", "json").out)[0]["raw"] == "/w=="
    cli("score", tmp_path / "a.parquet", "-o", tmp_path / "b.xlsx")
    assert cells_of(tmp_path / "b.xlsx")[1][:6] == [
        "Good",
        str(2**60 + 1),
        4.5,
        -0.25,
        dt.datetime(2026, 1, 2),
        "2026-01-02 03:04:05+00:00",
    ]


def test_parquet_blocks_stay_small_when_a_long_text_repeats(tmp_path):
    texts = pa.DictionaryArray.from_arrays([0] * 2000, ["good " * 4000])
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", store_schema=False)
    with open_table([tmp_path / "a.parquet"], ReadOptions(), ReadStatus()) as source:
        rows = [len(block[0]) for block in source.batches]
    assert sum(rows) == 2000 and max(rows) <= 128


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def cells_of(path):
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


def test_xlsx_cells_keep_their_values(cli, tmp_path):
    rows = [
        ["id", "text", "when"],
        ["007", "Good", dt.datetime(2026, 1, 2, 3, 4)],
        [8, 5, "soon"],
        [1.5, None, True],
    ]
    path = workbook(tmp_path / "a.xlsx", Data=[["Export"], [], *rows[:2], [], *rows[2:]])
    cli("score", path, "-o", tmp_path / "b.xlsx")
    assert [row[:3] for row in cells_of(tmp_path / "b.xlsx")] == rows
    assert cli("score", path).theirs[1:] == [
        ["007", "Good", "2026-01-02 03:04:00"],
        ["8", "5", "soon"],
        ["1.5", "", "true"],
    ]


def test_xlsx_shows_padded_numbers_and_plain_dates_as_excel_does(cli, tmp_path):
    book = openpyxl.load_workbook(
        workbook(tmp_path / "a.xlsx", Data=[["zip", "day", "text"], [501, dt.date(2026, 1, 2), "Good"]])
    )
    book.active["A2"].number_format = "00000"
    book.save(tmp_path / "a.xlsx")
    assert cli("score", tmp_path / "a.xlsx").theirs[1] == ["00501", "2026-01-02", "Good"]


def test_a_review_saved_as_a_formula_is_not_lost(cli, tmp_path):
    rows = [["id", "text"], ["1", "Good"], ["2", "=) love it"], ["3", "Bad"], ["4", "=( broke"]]
    assert cli("score", workbook(tmp_path / "a.xlsx", Data=rows), "--verbatim").theirs == rows


def test_xlsx_gets_string_cells(cli, score, tmp_path):
    texts = ["=1+1", "{=A1}", "007", "http://shop.example", "<r>x</r>", "bell\a\r"]
    score(to_csv([["text"], *([text] for text in texts)]), "-o", tmp_path / "b.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx").active
    assert {(cell.data_type, cell.hyperlink) for cell in sheet["A"]} == {("s", None)}
    assert cli("score", tmp_path / "b.xlsx", "--verbatim").column("text") == texts


def test_xlsx_refuses_to_cut_a_cell(score, tmp_path):
    assert "32,767" in score("text\n" + "good " * 7000, "-o", tmp_path / "b.xlsx").error
    assert [path.name for path in tmp_path.iterdir()] == ["reviews.csv"]


def test_sheets(cli, tmp_path):
    notes = [["About this export"], ["These rows were taken from the shop in May."]]
    path = workbook(tmp_path / "a.xlsx", Notes=notes, May=[["id", "text"], [1, "Good"]], Blank=[])
    run = cli("score", path)
    assert run.column("text") == ["Good"] and "Read the sheet 'May', and not 'Notes';" in run.err
    workbook(path, May=[["text"], ["Good"]], June=[["text"], ["Bad"]])
    assert "'May', 'June'" in cli("score", path).error
    assert (
        cli("score", path, "--sheet", "june").column("text")
        == cli("score", path, "--sheet", "2").column("text")
        == ["Bad"]
    )
    assert "'May', 'June'" in cli("score", path, "--sheet", "July").error
    assert "and not 'May';" in cli("score", path, "--sheet", "June").err


@pytest.mark.parametrize("header", [[["id", "Reason"]], []])
def test_a_sheet_of_reviews_without_a_usual_name_is_asked_about(cli, tmp_path, header):
    rows = [[1, "I love it and would buy again."], [2, "Awful service and it broke at once."]]
    products = [["id", "description"], [1, "A steel kettle with a lovely lid."]]
    path = workbook(tmp_path / "a.xlsx", May=[["id", "review"], *rows], June=header + rows, Products=products)
    error = cli("score", path).error
    assert "--sheet May" in error and "--sheet June" in error and "--sheet Products" not in error


def test_a_sheet_with_a_second_header_in_another_order_is_refused(cli, tmp_path):
    path = workbook(tmp_path / "a.xlsx", Data=[["id", "text"], [1, "Good"], ["text", "id"], ["Bad", 2]])
    assert "another order: 'text', 'id'" in cli("score", path).error


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", b"PK\x03\x04 cut off", "damaged"),
        ("a.zip", zipped({"é.csv": "text"}).replace("é".encode(), b"\x95\x95"), "damaged"),
        ("a.parquet", b"PAR1 cut off", "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "damaged, or has a password"),
        ("a.csv.xz", b"\xfd7zXZ\0", "Unpack it"),
    ],
)
def test_files_that_cannot_be_read(score, name, content, message):
    assert message in score(content, name=name).error


def test_each_line_is_a_row(cli, score, small_batches):
    lines = ["Good, cheap", "", '"Bad" and slow, too', "[sic] fine"] * 20
    for content in (
        "\n".join(lines).encode(),
        gzip.compress("\r\n".join([*lines, "", " ", ""]).encode("utf-16")),
    ):
        assert (
            score(content, name="a.txt").column("text") == cli("score", stdin=content).column("text") == lines
        )
    assert cli("score", stdin=b"Great, thanks\n").column("text") == ["Great, thanks"]
    assert score("id,text\n", "--from", "lines").column("text") == ["id,text"]


def test_a_folder_for_each_label(cli, tmp_path):
    files = {
        "neg/1.txt": "Awful.\nAvoid",
        "pos/1.TXT": "The café isn’t bad",
        "pos/.hidden.txt": "x",
        "README.md": "x",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode("cp1252"))
    run = cli("score", tmp_path)
    assert run.theirs == [
        ["file", "label", "text"],
        ["neg/1.txt", "neg", "Awful.\nAvoid"],
        ["pos/1.TXT", "pos", "The café isn’t bad"],
    ]
    assert "do not end in .txt: 1." in run.err


json_cells = (
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.text(st.sampled_from('a "\\/\n\t\0\x1f\x7fé😀\ud83d'), max_size=150)
    | st.lists(st.integers(), max_size=2)
)


@given(st.lists(st.dictionaries(st.sampled_from(["a", 'b"', "é"]), json_cells), min_size=1, max_size=9))
def test_any_json_cells_come_back_unchanged(score, small_batches, rows):
    rows = [row | {"text": "Good"} for row in rows]
    found = json.loads(score(json.dumps(rows), "--text", "text", "--to", "json", name="a.json").out)
    assert json.dumps([{key: row[key] for key in row.keys() - OURS} for row in found], sort_keys=True) == (
        json.dumps(rows, sort_keys=True)
    )


@given(st.lists(st.none() | st.floats() | st.sampled_from([1.0, -0.0, 0.0001, 1e21]), min_size=1))
def test_floats_stay_floats_in_json(values):
    written = JsonObjects(["x"]).encode([pa.array(values, pa.float64())])
    found = [json.loads(line)["x"] for line in written]
    assert repr(found) == repr(
        [value if value is not None and math.isfinite(value) else None for value in values]
    )


def test_a_column_s_type_may_change_between_blocks(score, tmp_path, small_batches):
    rows = [{"text": "Good", "flag": None, "n": 1}] * 20 + [{"text": "Bad", "flag": True, "n": 0.5}]
    score(json.dumps(rows), "-o", tmp_path / "out.parquet", name="a.json")
    assert pq.read_table(tmp_path / "out.parquet").drop_columns(OURS).to_pylist() == rows


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}, {"date_1904": True}])
def test_xlsx_as_another_library_writes_it(cli, tmp_path, options):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", options) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.write_row(2, 1, ["text", "other"])
        sheet.write_rich_string(3, 1, " Very ", bold, "good", " <indeed>")
        sheet.write_datetime(3, 2, dt.datetime(2026, 1, 2, 3), book.add_format({"num_format": 22}))
        sheet.write_row(4, 1, ["_x0041_ stays\r", True])
        sheet.write_formula(6, 1, '="Ba"&"d"', None, "Bad")
        sheet.write_formula(6, 2, "=1/0", None, "#DIV/0!")
        sheet.write_number(7, 2, 1.5, book.add_format({"num_format": "[h]:mm"}))
        sheet.write_number(8, 2, 1e9, book.add_format({"num_format": "yyyy"}))
        sheet.write_blank(9, 900, None, bold)
    assert [row[1:] for row in cli("score", tmp_path / "a.xlsx", "--verbatim").theirs] == [
        ["text", "other"],
        [" Very good <indeed>", "2026-01-02 03:00:00"],
        ["_x0041_ stays\r", "true"],
        ["Bad", "#DIV/0!"],
        ["", "1 day, 12:00:00"],
        ["", "1000000000"],
    ]


sheet_cells = (
    st.none()
    | st.booleans()
    | st.integers(1 - 10**15, 10**15 - 1)
    | st.dates(dt.date(1901, 1, 1))
    | st.sampled_from([0.1, -2.5e-9, dt.datetime(2026, 1, 2, 3, 4, 5), dt.time(3, 4), dt.timedelta(2, 5)])
    | st.lists(st.sampled_from([*"a <>&\"'\n\r\t\0é😀\uffff", "_x0041_", "_x005F_", "]]>"]), min_size=1).map(
        "".join
    )
)


@given(st.lists(sheet_cells, min_size=1, max_size=9))
def test_any_cells_come_back_from_xlsx(tmp_path, cells):
    with open_writer(OutputTarget(path := tmp_path / "a.xlsx"), string_schema(["text", "n"])) as writer:
        writer.write(writer.encode([cells, [0] * len(cells)]))
    with open_table([path], ReadOptions(header_row=1), ReadStatus()) as source:
        assert repr(as_values(next(source.batches)[0])) == repr(cells)
    # Another reader, which trusts the stated extent, and keeps a time on every date.
    theirs = [row[0] for row in openpyxl.load_workbook(path, read_only=True).active.values][1:]
    assert [unescape(cell) if type(cell) is str else cell for cell in theirs] == [
        dt.datetime.combine(cell, dt.time()) if type(cell) is dt.date else cell for cell in cells
    ]


@given(st.lists(st.none() | st.datetimes(dt.datetime(1900, 1, 1), dt.datetime(2200, 1, 1))), st.booleans())
def test_times_are_written_as_python_writes_them(times, whole):
    times = [time and time.replace(microsecond=time.microsecond * (not whole)) for time in times]
    for kind in (pa.timestamp("us"), pa.timestamp("ns", "UTC"), pa.timestamp("us", "+05:30")):
        column = pa.array(times, kind)
        assert as_strings(column).to_pylist() == [time and str(time) for time in as_values(column)]


@pytest.mark.parametrize("suffix", ["csv", "json", "xlsx"])
def test_a_year_past_9999(cli, tmp_path, suffix):
    never = pa.array([3_000_000], pa.int32()).view(pa.date32())
    table = pa.table({"text": ["Good"], "day": never, "at": never.cast(pa.timestamp("ms"))})
    pq.write_table(table, tmp_path / "a.parquet")
    cli("score", tmp_path / "a.parquet", "-o", path := tmp_path / f"b.{suffix}")
    assert [cell[:11] for cell in cli("score", path).theirs[1][1:3]] == ["10183-09-21"] * 2
