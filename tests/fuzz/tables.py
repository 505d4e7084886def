"""The readers and writers of tables. A file is scored, or refused with a message."""

import io
import json
import zipfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import typer

from tenor.cli.app import app
from tenor.errors import TenorError

_EXAMPLE = Path(__file__).parents[2] / "examples" / "reviews.csv"
_FORMATS = ("csv", "tsv", "jsonl", "json", "xlsx")
_MARKS = [b"\r\n", b'""', b"\\u", b"\\ud83d", b"1e999", b"9" * 30, b"null", b"\xef\xbb\xbf", b"_xD83D_"]
_MARKS += [bytes([byte]) for byte in b'",;\t\n\r\\[]{}:<>&=-.09 \0\xff']
_EXPORTS = sorted(
    path for path in (Path(__file__).parents[1] / "exports").iterdir() if path.stat().st_size < 9000
)
_KEYS = [
    "text",
    "review",
    "reviews",
    "data",
    "message",
    "comments",
    "stars",
    "columns",
    "0",
    "a1",
    "*",
    "a.b",
    "",
]
_command = typer.main.get_command(app)


def run(*words):
    """Whether the command took its input."""
    screen = io.TextIOWrapper(io.BytesIO(), "utf-8")
    try:
        with redirect_stderr(screen), redirect_stdout(screen):
            _command.main(list(map(str, words)), standalone_mode=False)
    except TenorError:
        return False
    return True


def run_every_command(folder):
    """This compiles every kernel, and leaves a sound file of each format."""
    for suffix in _FORMATS:
        assert run("score", _EXAMPLE, "-o", folder / f"sound.{suffix}")
    assert run("score", _EXAMPLE, "--sentences")
    assert run("train", _EXAMPLE, "-o", folder / "mine.tenor")
    assert run("report", _EXAMPLE, "-o", folder / "report.html", "--model", folder / "mine.tenor")
    assert run("explain", "Good, but slow.")


def mangled(data, draw, same_size=False):
    data = bytearray(data)
    for _ in range(draw.choice([1, 1, 2, 10])):
        at, source = (draw.randrange(len(data) + 1) for _ in range(2))
        new = draw.choice(
            [draw.choice(_MARKS), draw.randbytes(1), data[source : source + draw.randrange(60)]]
        )
        data[at : at + (len(new) if same_size else draw.choice([0, 1, 20]))] = new
    return bytes(data[: draw.randrange(len(data) + 1)] if draw.random() < 0.05 else data)


def damaged(draw, folder):
    suffix, target = draw.choice(_FORMATS), folder / f"out.{draw.choice([*_FORMATS, 'parquet'])}"
    sound, path = folder / f"sound.{suffix}", folder / f"in.{suffix}"
    if suffix == "xlsx" and draw.random() < 0.9:
        with zipfile.ZipFile(sound) as old, zipfile.ZipFile(path, "w") as new:
            chosen = draw.choice([*old.namelist(), *["xl/worksheets/sheet1.xml"] * 30])
            for name in old.namelist():
                new.writestr(name, mangled(old.read(name), draw) if name == chosen else old.read(name))
    else:
        path.write_bytes(mangled(sound.read_bytes(), draw))
    if not run("score", path, "-o", target, *["--sentences"] * (draw.random() < 0.2)):
        return False
    if target.suffix == ".json":
        assert isinstance(json.loads(target.read_bytes()), list)
    elif target.suffix == ".xlsx":
        assert run("score", target, "--text", "column_1", "--header-row", 0)
    return True


def exports(draw, folder):
    source = draw.choice(_EXPORTS)
    (path := folder / source.name).write_bytes(mangled(source.read_bytes(), draw, draw.random() < 0.5))
    return run("score", path, "-o", folder / "out.parquet")


def _value(draw, depth):
    kind, size = draw.random() * depth, draw.randrange(4)
    if kind < 0.8:
        return draw.choice([None, 5, 0.5, True, "", "text", "It works well and I like it."])
    if draw.random() < 0.6:
        return {draw.choice(_KEYS): _value(draw, depth - 1) for _ in range(size)}
    return [_value(draw, depth - 1) for _ in range(size)] * draw.choice([1, 2])


def shapes(draw, folder):
    paths = [folder / f"{name}.json" for name in "ab"[: draw.choice([1, 1, 2])]]
    for path in paths:
        path.write_text("\n".join(json.dumps(_value(draw, 5)) for _ in range(draw.choice([1, 1, 3]))))
    options = draw.choice(
        [[], [], ["--sentences"], ["--rows", draw.choice(_KEYS)], ["--text", draw.choice(_KEYS)]]
    )
    return run("score", *paths, *options, "-o", folder / f"out.{draw.choice(['csv', 'jsonl', 'parquet'])}")
