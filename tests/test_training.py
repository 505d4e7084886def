import threading
from collections import Counter

import numpy as np
import pytest

import tenor
from recipes.weak_labels import aside_labels
from tenor._utils.parallel import checkpoint, stoppable_map
from tenor.cascade.cascade import Cascade
from tenor.stages.heads import NEGATIVE, NEUTRAL, POSITIVE
from tenor.text.build import english_scanner
from tenor.text.corpus import scan_corpus
from tenor.text.hashing import ascii_hash
from tenor.training.calibration import extract_features, fit_review_head
from tenor.training.examples import UNLABELLED, SentenceLabel, prepare
from tenor.training.fast import vocabulary
from tenor.training.fast.fit import fit_fast_stage
from tenor.training.fast.language_id import language_words
from tenor.training.fast.sgd import SgdConfig
from tenor.training.shards import ShardedExamples

WORDS = {
    POSITIVE: ["sunny", "crisp", "plush"],
    NEGATIVE: ["soggy", "grimy", "limp"],
    NEUTRAL: ["oblong", "beige"],
}


def reviews(count, seed):
    """Each has two sentences on its side, one against it that opens with "granted", and a neutral one."""
    random, texts, labels, sentences = np.random.default_rng(seed), [], [], []
    for row in range(count):
        label, text = row % 2, ""
        for own in random.permutation([label, label, 1 - label, NEUTRAL]):
            sentence = f"{'granted ' * int(own == 1 - label)}the thing is {random.choice(WORDS[own])}. "
            sentences.append(SentenceLabel(row, len(text), len(text + sentence), own))
            text += sentence
        texts.append(text)
        labels.append(label)
    return texts, np.array(labels), sentences


def train(labelled_sentences, seed=0):
    (texts, labels, sentences), scanner = reviews(600, 0), english_scanner()
    examples = prepare(texts, labels, np.ones(600), sentences[:labelled_sentences], scanner)
    known_words = language_words(examples.corpus, scan_corpus([], scanner), 2)
    cascade = Cascade(
        scanner, fit_fast_stage(ShardedExamples(examples), known_words, SgdConfig(), 1 << 10, 2, seed, 1)
    )
    texts, labels, _ = reviews(200, 1)
    head = fit_review_head(
        extract_features(cascade, texts, "fast"), labels, np.ones(200), cascade.fast.review_head, 1e-3
    )
    return tenor.Model(cascade.with_fast(review_head=head), {})


def test_review_labels_alone_teach_reviews():
    texts, labels, _ = reviews(200, 2)
    table = train(0).score(texts)
    assert ((table["sentiment_score"].to_numpy() < 0) == labels).all()
    assert table["sentiment_confidence"].to_numpy().mean() > 0.95


def test_sentence_labels_teach_reversed_and_neutral_sentences():
    texts, _, sentences = reviews(200, 2)
    found = train(800).score_sentences(texts)
    assert found["sentence_sentiment"].to_pylist() == [
        ["positive", "negative", "neutral"][s.label] for s in sentences
    ]
    assert found["sentence_reversed"].to_pylist() == [
        s.startswith("granted") for s in found["sentence"].to_pylist()
    ]


def test_a_model_knows_only_its_own_language():
    assert train(0).analyze("Wonderful hotel with friendly staff").note == "unknown_language"


def test_the_seed_decides_the_model(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        train(100, seed).save(tmp_path / name)
    first, again, other = ((tmp_path / name).read_bytes() for name in "abc")
    assert first == again != other


def test_a_sentence_label_goes_to_its_last_clause_unless_neutral():
    text = "Dear, but good. Red but round. One. Two."
    spans = [
        SentenceLabel(0, 0, 15, POSITIVE),
        SentenceLabel(0, 16, 30, NEUTRAL),
        SentenceLabel(0, 31, 40, NEGATIVE),
    ]
    examples = prepare([text], np.zeros(1), np.ones(1), spans, english_scanner())
    assert examples.clause_labels.tolist() == [UNLABELLED, POSITIVE, NEUTRAL, NEUTRAL, UNLABELLED, UNLABELLED]


@pytest.mark.parametrize("sorted_at_once", [1 << 25, 4000])
def test_counts_are_of_texts_however_the_work_is_split(monkeypatch, sorted_at_once):
    monkeypatch.setattr(vocabulary, "_SORTED_AT_ONCE", sorted_at_once)
    texts, labels, _ = reviews(300, 0)
    keys, tallies = vocabulary.count_ngrams(
        prepare(texts, labels, np.full(300, 2.0), [], english_scanner()), 2
    )
    for word in ("sunny", "thing", "granted"):
        sides = Counter(label for text, label in zip(texts, labels, strict=True) if word in text)
        found = tallies[keys == ascii_hash(word) & vocabulary.HASH_MASK]
        assert found[:, :3].tolist() == [[sides.total(), 2 * sides[POSITIVE], 2 * sides[NEGATIVE]]]


def test_asides_label_the_clause_with_the_cue():
    text = "Très bon. My only complaint is the cord, but I love it. "
    text += "Not only good things here. Pros: light and cheap"
    found = [(text.encode()[start:end].decode().strip(), label) for start, end, label in aside_labels(text)]
    assert found == [("My only complaint is the cord,", NEGATIVE), ("Pros: light and cheap", POSITIVE)]


def test_long_jobs_stop_when_their_caller_does():
    started = threading.Event()

    def job(fails):
        if fails:
            started.wait(60)
            raise KeyboardInterrupt
        started.set()
        while True:
            checkpoint()

    with pytest.raises(KeyboardInterrupt), stoppable_map(2) as run:
        list(run(job, [True, False, False]))
