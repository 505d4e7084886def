"""Workbooks as other programs write them."""

import datetime as dt
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tests.test_formats import workbook
from tests.workbooks import parts, text_cell, zipped

HEADER = f"<row>{text_cell('review')}{text_cell('other')}</row>"
STYLES = (
    '<numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><fills><fill/></fills>'
    '<cellStyleXfs><xf numFmtId="164"/></cellStyleXfs>'
    '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="55"/></cellXfs>'
)


def one_cell(cell, **more):
    return parts(f"{HEADER}<row>{text_cell('Good')}{cell}</row>", **more)


@pytest.mark.parametrize("styles", [None, STYLES], ids=["no styles", "styles"])
@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ('<c t="inlineStr"><v>plain words</v></c>', "plain words"),
        ('<c r="B2" t="inlineStr">\n <v>_x0041_ &amp; b</v></c>', "_x0041_ & b"),
        (text_cell("_xD83D__xDE21_ _x005F_x0041_"), "😡 _x0041_"),
        ("<c><v>NaN</v></c>", ""),
        ("<c><v>501</v></c>", "501"),
        ("<c><v>12345678901234567891</v></c>", "12345678901234567891"),
        ('<c t="d"><v>2026-01-02T03:04:05Z</v></c>', "2026-01-02 03:04:05"),
        ('<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', "#DIV/0!"),
        ("<c><f>) love it</f></c>", "=) love it"),
        ("<c><f>) love it</f><v/></c>", "=) love it"),
        ('<c t="str"><f>""</f><v></v></c>', ""),
    ],
)
def test_cells(score, cell, shown, styles):
    assert score(zipped(one_cell(cell, styles=styles)), "--verbatim", name="a.xlsx").column("other") == [
        shown
    ]


@pytest.mark.parametrize(("style", "shown"), [(1, "45000"), (2, "2023-03-15")])
def test_formats(score, style, shown):
    content = zipped(one_cell(f'<c s="{style}"><v>45000</v></c><c s="1"><v>7</v></c>', styles=STYLES))
    assert score(content, name="a.xlsx").theirs[1][1:] == [shown, "00007"]


@pytest.mark.parametrize(
    "change",
    [
        lambda name, text: (name.replace("sheet1", "Sheet1").replace("xl/workbook", "XL/Workbook"), text),
        lambda name, text: (
            name,
            text.replace("schemas.openxmlformats.org", "purl.oclc.org/ooxml").replace("/2006", ""),
        ),
        lambda name, text: (name, text.replace('Target="worksheets', 'Target="/xl/worksheets')),
    ],
    ids=["letter case", "Strict Open XML", "absolute links"],
)
def test_odd_packages(score, change):
    files = dict(change(*part) for part in one_cell('<c t="inlineStr"><v>b</v></c>').items())
    assert score(zipped(files), name="a.xlsx").theirs == [["review", "other"], ["Good", "b"]]


def test_a_row_far_past_the_last_names_the_cause(score):
    content = zipped(parts(f'{HEADER}<row r="2000000000">{text_cell("Good")}</row>'))
    assert "row number overflow" in score(content, name="a.xlsx").error


def test_midnight_among_times_is_a_time(cli, tmp_path):
    times = [dt.datetime(2026, 1, 2), dt.datetime(2026, 1, 2, 3, 4)]
    path = workbook(tmp_path / "a.xlsx", Data=[["at", "text"], *([time, "Good"] for time in times)])
    assert cli("score", path).column("at") == list(map(str, times))
    cli("score", path, "-o", tmp_path / "b.parquet")
    assert pq.read_table(tmp_path / "b.parquet")["at"].equals(pa.chunked_array([times]))


def test_a_review_merged_over_two_rows_is_one_row(cli, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:B1", "Reviews")
        sheet.write_row("A2", ["product", "review"])
        sheet.merge_range("A3:A5", "Kettle")
        sheet.merge_range("B3:B4", "Good")
        sheet.write("B5", "Bad")
        sheet.write("B6", "Fine")
    assert cli("score", tmp_path / "a.xlsx").theirs[1:] == [
        ["Kettle", "Good"],
        ["Kettle", "Bad"],
        ["", "Fine"],
    ]


def test_text_called_xls_is_read_as_text(score):
    assert score("id\treview\n1\tGood\n".encode("utf-16"), name="a.xls").theirs == [
        ["id", "review"],
        ["1", "Good"],
    ]


def test_a_module_in_the_user_s_folder_is_not_run(score, tmp_path, monkeypatch):
    (tmp_path / "python_calamine.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [folder for folder in sys.path if folder not in ("", ".")])
    assert score(zipped(one_cell("")), name="a.xlsx").column("review") == ["Good"]
