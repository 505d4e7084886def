"""Metrics and model cards as plain text."""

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
_MAX_LISTED = 12


def percent(estimate: Metrics | None, sign: str = "") -> str:
    if estimate is None:
        return "-"
    value, low, high = (format(100 * estimate[part], f"{sign}.1f") for part in ("value", "low", "high"))
    return f"{value}{' points' if sign else '%'} ({low} to {high})"


def one_line(text: Any, max_length: int = 200) -> str:
    words = " ".join(str(text)[: 4 * max_length].split())
    return printable(words if len(words) <= max_length else words[: max_length - 1] + "…")


def print_rows(title: str, rows: Iterable[Sequence[Any]]) -> None:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print(title)
    for row in cells:
        print("  " + "  ".join(map(str.ljust, row, widths)).rstrip())
    print()


def _abridged(values: Sequence[str]) -> str:
    return ", ".join(values if len(values) <= _MAX_LISTED else [*values[: _MAX_LISTED - 1], "…", values[-1]])


def say_labels(labels: Labels) -> None:
    for name, count in labels.counts().items():
        values = [one_line(value, 30) for value, sentiment in labels.mapping.items() if sentiment == name]
        say(f"  {name:<9}{count:>11,}  from {_abridged(values)}")
    if labels.unusable:
        causes = [
            f"{repr(value[:30]) if value else 'no label'} ({count:,})"
            for value, count in labels.unusable.most_common()
        ]
        rows = [str(row + 1) for row in (labels.codes == UNUSABLE).nonzero()[0]]
        say(
            f"Left out {counted(len(rows), 'row')}: {_abridged(causes)}. "
            f"Counting from 1 below the header: {_abridged(rows)}."
        )


def print_training(metrics: Metrics) -> None:
    sides = metrics["before"], metrics["after"]
    print_rows(
        f"On {counted(metrics['held_out_rows'], 'distinct held-out text')}, with 95% intervals",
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
    print(f"{_VERDICTS[metrics['verdict']]} Balanced accuracy: {percent(metrics['gain'], '+')}.")


def print_evaluation(metrics: Metrics) -> None:
    print_rows(
        f"{counted(metrics['rows'], 'labelled row')}, {metrics['unanswered']:,} "
        "without an answer; intervals are at 95%",
        [
            ["accuracy, by the score's sign", percent(metrics["accuracy"])],
            ["balanced accuracy", percent(metrics["balanced_accuracy"])],
        ],
    )
    print_rows(
        "By label",
        [
            ["", "rows", "precision", "recall"],
            *(
                [name, f"{entry['rows']:,}", percent(entry["precision"]), percent(entry["recall"])]
                for name, entry in metrics["classes"].items()
            ),
        ],
    )
    confusion = metrics["confusion"]
    print_rows(
        "Labels down, answers across",
        [
            ["", *next(iter(confusion.values()))],
            *([name, *(f"{count:,}" for count in row.values())] for name, row in confusion.items()),
        ],
    )
    print_rows(
        f"Calibration: the expected error is {metrics['calibration']['error']:.3f}",
        [
            ["confidence", "right", "rows"],
            *(
                [f"{entry['confidence']:.1%}", f"{entry['right']:.1%}", f"{entry['rows']:,}"]
                for entry in metrics["calibration"]["bins"]
            ),
        ],
    )
    print_rows(
        "Error against coverage",
        [
            ["confidence from", "rows kept", "error"],
            *(
                [f"{entry['confidence']:.4f}", f"{entry['share']:.1%}", percent(entry["error"])]
                for entry in metrics["coverage"]
            ),
        ],
    )
    print_rows(
        "By stage",
        [
            ["", "share", "accuracy"],
            *(
                [name, f"{entry['share']:.1%}", percent(entry["accuracy"])]
                for name, entry in metrics["stages"].items()
            ),
        ],
    )
    if metrics["mistakes"]:
        print_rows(
            "The most confident mistakes, which are often wrong labels",
            [
                ["row", "label", "answer", "confidence", "text"],
                *(
                    [
                        entry["row"],
                        entry["label"],
                        entry["sentiment"],
                        f"{entry['confidence']:.1%}",
                        one_line(entry["text"], 70),
                    ]
                    for entry in metrics["mistakes"]
                ),
            ],
        )


def print_thresholds(calibration: Metrics) -> None:
    """`calibration` is what `tenor.calibrate` leaves in a card under that key."""
    names = {
        "referred": "deferred",
        "error": "error on the rest",
        "disagreement": "disagreement",
        "accuracy": "accuracy of both",
        "expected_error": "error on the rest, by tenor's own estimate",
    }
    shown = [name for name in names if name in calibration and name != "expected_error"]
    if shown == ["referred"]:  # nothing was measured against labels or a second stage
        shown.append("expected_error")
    by_rate = {point["referred"]: point for point in (*calibration["curve"], calibration)}
    points = [by_rate[rate] for rate in sorted(by_rate)]
    print_rows(
        f"On {counted(calibration['rows'], 'row')}",
        [
            [*(names[name] for name in shown), ""],
            *(
                [
                    *("-" if point[name] is None else f"{point[name]:.2%}" for name in shown),
                    "<- chosen" if point is calibration else "",
                ]
                for point in points
            ),
        ],
    )
    bound, rate = f"{100 * calibration['target']:g}%", calibration["referred"]
    if calibration["wish"] == "max_error":
        print(
            f"With 95% confidence, the rows that tenor answers itself are wrong at most {bound} of the time."
        )
    elif calibration["wish"] == "max_disagreement":
        print(
            f"With 95% confidence, the answers differ from the second stage's on at most {bound} of all rows."
        )
    for side, threshold in zip(("positive", "negative"), calibration["least_scores"], strict=True):
        if threshold > 1:
            print(
                f"Nothing could be kept on the {side} side, so every row that tenor calls {side} is deferred."
            )
    print(
        f"About {rate:.1%} of rows are deferred or noted as unsure, which "
        f"saves {1 - rate:.1%} of the calls or the reading."
    )
