"""The careful stage, and the reject rule that leads to it."""

import numpy as np
import pytest
from scipy.special import expit, logsumexp, softmax

import tenor
from tenor.cascade.gate import GateFeature
from tenor.crf.hcrf import AGREES
from tenor.model.model import cascade_of
from tenor.stages.careful.features import ClauseOutput as Output
from tenor.stages.careful.features import StackingFeature
from tenor.stages.careful.vocabulary import MISSPELLING, fill_table, token_ids_of
from tenor.stages.heads import HeadFeature
from tenor.text.corpus import scan_corpus
from tests.reference import clause_scores, path_scores
from tests.test_api import MANY, TEXTS

ANSWERED = [text for text in TEXTS if tenor.analyze(text).sentiment]


@pytest.mark.parametrize("text", ANSWERED[:8], ids=lambda text: text[:20])
def test_the_chain_joins_both_stages(text):
    cascade = cascade_of(tenor.load())
    heads, links = cascade.careful.heads, scan_corpus([text], cascade.scanner).links
    (review,), _, work, _ = cascade.trace(text, "fast")
    fast_logit = np.sign(review["score"]) * work.head_features[HeadFeature.ABS_LOGIT]
    positive, negative = work.trellis.potentials[:, : len(links), AGREES].copy()
    (review,), _, _, careful = cascade.trace(text, "careful")
    outputs = careful.outputs[: len(links)].astype(float)
    outputs[:, Output.POLARITY] = heads.polarity_weights @ [
        outputs[:, Output.POLARITY],
        np.log(positive / negative),
    ]
    positive, negative = (
        logsumexp(path_scores(clause_scores(outputs, side), links, np.log(heads.transitions[side]))[1])
        for side in (0, 1)
    )
    outputs[0, Output.ATTENTION_LOGIT] += heads.position_bias[0]
    outputs[-1, Output.ATTENTION_LOGIT] += heads.position_bias[1]
    pooled_logit = softmax(outputs[:, Output.ATTENTION_LOGIT]) @ outputs[:, Output.REVIEW_LOGIT]
    names = [StackingFeature.SCALED_CRF_LOGIT, StackingFeature.POOLED_LOGIT, StackingFeature.FAST_LOGIT]
    assert careful.stacking_features[names] == pytest.approx(
        [(positive - negative) / len(links) ** 0.5, pooled_logit, fast_logit], abs=1e-5
    )
    assert np.sign(review["score"]) == np.sign(heads.stacking_weights @ careful.stacking_features)


def test_auto_gives_one_stage_s_answer_or_the_other_s():
    auto, fast, careful = (tenor.score(MANY[:576], mode).to_pylist() for mode in ("auto", "fast", "careful"))
    assert {row["sentiment_stage"] for row in fast} == {"fast", None}
    assert {row["sentiment_stage"] for row in careful} == {"careful", None}
    assert {row["sentiment_stage"] for row in auto} == {"fast", "careful", None}
    assert all(row in pair for row, *pair in zip(auto, fast, careful, strict=True))


def test_each_side_has_its_own_threshold():
    cascade, texts = cascade_of(tenor.load()), ["Excellent, I love it.", "Awful, I hate it."]
    for positive, negative, expected in ((1.0, 0.5, ["careful", "fast"]), (0.5, 1.0, ["fast", "careful"])):
        model = tenor.Model(cascade.with_gate(positive_threshold=positive, negative_threshold=negative), {})
        assert model.score(texts)["sentiment_stage"].to_pylist() == expected


def test_the_gate_weighs_negation_and_unknown_words():
    cascade = cascade_of(tenor.load())
    names = [GateFeature.SCALED_NEGATORS, GateFeature.SCALED_HAS_CONTRAST, GateFeature.UNKNOWN_WORD_SHARE]
    plain, doubtful = (
        cascade.trace(text, "auto").work.gate_features[names]
        for text in ("It is very good", "It is not xqzzy but good")
    )
    assert (plain == 0).all()
    assert doubtful == pytest.approx([6**-0.5, 6**-0.5, 1 / 6])
    for text in ANSWERED:
        (review,), _, work, _ = cascade.trace(text, "auto")
        gate, p_agree = cascade.gate, expit(cascade.gate.weights @ work.gate_features)
        threshold = (
            gate.negative_threshold if tenor.analyze(text, "fast").score < 0 else gate.positive_threshold
        )
        assert review["stage"] == (0.5 + p_agree / 2 < threshold)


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
    assert token_ids_of(table, keys).tolist() == [
        row if place < 8 else 0 for row, place in enumerate(places, 1)
    ]
