"""The report's planted and false trends, and its cost:  python -m benchmarks.report"""

import random
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import tenor
from benchmarks.common import arguments, print_table, run_command, texts_of
from recipes.corpora import Row, read
from tenor.report.dates import read_dates
from tenor.report.trends import over_time

# Model-written: each complaint in varied words.
PLANTED = {
    "restroom": [
        "The restroom was filthy.",
        "The bathroom smelled awful.",
        "Their toilets were disgusting.",
        "Sadly the washroom had no soap.",
        "Nobody ever cleans the bathrooms here.",
        "One look at the grimy restroom put me off.",
    ],
    "flies": [
        "Flies kept landing on our plates.",
        "There was a cockroach by my foot.",
        "We had to swat at insects all night.",
        "Gross, a roach ran across the floor.",
        "The bugs were everywhere.",
        "I found a dead insect in my glass.",
    ],
    "noise": [
        "It was far too loud to talk.",
        "The noise gave me a headache.",
        "The music was deafening.",
        "It is so noisy that we had to shout.",
        "Sadly the blaring speakers ruined it.",
        "Way too loud in there.",
    ],
    "parking": [
        "Parking was a nightmare.",
        "There is nowhere to park.",
        "The valet scratched my car.",
        "We circled forever looking for parking.",
        "Sadly the lot was full.",
    ],
    "cold": [
        "The room was freezing.",
        "It was far too cold inside.",
        "The chilly draft ruined it.",
        "We shivered all night, awful.",
        "Sadly they have no heating.",
    ],
}
SHUFFLES = 100


def flagged(rows: list[Row], sentences: list[str], quarter: tuple[str, str], seed: int) -> bool:
    generator, texts, dates = random.Random(seed), texts_of(rows), [row["date"] for row in rows]
    inside = [row for row, day in enumerate(dates) if quarter[0] <= day <= quarter[1]]
    for row in generator.sample(inside, round(0.03 * len(inside))):
        texts[row] += "\n" + generator.choice(sentences)
    figures = tenor.make_report(texts, dates=dates).figures
    names = (
        change["theme"]
        for change in figures["over_time"]["changes"]
        if (change["kind"], change["direction"]) == ("complaint", "rising")
    )
    return any(name in " ".join(sentences).lower() for name in names)


def false_alarms(rows: list[Row], shuffles: int) -> int:
    findings = tenor.make_report(texts_of(rows)).findings
    days, answered = read_dates([row["date"] for row in rows], None), findings.answers.sentiments >= 0
    random = np.random.default_rng(0)
    return sum(
        bool(over_time(random.permutation(days), answered, answered, findings.series)["changes"])
        for _ in range(shuffles)
    )


def costs(rows: list[Row], folder: Path) -> None:
    table, generator = [], random.Random(0)
    for count in (10_000, 100_000):
        chosen = [generator.choice(rows) for _ in range(count)]
        pyarrow.csv.write_csv(
            pa.Table.from_pylist(
                [row | {"text": f"{row['text']} {index}"} for index, row in enumerate(chosen)]
            ),
            folder / "in.csv",
        )
        elapsed, peak = run_command("report", folder / "in.csv", "-o", folder / "report.html")
        table.append(
            [
                f"{count:,}",
                f"{elapsed:.1f}",
                f"{peak:,.0f}",
                f"{(folder / 'report.html').stat().st_size / 1e6:.1f}",
            ]
        )
    print_table(["reviews", "seconds", "peak MB", "page, MB"], table)


if __name__ == "__main__":
    rows = read(arguments("Measure the report.").data, "yelp_restaurants")
    quarter = "2014-04-01", "2014-06-30"
    print_table(
        ["test", "result"],
        [
            *(
                [f"planted: {name}", "flagged" if flagged(rows, sentences, quarter, 0) else "missed"]
                for name, sentences in PLANTED.items()
            ),
            [f"dates shuffled {SHUFFLES} times", f"anything flagged in {false_alarms(rows, SHUFFLES)}"],
        ],
    )
    with tempfile.TemporaryDirectory() as scratch:
        costs(rows, Path(scratch))
