import json
import os
import re
import signal
import subprocess
import time
from dataclasses import asdict

import pytest

import tenor
from tests.conftest import EXAMPLE, OURS, TENOR, parse_csv, to_csv

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")
PROSE = "It does what the box says"


def test_cli_equals_library_and_keeps_every_row(score, small_batches):
    header, *rows = parse_csv(EXAMPLE.read_text("utf-8"))
    rows *= 10
    expected = tenor.score([row[-1] for row in rows])
    run = score(to_csv([header, *rows]), "--threads", "3")
    assert run.theirs == [header, *rows]
    assert [float(cell) if cell else None for cell in run.column("sentiment_score")] == expected[
        "sentiment_score"
    ].to_pylist()
    answers = json.loads(score(to_csv([header, *rows]), "--to", "json").out)
    assert [{name: row[name] for name in OURS} for row in answers] == expected.to_pylist()
    assert "Scored 240 rows" in run.err and "unknown_language" in run.err


def test_sentences(cli, small_batches):
    header, *rows = parse_csv(EXAMPLE.read_text("utf-8"))
    run = cli("score", EXAMPLE, "--sentences", "--to", "json")
    expected = tenor.score_sentences([row[-1] for row in rows]).to_pylist()
    assert json.loads(run.out) == [
        dict(zip(header[:-1], rows[found["review_row"] - 1], strict=False)) | found for found in expected
    ]
    assert "Scored 24 rows" in run.err


def test_sentences_of_a_wide_row_and_of_no_text(score):
    run = score(to_csv([["wide", "text"], ["x" * 200_000, "Good. " * 60], ["y", ""]]), "--sentences")
    assert run.column("review_row") == ["1"] * 60 + ["2"]
    assert score("text\n...\n", "--sentences").column("sentiment_note") == ["empty"]


@pytest.mark.parametrize(
    ("row", "chosen"),
    [
        ({"reviewId": "ab cd ef", "review_title": PROSE, "reviewText": "ok", "reply": PROSE}, "reviewText"),
        ({"feedback": "1", " Verified Reviews ": PROSE}, " Verified Reviews "),
        ({"id": "1", "text": "5"}, "text"),
        ({"n": "1", "What did you think?": PROSE}, "What did you think?"),
        ({"id": "1", "评论": "房间很干净服务也很好"}, "评论"),
        ({"product": "Big Red Steel Kettle", "COMMENTS": "Good"}, "COMMENTS"),
    ],
)
def test_the_text_column_is_found(score, row, chosen):
    assert f"Scored the text in {chosen!r}" in score(to_csv([row, row.values()])).err


@pytest.mark.parametrize(
    "row", [{"pros": PROSE, "cons": PROSE}, {"review": "Good buy", "comment": PROSE}, {"id": "1", "n": "2"}]
)
def test_an_unclear_text_column_lists_the_columns(score, row):
    error = score(to_csv([row, row.values()])).error
    assert all(repr(name) in error for name in row) and "--text" in error


def test_wrong_column(score):
    assert (
        "Column 'review' not found; the table has 'id', 'body'"
        in score("id,body\n1,Good\n", "--text", "review").error
    )


def test_title_and_body(score):
    run = score("title,body\nAwful,It came on Monday\n,Lovely\n", "--text", "title", "--text", "Body")
    expected = tenor.score(["Awful\nIt came on Monday", "Lovely"])["sentiment_score"].to_pylist()
    assert list(map(float, run.column("sentiment_score"))) == expected


def test_no_column_is_overwritten(score):
    run = score("text,Sentiment,sentiment_note_2\nGood,mine,too\n")
    assert run.table[0] == ["text", "Sentiment", "sentiment_note_2", *(name + "_3" for name in OURS)]
    assert run.table[1][:4] == ["Good", "mine", "too", "positive"]
    row = json.loads(score("a,a,text\n1,2,Good\n", "--to", "jsonl").out)
    assert (row["a"], row["a_2"]) == ("1", "2")


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "json", "parquet", "xlsx"])
def test_a_late_failure_harms_no_old_file(score, tmp_path, small_batches, suffix):
    old = tmp_path / f"out.{suffix}"
    old.write_text("old")
    assert "Line 102" in score("id,text\n" + "1,Good\n" * 100 + "2,Bad,extra\n", "-o", old).error
    assert old.read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {"reviews.csv", old.name}


@posix
def test_replacing_a_file_keeps_its_permissions(score, tmp_path):
    (tmp_path / "out.csv").touch(0o600)
    score("text\nGood\n", "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600


def test_bad_paths(cli, score, tmp_path):
    assert "No such file" in cli("score", tmp_path / "absent.csv").error
    assert "both the input and the output" in score("text\nGood\n", "-o", tmp_path / "reviews.csv").error
    assert "folder does not exist" in score("text\nGood\n", "-o", tmp_path / "absent" / "out.csv").error
    assert "csv, tsv" in score("text\nGood\n", "-o", tmp_path / "out.docx").error
    assert "no model file" in score("text\nGood\n", "--model", tmp_path / "absent.tenor").error


def test_an_error_has_no_traceback_and_no_escape_codes(tmp_path):
    run = subprocess.run([*TENOR, "score", tmp_path / "\x1b[31m.csv"], capture_output=True, text=True)
    assert run.returncode == 1
    assert run.stderr.startswith("Error: ") and run.stderr.count("\n") == 1 and "\x1b" not in run.stderr


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_large_input_file_streams_and_can_be_stopped(tmp_path, name):
    (tmp_path / "out.csv").write_text("old")
    command = [*TENOR, "score", "-o", tmp_path / "out.csv"]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 (background jobs ignore it)
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=restore
    ) as process:
        process.stdin.write(b"id,text\n" + b"1,It works well and I like it\n" * 1_000_000)
        # The input is still open, so whatever has been written was streamed.
        assert sum(path.stat().st_size for path in tmp_path.glob("*.part")) > 10_000_000
        if name == "SIGINT":
            assert b"rows scored" in process.stderr.readline()
        time.sleep(0.1)
        process.send_signal(getattr(signal, name))
        assert process.wait(60) == 128 + getattr(signal, name)
        assert b"Traceback" not in process.stderr.read()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


@posix
def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "a.csv").write_text("text\n" + "Good value\n" * 100_000)
    with subprocess.Popen(
        [*TENOR, "score", tmp_path / "a.csv"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


@posix
@pytest.mark.parametrize("command", ["score", "explain"])
def test_a_terminal_gets_text_as_text(tmp_path, command, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    text = "Great [bold]value \x1b]0;title\x07 and \x9b2J so good"
    (tmp_path / "a.csv").write_text(f"text\n{text}\n", "utf-8")
    screen, line = os.openpty()
    argument = tmp_path / "a.csv" if command == "score" else text
    subprocess.run(
        [*TENOR, command, argument],
        stdout=line,
        check=True,
        env=os.environ | {"TERM": "xterm"},
    )
    shown = os.read(screen, 1 << 16).decode()
    # Each mark of an opinion is styled by itself, which tells it from the brackets in the text.
    unmarked = re.sub(r"\x1b\[[\d;]*m", "", re.sub(r"\x1b\[1;\d+m[][{}]\x1b\[0m", "", shown))
    assert "Great [bold]value \\u001b]0;title\\u0007 and \\u009b2J" in unmarked
    assert not set("\x1b\x07\x9b") & set(unmarked)
    assert ("\x1b[32m" in shown) == (command == "explain")


REVIEW = "Wonderful hotel, we loved it. The shower was broken. Highly recommended!"


def test_explain(cli):
    lines = cli("explain", REVIEW).out.splitlines()
    assert lines[0].startswith("positive")
    assert [line.split("reversed")[1].strip() for line in lines if "reversed" in line] == [
        "The [shower] was {broken}.",
        "",
    ]
    assert ["shower", "broken", "reversed"] in [line.split()[1:] for line in lines]
    assert "Weighed most with the fast stage" in lines
    assert "unknown_language" in cli("explain", "Das ist überhaupt nicht gut").out
    assert cli("explain", "-1 star, awful").out.startswith("negative")


def test_explain_as_json(cli):
    found, review = (
        json.loads(cli("explain", "-", "--json", stdin=REVIEW.encode()).out),
        tenor.analyze(REVIEW),
    )
    assert (found["sentiment"], found["score"]) == (review.sentiment, review.score)
    assert [sentence["reversed"] for sentence in found["sentences"]] == [False, True, False]
    assert found["opinions"] == [asdict(opinion) for opinion in review.opinions] != []
    assert found["phrases"][0]["text"] in REVIEW
