"""Rebuild the bundled English model:  python -m recipes.english [--data FOLDER] [--output FILE]

It trains twice. The first model leaves rows out, which measure it and calibrate its confidence; the
second learns from every training row and takes the first one's calibration.
"""

import argparse
from pathlib import Path

import numpy as np

import tenor
from recipes import corpora, lessons
from recipes.measures import balanced_accuracy
from tenor.model import BUNDLED
from tenor.stages.fast.stage import FastStage
from tenor.text.corpus import scan_corpus
from tenor.text.scanner import current_alphabet
from tenor.training.calibration import fit_head
from tenor.training.descent import Schedule
from tenor.training.fitting import fit_weights

SEED = 0
SCHEDULE = Schedule(runs=4)
TABLE_SLOTS = 1 << 19
LEAST_TEXTS = 4
# Few labelled sentences in reviews are neutral, so training underrates that. Chosen on held-out sentences.
RETICENCE = 1.3


def build(data: Path) -> tenor.Model:
    alphabet, rows = current_alphabet(), corpora.training_rows(data)
    foreign = scan_corpus(
        [row["text"] for name in corpora.FOREIGN for row in corpora.read(data, name, "train")], alphabet
    )

    def fit(training: dict[str, list[corpora.Row]]):
        print(f"Training on {sum(map(len, training.values())):,} rows", flush=True)
        weights = fit_weights(
            lessons.examples(data, training), foreign, SCHEDULE, TABLE_SLOTS, LEAST_TEXTS, SEED
        )
        return weights._replace(reticence=np.array([RETICENCE]))

    kept, held_out = (
        {
            name: [row for row in corpus if corpora.is_held_out(name, row) == held]
            for name, corpus in rows.items()
        }
        for held in (False, True)
    )
    trial = fit(kept)
    head = fit_head(FastStage(alphabet, trial), *lessons.calibration(held_out, np.random.default_rng(SEED)))
    model = tenor.Model(FastStage(alphabet, trial._replace(head=head)), {})
    for name in (*corpora.REVIEWS, *corpora.SHORT):
        polar = [row for row in held_out[name] if row["label"] in lessons.POLAR]
        scores = model.score([row["text"] for row in polar])["sentiment_score"].to_numpy()
        print(f"  held out, {name}: {balanced_accuracy(polar, scores):.1f}")

    card = {
        "name": "english",
        "version": "1",
        "language": "en",
        "licence": "MIT for the weights. The corpora keep their own terms; see the model card.",
        "training_rows": {name: len(corpus) for name, corpus in rows.items()},
        "also_used": ["opinion_lexicon", *corpora.FOREIGN],
        "seed": SEED,
    }
    return tenor.Model(FastStage(alphabet, fit(rows)._replace(head=head)), card)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild the bundled English model.")
    parser.add_argument("--data", type=Path, default=corpora.DATA, help="the folder of corpora")
    parser.add_argument("--output", type=Path, default=BUNDLED)
    arguments = parser.parse_args()
    if not (arguments.data / "imdb.parquet").exists():
        parser.error(f"{arguments.data} does not hold the corpora; docs/model-card.md lists them")
    build(arguments.data).save(arguments.output)
    print(f"Wrote {arguments.output}")
