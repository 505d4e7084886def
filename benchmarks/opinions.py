"""Opinions: accuracy beside the teacher's, and speed:  python -m benchmarks.opinions [--teacher WORK]"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import tenor
from benchmarks.common import megabytes, print_table, speeds_in_turns, texts_of
from recipes import corpora
from recipes.opinions import annotations, measures
from recipes.opinions.annotations import Annotated, Annotation
from recipes.opinions.measures import Found
from tenor.model.bundled import ENGLISH_OPINIONS
from tenor.opinions.persistence import read_tagger
from tenor.opinions.tags import NEGATIVE
from tenor.stages.heads import SENTIMENTS

System = Callable[[str, list[str]], Found]  # it takes a corpus's name, and its texts
# These mark no phrases, so they measure only the targets.
_TARGETS_ONLY = ("mams", "mabsa_en", "hu_liu")
_MIN_WORDS = 15


def bundled(_: str, texts: list[str]) -> Found:
    found: Found = [[] for _ in texts]
    for row in tenor.score_opinions(texts).to_pylist():
        if row["opinion"]:
            target, phrase = ((row[f"{part}_start"], row[f"{part}_end"]) for part in ("target", "opinion"))
            polarity = SENTIMENTS.index(row["opinion_sentiment"])
            found[row["review_row"] - 1].append(Annotation(row["target"] and target, phrase, polarity))
    return found


def public_corpora(data: Path, systems: dict[str, System]) -> None:
    table = []
    for name in annotations.PUBLIC:
        rows = annotations.public(data, name, "test")
        found = [system(name, [row.text for row in rows]) for system in systems.values()]
        figures = [
            "" if name in _TARGETS_ONLY and part != "target" else f"{measures.exact_f1(rows, own, part):.1f}"
            for part in measures.EXACT
            for own in found
        ]
        table.append([f"`{name}`", f"{len(rows):,}", *figures])
    print_table(
        ["test split", "rows", *(f"{part} F1, {name}" for part in measures.EXACT for name in systems)], table
    )


def _share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f} ({part:,} of {whole:,})"


def complaint_figures(rows: list[Annotated], found: Found) -> dict[str, str]:
    def among(chosen: Callable[[Annotated], bool]) -> tuple[list[Annotated], Found]:
        return [row for row in rows if chosen(row)], [
            own for row, own in zip(rows, found, strict=True) if chosen(row)
        ]

    scores = tenor.score([row.text for row in rows])["sentiment_score"].to_pylist()
    scored_positive = {row.text for row, score in zip(rows, scores, strict=True) if (score or 0) > 0}
    counts = {
        "": measures.count_complaints(rows, found),
        ", by phrases alone": measures.count_complaints(rows, found, measures.phrases_overlap),
        ", reversed in a positive review": measures.count_complaints(
            *among(lambda row: row.label == "positive" and row.text in scored_positive)
        ),
    }
    for name in sorted({row.corpus for row in rows}):
        counts[f", `{name}`"] = measures.count_complaints(*among(lambda row, name=name: row.corpus == name))
    figures = {}
    for ending, own in counts.items():
        figures[f"real{ending}"] = _share(own.real, own.returned)
        figures[f"found{ending}"] = _share(own.found, own.labelled)
    return figures | {f"{part} F1": f"{measures.exact_f1(rows, found, part):.1f}" for part in measures.EXACT}


def unseen_domains(data: Path, systems: dict[str, System]) -> None:
    rows = annotations.model_labelled(data, *corpora.UNSEEN)
    figures = [
        complaint_figures(rows, system("unseen", [row.text for row in rows])) for system in systems.values()
    ]
    print_table(["complaints, %", *systems], ([name, *(own[name] for own in figures)] for name in figures[0]))


def negative_reviews(data: Path, name: str, system: System) -> tuple[int, int, list[str]]:
    """How many get a complaint, out of how many, and their commonest negative targets."""
    rows = [row for row in corpora.read(data, name, "test") if row["label"] == "negative"]
    texts = [text for text in texts_of(rows) if len(text.split()) >= _MIN_WORDS]
    complaints = [[own for own in opinions if own.polarity == NEGATIVE] for opinions in system(name, texts)]
    targets = Counter(
        text[slice(*own.target)].lower()
        for text, opinions in zip(texts, complaints, strict=True)
        for own in opinions
        if own.target
    )
    return sum(map(bool, complaints)), len(texts), [target for target, _ in targets.most_common(5)]


def coverage(data: Path, systems: dict[str, System]) -> None:
    table = []
    for name in ("insurance", "apps_stars"):
        for system_name, system in systems.items():
            covered, count, targets = negative_reviews(data, name, system)
            table.append([f"`{name}`", system_name, _share(covered, count), ", ".join(targets)])
    print_table(["negative reviews", "system", "with a complaint, %", "commonest negative targets"], table)


def speed(data: Path) -> None:
    from benchmarks import peers
    from benchmarks.transformer_peers import int8_minilm_tagger

    fasttext, minilm = peers.train_fasttext(corpora.read(data, "imdb", "train"))[0], int8_minilm_tagger()
    table = []
    for length, rows in (
        ("long", corpora.read(data, "imdb", "test")),
        ("short", corpora.read(data, "apps_stars")),
    ):
        texts = texts_of(rows)[:: 1 + int(megabytes(texts_of(rows)) / 8)]
        speeds = speeds_in_turns(
            {
                "tenor": (partial(tenor.score_opinions, threads=1), texts),
                "fastText": (fasttext.predict, [peers.one_line(text) for text in texts]),
                "MiniLM": (minilm, texts[:: 1 + int(megabytes(texts) / 0.06)]),
            }
        )
        ratios = speeds["tenor"] / speeds["fastText"], speeds["tenor"] / speeds["MiniLM"]
        table.append([length, *(f"{own:.3g}" for own in (*speeds.values(), *ratios))])
    print_table(["texts", "tenor, MB/s", "fastText, MB/s", "MiniLM, MB/s", "× fastText", "× MiniLM"], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure the opinions.")
    parser.add_argument("--data", type=Path, default=corpora.DATA, help="the folder of corpora")
    parser.add_argument("--teacher", type=Path, help="the recipe's folder WORK, to measure its teacher too")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    chosen, compared = parser.parse_args(), {"tenor": bundled}
    if chosen.teacher:
        from recipes.opinions.distillation import find_opinions, load_teacher

        compared["teacher"] = partial(
            find_opinions, load_teacher(chosen.teacher), read_tagger(ENGLISH_OPINIONS)[0].vocabulary
        )
    if chosen.only != "speed":
        for measure in (public_corpora, unseen_domains, coverage):
            measure(chosen.data, compared)
    if chosen.only != "accuracy":
        speed(chosen.data)
