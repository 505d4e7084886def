"""Figures and model cards as plain text."""

from collections.abc import Iterable, Sequence
from typing import Any

from tenor.cli.terminal import counted, printable, say
from tenor.evaluation.labels import UNUSABLE, Labels
from tenor.evaluation.metrics import Metrics

_VERDICTS = {
    "better": "The new model is better on these rows.",
    "no better": "The new model is no better than the one before, as far as these rows can show.",
    "worse": "The new model is worse than the one before. Check the labels, or keep the old model.",
    "no better than guessing": (
        "The new model is no better than always giving the commonest label. Check the labels, or add rows."
    ),
}
_SHOWN = 12


def percent(estimate: Metrics | None, sign: str = "") -> str:
    if estimate is None:
        return "-"
    value, low, high = (format(100 * estimate[part], f"{sign}.1f") for part in ("value", "low", "high"))
    return f"{value}{' points' if sign else '%'} ({low} to {high})"


def one_line(text: Any, most: int = 200) -> str:
    words = " ".join(str(text)[: 4 * most].split())
    return printable(words if len(words) <= most else words[: most - 1] + "…")


def print_rows(title: str, rows: Iterable[Sequence[Any]]) -> None:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print(title)
    for row in cells:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
    print()


def _some(values: Sequence[str]) -> str:
    return ", ".join(values if len(values) <= _SHOWN else [*values[: _SHOWN - 1], "…", values[-1]])


def say_labels(labels: Labels) -> None:
    for name, count in labels.counts().items():
        values = [one_line(value, 30) for value, meant in labels.mapping.items() if meant == name]
        say(f"  {name:<9}{count:>11,}  from {_some(values)}")
    if labels.unusable:
        causes = [
            f"{repr(value[:30]) if value else 'no label'} ({count:,})"
            for value, count in labels.unusable.most_common()
        ]
        rows = [str(row + 1) for row in (labels.codes == UNUSABLE).nonzero()[0]]
        say(
            f"Left out {counted(len(rows), 'row')}: {_some(causes)}. "
            f"Counting from 1 below the header: {_some(rows)}."
        )


def print_training(figures: Metrics) -> None:
    sides = figures["before"], figures["after"]
    print_rows(
        f"On {counted(figures['held_out_rows'], 'distinct held-out text')}, with 95% intervals",
        [
            ["", "before", "after"],
            *(
                [name.replace("_", " "), *(percent(side[name]) for side in sides)]
                for name in ("balanced_accuracy", "accuracy")
            ),
            *(
                [f"recall, {name}", *(percent(side["classes"][name]["recall"]) for side in sides)]
                for name in sides[1]["classes"]
            ),
            ["calibration error", *(f"{side['calibration_error']:.3f}" for side in sides)],
            ["rows without an answer", *(f"{side['unanswered']:,}" for side in sides)],
        ],
    )
    print(f"{_VERDICTS[figures['verdict']]} Balanced accuracy: {percent(figures['gain'], '+')}.")


def print_evaluation(figures: Metrics) -> None:
    print_rows(
        f"{counted(figures['rows'], 'labelled row')}, {figures['unanswered']:,} "
        "without an answer; intervals are at 95%",
        [
            ["accuracy, by the score's sign", percent(figures["accuracy"])],
            ["balanced accuracy", percent(figures["balanced_accuracy"])],
        ],
    )
    print_rows(
        "By label",
        [
            ["", "rows", "precision", "recall"],
            *(
                [name, f"{own['rows']:,}", percent(own["precision"]), percent(own["recall"])]
                for name, own in figures["classes"].items()
            ),
        ],
    )
    confusion = figures["confusion"]
    print_rows(
        "Labels down, answers across",
        [
            ["", *next(iter(confusion.values()))],
            *([name, *(f"{count:,}" for count in row.values())] for name, row in confusion.items()),
        ],
    )
    print_rows(
        f"Calibration: the expected error is {figures['calibration']['error']:.3f}",
        [
            ["confidence", "right", "rows"],
            *(
                [f"{own['confidence']:.1%}", f"{own['right']:.1%}", f"{own['rows']:,}"]
                for own in figures["calibration"]["bins"]
            ),
        ],
    )
    print_rows(
        "Error against coverage",
        [
            ["confidence from", "rows kept", "error"],
            *(
                [f"{own['confidence']:.4f}", f"{own['share']:.1%}", percent(own["error"])]
                for own in figures["coverage"]
            ),
        ],
    )
    print_rows(
        "By stage",
        [
            ["", "share", "accuracy"],
            *(
                [name, f"{own['share']:.1%}", percent(own["accuracy"])]
                for name, own in figures["stages"].items()
            ),
        ],
    )
    if figures["mistakes"]:
        print_rows(
            "The most confident mistakes, which are often wrong labels",
            [
                ["row", "label", "answer", "confidence", "text"],
                *(
                    [
                        own["row"],
                        own["label"],
                        own["sentiment"],
                        f"{own['confidence']:.1%}",
                        one_line(own["text"], 70),
                    ]
                    for own in figures["mistakes"]
                ),
            ],
        )


def print_calibration(calibration: Metrics) -> None:
    names = {
        "referred": "forwarded",
        "error": "error on the rest",
        "disagreement": "disagreement",
        "accuracy": "accuracy of both",
        "expected_error": "error on the rest, by tenor's own estimate",
    }
    shown = [name for name in names if name in calibration][:-1] or ["referred"]
    shown += ["expected_error"] * (len(shown) == 1)
    points = [
        own
        for _, own in sorted({own["referred"]: own for own in (*calibration["curve"], calibration)}.items())
    ]
    print_rows(
        f"On {counted(calibration['rows'], 'row')}",
        [
            [*(names[name] for name in shown), ""],
            *(
                [
                    *("-" if point[name] is None else f"{point[name]:.2%}" for name in shown),
                    "<- chosen" * (point is calibration),
                ]
                for point in points
            ),
        ],
    )
    bound, share = f"{100 * calibration['target']:g}%", calibration["referred"]
    if calibration["wish"] == "max_error":
        print(
            f"With 95% confidence, the rows that tenor answers itself are wrong at most {bound} of the time."
        )
    elif calibration["wish"] == "max_disagreement":
        print(
            f"With 95% confidence, the answers differ from the second stage's on at most {bound} of all rows."
        )
    for side, least in zip(("positive", "negative"), calibration["least_scores"], strict=True):
        if least > 1:
            print(
                f"Nothing could be kept on the {side} side, so every "
                f"row that tenor calls {side} is forwarded."
            )
    print(
        f"About {share:.1%} of rows are forwarded or noted as unsure, which "
        f"saves {1 - share:.1%} of the calls or the reading."
    )
