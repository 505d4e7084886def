"""The careful stage, and the reject rule that leads to it."""

import numba
import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax

import tenor
from tenor.cascade.cascade import Cascade
from tenor.model.model import cascade_of
from tenor.stages.careful import weights as w
from tenor.stages.careful.bilstm import encode_clauses
from tenor.stages.careful.vocabulary import MISSPELLING, fill_table, rows_of
from tenor.text.corpus import scan_corpus
from tenor.training.careful.backward import backpropagate
from tenor.training.careful.finetune import new_work
from tests.reference import clause_scores, network_outputs, path_scores
from tests.test_api import MANY, TEXTS

LONG = [
    "word " * 300 + "wonderful",
    "Fine but slow but cheap " * 30,
    "It is a quixotic zugzwang; and this was the palimpsest of xqzzy 😍 that we had. " * 9,
]
ANSWERED = [text for text in TEXTS if tenor.analyze(text).sentiment]


@pytest.mark.parametrize("text", ANSWERED + LONG, ids=lambda text: text[:20])
def test_the_network_equals_the_reference(text):
    cascade = cascade_of(tenor.load())
    expected = network_outputs(cascade, text)
    found = cascade.read(text, "careful")[2].memory.outputs[: len(expected)]
    assert found == pytest.approx(expected, abs=0.08, rel=0.03)


@pytest.mark.parametrize("text", ANSWERED[:8], ids=lambda text: text[:20])
def test_the_chain_joins_both_stages(text):
    cascade = cascade_of(tenor.load())
    judgement, links = cascade.careful.judgement, scan_corpus([text], cascade.scanner).links
    review, _, work = cascade.read(text, "fast")
    fast, own = np.sign(review["score"]) * work.traits[0], work.trellis.potentials[:, : len(links), 0].copy()
    review, _, work = cascade.read(text, "careful")
    outputs = work.memory.outputs[: len(links)].astype(float)
    outputs[:, w.POLARITY] = judgement.blend @ [outputs[:, w.POLARITY], np.log(own[0] / own[1])]
    positive, negative = (
        logsumexp(path_scores(clause_scores(outputs, side), links, np.log(judgement.transitions[side]))[1])
        for side in (0, 1)
    )
    outputs[0, w.SALIENCE] += judgement.edges[0]
    outputs[-1, w.SALIENCE] += judgement.edges[1]
    lean = softmax(outputs[:, w.SALIENCE]) @ outputs[:, w.LEAN]
    assert work.evidence[[0, 1, 3]] == pytest.approx(
        [(positive - negative) / len(links) ** 0.5, lean, fast], abs=1e-5
    )
    assert np.sign(review["score"]) == np.sign(judgement.mix @ work.evidence)


def test_auto_gives_one_stage_s_answer_or_the_other_s():
    auto, fast, careful = (tenor.score(MANY[:576], mode).to_pylist() for mode in ("auto", "fast", "careful"))
    assert {row["sentiment_stage"] for row in fast} == {"fast", None}
    assert {row["sentiment_stage"] for row in careful} == {"careful", None}
    assert {row["sentiment_stage"] for row in auto} == {"fast", "careful", None}
    assert all(row in pair for row, *pair in zip(auto, fast, careful, strict=True))


def test_each_side_has_its_own_threshold():
    cascade, texts = cascade_of(tenor.load()), ["Excellent, I love it.", "Awful, I hate it."]
    for thresholds, expected in (((1, 0.5), ["careful", "fast"]), ((0.5, 1), ["fast", "careful"])):
        model = tenor.Model(cascade.judging(thresholds=np.array([*thresholds, 0.9], float)), {})
        assert model.score(texts)["sentiment_stage"].to_pylist() == expected


def test_the_rule_weighs_negation_and_unknown_words():
    cascade = cascade_of(tenor.load())
    plain, doubtful = (
        cascade.read(text, "auto")[2].doubts.copy()
        for text in ("It is very good", "It is not xqzzy but good")
    )
    assert (plain[6:9] == 0).all()
    assert doubtful[6:9] == pytest.approx([6**-0.5, 6**-0.5, 1 / 6])
    for text in ANSWERED:
        review, _, work = cascade.read(text, "auto")
        judgement = cascade.careful.judgement
        trust, side = expit(judgement.trust @ work.doubts), int(tenor.analyze(text, "fast").score < 0)
        assert review["stage"] == (0.5 + trust / 2 < judgement.thresholds[side])


def test_unsure_sentences_of_a_sure_review_are_read_carefully():
    text = (
        "Wonderful hotel, we loved it. Excellent staff and a perfect "
        "location. The lift took its time. Highly recommended!"
    )
    auto, fast = tenor.analyze(text), tenor.analyze(text, "fast")
    assert (auto.stage, auto.score, auto.confidence) == ("fast", fast.score, fast.confidence)
    assert auto.sentences[2].score != fast.sentences[2].score


def test_all_of_a_long_review_is_read():
    filler = "The box is 30 cm wide. " * 3000
    for verdict, sign in (("I absolutely love it.", 1), ("I absolutely hate it.", -1)):
        review = tenor.analyze(filler + verdict, "careful")
        assert np.sign(review.sentences[-1].score) == sign
    assert (
        tenor.analyze(filler + "I love it.", "careful").score
        > tenor.analyze(filler + "I hate it.", "careful").score
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The zip has never once snagged.", "positive"),
        ("I would not describe the seats as comfortable.", "negative"),
        ("I cannot praise this little kettle enough.", "positive"),
        ("Terible servise", "negative"),
        ("The parcel holds four mugs.", "neutral"),
        ("Gorgeous views, dreadful beds.", "mixed"),
    ],
)
def test_what_ngrams_miss(text, expected):
    assert tenor.analyze(text).sentiment == expected


def test_a_contrast_shows_its_complaint():
    review = tenor.analyze(
        "I love this phone and would buy it again. Great screen, but the battery dies by noon."
    )
    assert [sentence.sentiment for sentence in review.sentences] == ["positive", "negative"]


def test_the_word_table_keeps_first_comers():
    keys = np.random.default_rng(0).integers(-(1 << 63), 1 << 63, 200)
    table = np.zeros(128, np.int64)
    fill_table(table, keys, np.arange(1, 201) | MISSPELLING * (keys > 0))
    places = [(keys[:at] % 16 == key % 16).sum() for at, key in enumerate(keys)]
    assert rows_of(table, keys).tolist() == [row if place < 8 else 0 for row, place in enumerate(places, 1)]


def test_word_vectors_get_the_right_gradient():
    cascade = cascade_of(tenor.load())
    layers, text = cascade.careful.layers, "Sturdy lamp, but its switch felt stiff. Would buy again"
    corpus, random = scan_corpus([text], cascade.scanner), np.random.default_rng(0)
    rows = rows_of(layers.words, corpus.hashes[corpus.clauses[0] : corpus.clauses[-1]])
    work, count = new_work(layers, cascade.careful.judgement, len(rows)), len(corpus.links)
    bounds = corpus.clauses - corpus.clauses[0]
    work.clauses.firsts[:count], work.clauses.ends[:count], work.clauses.links[:count] = (
        bounds[:-1],
        bounds[1:],
        corpus.links,
    )
    work.network.embeddings[:], work.memory.rows[:] = layers.embeddings[rows], range(len(rows))
    slopes = work.back.outputs[:count] = random.normal(size=(count, w.OUTPUTS))
    _there_and_back(work, count)

    def loss(vectors):
        embeddings = layers.embeddings.astype(float)
        embeddings[rows] = 32 * vectors
        careful = cascade.careful._replace(layers=layers._replace(embeddings=embeddings))
        return (network_outputs(Cascade(cascade.scanner, cascade.fast, careful), text) * slopes).sum()

    vectors, ways = layers.embeddings[rows] / 32, random.normal(size=(12, len(rows), w.WIDTH))
    expected = np.array([(loss(vectors + 1e-4 * way) - loss(vectors - 1e-4 * way)) / 2e-4 for way in ways])
    assert (ways * work.back.vectors).sum(axis=(1, 2)) == pytest.approx(expected, abs=0.1 * expected.std())


@numba.njit(_nrt=False)
def _there_and_back(work, count):
    encode_clauses(work.network, work.clauses, count, work.memory)
    backpropagate(work.back, work.clauses, count, work.memory)
