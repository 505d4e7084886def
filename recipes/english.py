"""Rebuild the bundled English model:  python -m recipes.english WORK [--data FOLDER] [--output FILE]

The teacher, the network and a trial fast stage leave some rows out. Those rows set how the stages are
joined and calibrate them. The fast stage then learns again, from every row. Each long step is kept in the
folder WORK, so a run that is stopped goes on from there.
"""

from dataclasses import replace
from pathlib import Path

import tenor
from recipes import (
    calibrate,
    careful_data,
    corpora,
    distillation_data,
    embeddings,
    fast_data,
    sentences,
    teacher,
    train_network,
)
from recipes.checkpoints import checkpointed
from recipes.command import parse_arguments
from recipes.measures import balanced_accuracy
from tenor._utils.parallel import thread_count
from tenor.cascade.cascade import Cascade
from tenor.evaluation.metrics import predictions_of
from tenor.model.bundled import ENGLISH
from tenor.stages.careful.weights import CarefulStage, NetworkConfig
from tenor.stages.fast.weights import FastStage
from tenor.text.build import english_scanner
from tenor.text.corpus import scan_corpus
from tenor.training.fast.fit import fit_fast_stage
from tenor.training.fast.language_id import language_words
from tenor.training.fast.sgd import SgdConfig
from tenor.training.shards import ShardedExamples

SEED = 0
NETWORK = NetworkConfig(
    embedding_size=96, lstm_units=64, hidden_units=128, passage_tokens=40, passage_clauses=16
)
SGD = SgdConfig(runs=4, polarity_lr=2.2)
TABLE_SLOTS = 1 << 19
MIN_TEXTS = 4
# Few labelled sentences in reviews are neutral, so training underrates that. Chosen on held-out sentences.
NEUTRAL_ODDS_SCALE = 1.3

Corpora = dict[str, list[corpora.Row]]


def fast_stage(data: Path, rows: Corpora, teacher_labels: distillation_data.TeacherLabels) -> FastStage:
    foreign = [row["text"] for name in corpora.FOREIGN for row in corpora.read(data, name, "train")]
    examples = fast_data.examples(data, rows, teacher_labels, SEED)
    known_words = language_words(examples.corpus, scan_corpus(foreign, english_scanner()), MIN_TEXTS)
    weights = fit_fast_stage(
        ShardedExamples(examples), known_words, SGD, TABLE_SLOTS, MIN_TEXTS, SEED, thread_count(None)
    )
    return weights._replace(neutral_odds_scale=NEUTRAL_ODDS_SCALE)


def careful_stage(
    data: Path, work: Path, rows: Corpora, teacher_labels: distillation_data.TeacherLabels
) -> CarefulStage:
    dataset = careful_data.gather(data, rows, teacher_labels, SEED)
    texts = dataset.texts[dataset.distilled :]
    words = checkpointed(
        work,
        "words",
        lambda: embeddings.choose_words(texts, teacher.Teacher(work / "teacher"), NETWORK.embedding_size),
    )
    return train_network.train(
        dataset, words.table, words.vectors, NETWORK, train_network.TrainConfig(), SEED
    )


def _held_out_accuracy(cascade: Cascade, held_out: Corpora) -> dict[str, float]:
    found = {}
    for name in (*corpora.REVIEWS, *corpora.SHORT):
        rows = [row for row in held_out[name] if row["label"] in fast_data.POLAR]
        scores = predictions_of(tenor.Model(cascade, {}).score([row["text"] for row in rows])).scores
        found[name] = round(balanced_accuracy(rows, scores), 1)
    return found


def build(data: Path, work: Path) -> tenor.Model:
    rows = corpora.training_rows(data)
    kept, held_out = corpora.split_off(rows)
    if not (work / "teacher" / "model.safetensors").exists():
        teacher.fine_tune(kept, work / "teacher", SEED)
    teacher_labels = checkpointed(
        work,
        "teacher_labels",
        lambda: distillation_data.label(
            distillation_data.choose(data, kept, SEED), teacher.Teacher(work / "teacher"), work
        ),
    )
    careful = checkpointed(work, "network", lambda: careful_stage(data, work, kept, teacher_labels))
    trial = Cascade(
        english_scanner(), checkpointed(work, "trial", lambda: fast_stage(data, kept, teacher_labels))
    )
    trial = calibrate.join_stages(
        trial, careful, fast_data.calibration(held_out, teacher_labels.confident_sentences(), SEED + 1)
    )
    fast = checkpointed(work, "fast", lambda: fast_stage(data, rows, teacher_labels))._replace(
        review_head=trial.fast.review_head
    )
    labelled = corpora.labelled_reviews(data, "train")
    card = {
        "name": "english",
        "version": "2",
        "language": "en",
        "licence": (
            "MIT for the weights. The corpora and pretrained models keep their own terms; see the model card."
        ),
        "training_rows": {name: len(corpus) for name, corpus in rows.items()}
        | {corpora.SENTENCES: sum(map(len, labelled))},
        "also_used": ["opinion_lexicon", *corpora.FOREIGN, teacher.BASE, embeddings.BASE],
        "seed": SEED,
        "figures": {"held_out_balanced_accuracy": _held_out_accuracy(trial, held_out)},
    }
    print(card["figures"])
    return tenor.Model(sentences.fit_sentence_head(replace(trial, fast=fast), labelled), card)


if __name__ == "__main__":
    arguments = parse_arguments("Rebuild the bundled English model.", "imdb", ENGLISH)
    build(arguments.data, arguments.work).save(arguments.output)
    print(f"Wrote {arguments.output}")
