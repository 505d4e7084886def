"""The public corpora: which rows train, which are held out, and which test."""

import re
import zlib
from collections import defaultdict
from pathlib import Path

import pyarrow.parquet as pq

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

REVIEWS = (
    "imdb", "amazon_categories", "hotels_tripadvisor", "yelp_restaurants", "games_steam",
    "apps_stars", "clothing",
)  # fmt: skip
SHORT = ("sst", "dynasent", "tweeteval")
EXTRA = ("amazon_24", "amazon_stars", "pros_cons")
SENTENCES = "sentences_tackstrom"
UNSEEN = ("courses_professors", "cars_edmunds", "rides_uber")
FOREIGN = ("de_games_steam", "es_games_steam", "zh_hotels")

Row = dict[str, str]

_SPLIT_OFF = re.compile(r" (n't|'(?:s|m|d|re|ve|ll)\b|[.,!?;:)])")
_NOT_PLAIN = re.compile(r"[^a-z0-9]+")


def read(data: Path, name: str, *splits: str) -> list[Row]:
    """The rows of the named splits, or all rows."""
    rows = pq.read_table(
        data / f"{name}.parquet", filters=[("split", "in", splits)] if splits else None
    ).to_pylist()
    if name == "amazon_24":  # its source put spaces around punctuation
        for row in rows:
            row["text"] = _SPLIT_OFF.sub(r"\1", row["text"]).replace("``", '"').replace("''", '"')
    return rows


def labelled_reviews(data: Path, *splits: str) -> list[list[Row]]:
    """The reviews whose sentences have labels, each as its sentences in order."""
    reviews = defaultdict(list)
    for row in sorted(read(data, SENTENCES, *splits), key=lambda row: (row["doc_id"], row["position"])):
        reviews[row["doc_id"]].append(row)
    return list(reviews.values())


def letters_and_digits(text: str) -> str:
    """A text as its copies in other corpora spell it too."""
    return _NOT_PLAIN.sub("", text.lower())


def _signature(text: str) -> str | None:
    """What copies of a text share. Short texts repeat by chance, so they have none."""
    plain = letters_and_digits(text[:400])
    return plain[:64] if len(plain) >= 30 else None


def training_rows(data: Path) -> dict[str, list[Row]]:
    """Each corpus's train and dev rows, less repeats and copies of any row that measures the model."""
    names = (*REVIEWS, *SHORT, *EXTRA)
    seen = {_signature(row["text"]) for name in names for row in read(data, name, "test")}
    seen |= {_signature(row["text"]) for name in (*UNSEEN, "pang_lee_v2") for row in read(data, name)}
    seen |= {_signature(" ".join(row["text"] for row in review)) for review in labelled_reviews(data)}
    corpora: dict[str, list[Row]] = {name: [] for name in names}
    for name, rows in corpora.items():
        for row in read(data, name, "train", "dev"):
            signature = _signature(row["text"])
            if signature is None or signature not in seen:
                seen.add(signature)
                rows.append(row)
    return corpora


def titles(corpora: dict[str, list[Row]]) -> list[Row]:
    """Titles are short texts with their review's label, unless they only repeat its stars."""
    return [
        {"text": row["title"], "label": row["label"]}
        for rows in corpora.values()
        for row in rows
        if row.get("title") and not row["title"].lower().endswith((" star", " stars"))
    ]


def split_off(corpora: dict[str, list[Row]]) -> tuple[dict[str, list[Row]], dict[str, list[Row]]]:
    """The rows to learn from, and those held out for validation and calibration."""
    kept, held_out = ({name: [] for name in corpora} for _ in range(2))
    for name, rows in corpora.items():
        percent = {"dynasent": 25, "amazon_24": 4, "amazon_stars": 4}.get(name, 12)
        for row in rows:
            (held_out if zlib.crc32(row["text"].encode()) % 100 < percent else kept)[name].append(row)
    return kept, held_out
