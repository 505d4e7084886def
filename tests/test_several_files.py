"""Several files, a folder or a ZIP archive as one input."""

import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.conftest import OURS
from tests.test_formats import workbook
from tests.workbooks import zipped

EXPECTED = [
    ["file", "stars", "review", "note"],
    ["a.csv", "5", "Good", ""],
    ["b/c.xlsx", "1", "Awful", "late"],
    ["d.jsonl.gz", "4", "Lovely", ""],
    ["e.parquet", "2", "Bad", ""],
]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "in").joinpath("b").mkdir(parents=True)
    (folder / "a.csv").write_text("Export\nstars;review\n5;Good\n", "utf-16")
    workbook(folder / "b" / "c.xlsx", Data=[["Review", "note", "STARS"], ["Awful", "late", 1]])
    (folder / "d.jsonl.gz").write_bytes(gzip.compress(b'{"stars": 4, "review": "Lovely"}'))
    pq.write_table(pa.table({"stars": [2], "review": ["Bad"]}), folder / "e.parquet")
    for name in ("README.txt", "logo.png", "~$c.xlsx", ".hidden.csv"):
        (folder / name).write_text("x")
    return folder


def test_files_a_folder_and_an_archive_agree(cli, score, folder, monkeypatch):
    run = cli("score", folder)
    assert run.theirs == EXPECTED and "a.csv: Took row 2" in run.err and "Left out the files" in run.err
    monkeypatch.chdir(folder)
    assert cli("score", *(row[0] for row in EXPECTED[1:]), "./a.csv").table == run.table
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    assert score(zipped(files | {"__MACOSX/._a.csv": b"\0"}), name="a.zip").table == run.table


def test_every_command_takes_them(cli, folder):
    figures = json.loads(cli("report", folder, "--json", "--group", "file").out)
    assert (figures["rows"], figures["columns"]["group"]) == (4, "file")
    assert json.loads(cli("evaluate", folder / "a.csv", folder / "e.parquet", "--json").out)["rows"] == 2


def test_types_are_kept_where_the_files_agree(cli, folder, tmp_path):
    cli("score", folder / "d.jsonl.gz", folder / "e.parquet", "-o", out := tmp_path / "out.parquet")
    assert pq.read_table(out)["stars"].to_pylist() == [4, 2]
    cli("score", folder, "-o", out)
    assert pq.read_table(out).drop_columns(OURS)["stars"].to_pylist() == ["5", "1", "4", "2"]


def test_a_file_without_the_text_is_named(cli, folder):
    (folder / "z.csv").write_text("file,comment\nmine,Great\n")
    assert "z.csv has no column 'review'" in cli("score", folder).error
    run = cli("score", folder, "--text", "review", "--text", "comment")
    assert run.column("sentiment")[-1] == "positive" and run.column("file_2")[-1] == "z.csv"
    (folder / "z.csv").write_text("id,review\n1,a,b\n")
    assert "z.csv: Line 2" in cli("score", folder).error


def test_an_earlier_output_in_the_folder_is_not_read_and_replaced(cli, folder):
    assert cli("score", folder, "-o", folder / "scored.csv").error is None
    assert "both the input and the output" in cli("score", folder, "-o", folder / "scored.csv").error
    assert "scored.csv was written by tenor" in cli("score", folder).error


def test_a_role_under_another_name_in_each_file(cli, folder):
    (folder / "y.csv").write_text("rating,review\n1,Dreadful\n")
    (folder / "z.csv").touch()
    run = cli("report", folder, "--json")
    assert json.loads(run.out)["stars"]["unrated"] == 0 and "z.csv: It is empty." in run.err


def test_a_folder_of_tables_saved_as_txt(cli, tmp_path):
    for month in ("jan", "feb"):
        (tmp_path / f"{month}.txt").write_text("id\treview\n1\tGood\n2\tBad\n")
    assert cli("score", tmp_path).column("review") == ["Good", "Bad"] * 2


def test_tables_beside_text_files(cli, folder):
    (folder / "one.txt").write_text("Great")
    assert "--from lines" in cli("score", folder).error
    assert cli("score", folder, "--from", "csv").column("review") == ["Good"]
    assert "Great" in cli("score", folder, "--from", "lines").column("text")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no tables"),
        ({"a.png": b"x", "b.png": b"x"}, "no tables"),
        ({"a.zip": zipped({"a.csv": "text\nGood\n"})}, "inside an archive"),
        ({"[Content_Types].xml": "", "word/document.xml": ""}, "a document"),
    ],
)
def test_archives_that_cannot_be_read(score, files, message):
    assert message in score(zipped(files), name="a.zip").error
