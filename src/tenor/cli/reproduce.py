"""`tenor reproduce`. scikit-learn is imported inside the commands, because it takes a second."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from tenor._utils.atomic import write_whole
from tenor.cli.options import ThreadsOption
from tenor.cli.terminal import printable, progress, say
from tenor.errors import TenorError

app = typer.Typer(no_args_is_help=True, help="Run a paper's experiments, and set our figures beside its own.")

Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="A folder for the report, which is also printed.")
]
Quick = Annotated[bool, typer.Option("--quick", help="Two folds and light settings, to check the set-up.")]


@contextmanager
def _writing(folder: Path | None) -> Iterator[None]:
    try:
        if folder:  # before the long part, so that a bad path fails early
            folder.mkdir(parents=True, exist_ok=True)
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TenorError(f"Cannot write {error.filename or 'the results'}: {error.strerror}.") from error


def _save(path: Path, content: bytes) -> None:
    write_whole(path, content)
    say(f"Wrote {path}")


def _deliver(report: str, folder: Path | None, name: str) -> None:
    print(printable(report), end="")
    if folder:
        _save(folder / name, report.encode())


@app.command("two-stage")
def two_stage(
    reviews: Annotated[Path, typer.Argument(help="Pang and Lee's polarity corpus, as a table or a folder.")],
    unlabelled: Annotated[
        Path, typer.Argument(help="Film reviews to learn topics from, as a table or a folder.")
    ],
    output: Output = None,
    quick: Quick = False,
    cache: Annotated[
        Path | None, typer.Option(help="Where to keep topic models. The default is your cache folder.")
    ] = None,
    threads: ThreadsOption = None,
) -> None:
    """Nguyen, Nguyen and Pham (2013): tables 1 to 4 and the cost model."""
    from platformdirs import user_cache_path

    from tenor.reproduce.folds import Experiment
    from tenor.reproduce.inputs import read_polarity, read_unlabelled
    from tenor.reproduce.two_stage import reproduce_two_stage

    run, texts = Experiment(read_polarity(reviews), quick, threads), read_unlabelled(unlabelled)
    with _writing(output):
        with progress(lambda: run.status):
            report = reproduce_two_stage(run, texts, cache or user_cache_path("tenor"))
        _deliver(report, output, "two-stage.md")


@app.command()
def hcrf(
    reviews: Annotated[
        Path, typer.Argument(help="Amazon reviews with their stars and, if known, categories.")
    ],
    output: Output = None,
    quick: Quick = False,
    review: Annotated[
        list[str] | None, typer.Option(help="A text to show reversals for. It can be repeated.")
    ] = None,
    threads: ThreadsOption = None,
) -> None:
    """Sadamitsu, Sekine and Yamamoto (2008): tables 1 to 3, figure 1 and the future work."""
    from tenor.reproduce.folds import Experiment
    from tenor.reproduce.hcrf import reproduce_hcrf
    from tenor.reproduce.inputs import read_amazon

    run = Experiment(read_amazon(reviews, per_level=30 if quick else 200), quick, threads)
    with _writing(output):
        with progress(lambda: run.status):
            report, curve = reproduce_hcrf(run, review or [])
        _deliver(report, output, "hcrf.md")
        if output:
            from tenor.reproduce.figure import draw

            _save(output / "hmm-states.png", draw(curve))
        else:
            say("For figure 1 as a picture, give -o.")
