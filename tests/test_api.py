import datetime
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tenor
from tenor.model.model import cascade_of
from tests.conftest import EXAMPLE, OURS
from tests.reference import review_probabilities

TEXTS = pd.read_csv(EXAMPLE)["review"].fillna("").tolist()
MANY = [f"{first} {second}" for first in TEXTS for second in TEXTS] * 40


def test_plain_opinions():
    texts = [
        "I love it, works perfectly.",
        "Broke in a day. Awful.",
        "The box is 30 cm wide.",
        "Excellent food, but terrible service.",
    ]
    table = tenor.score(texts)
    assert table.column_names == OURS
    assert table["sentiment"].to_pylist() == ["positive", "negative", "neutral", "mixed"]
    assert table["sentiment_note"].null_count == 4


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("It is good", "It is not good"),
        ("not bad at all", "bad"),
        ("9/10", "2/10"),
        ("😍", "😡"),
        (":)", ":("),
    ],
)
def test_negation_ratings_and_faces_decide(good, bad):
    assert tenor.analyze(good).score > 0 > tenor.analyze(bad).score


@pytest.mark.parametrize("text", [text for text in TEXTS if tenor.analyze(text).sentiment])
def test_the_kernel_equals_the_reference(text):
    expected, review = review_probabilities(cascade_of(tenor.load()), text), tenor.analyze(text, "fast")
    assert review.sentiment == ["positive", "negative", "neutral", "mixed"][expected.argmax()]
    assert review.score == pytest.approx(expected[0] - expected[1], abs=1e-4)
    assert review.confidence == pytest.approx(expected.max(), abs=1e-4)


def test_a_complaint_inside_praise_is_reversed():
    review = tenor.analyze(
        "Wonderful hotel, we loved it. The staff were so friendly. The shower was broken. Highly recommended!"
    )
    assert review.sentiment == "positive"
    assert [sentence.reversed for sentence in review.sentences] == [False, False, True, False]
    assert review.sentences[2].sentiment == "negative"


def test_an_aside_does_not_make_a_review_mixed():
    review = tenor.analyze(
        "A sturdy, handsome lamp. The only downside is the stiff switch. I am happy with it."
    )
    assert (review.sentiment, review.sentences[1].reversed) == ("positive", True)


def test_two_reversals_in_one_sentence():
    assert (
        tenor.analyze("It is not a diving watch but great fun for snorkelling. It works well.")
        .sentences[0]
        .score
        > 0
    )
    assert tenor.analyze("It is not ugly but it falls apart. I returned it.").sentences[0].score < 0


def test_score_analyze_and_score_sentences_agree():
    reviews = [tenor.analyze(text) for text in TEXTS]
    answers = [
        dict(zip(OURS, (r.sentiment, r.score, r.confidence, r.stage, r.note), strict=True)) for r in reviews
    ]
    assert tenor.score(TEXTS).to_pylist() == answers
    expected = [
        (
            row,
            *((s.text, s.start, s.end, s.sentiment, s.score, s.reversed) if s else [None] * 6),
            *answer.values(),
        )
        for row, (review, answer) in enumerate(zip(reviews, answers, strict=True), 1)
        for s in review.sentences or [None]
    ]
    assert [tuple(row.values()) for row in tenor.score_sentences(TEXTS).to_pylist()] == expected


def test_score_meaning():
    for review in filter(lambda review: review.sentiment, map(tenor.analyze, MANY[:576])):
        assert 0 < abs(review.score) <= 1
        assert 0.25 <= review.confidence <= 1
        assert review.sentiment != ("negative" if review.score > 0 else "positive")
        for sentence in review.sentences:
            assert sentence.reversed == (
                sentence.sentiment == ("negative" if review.score > 0 else "positive")
            )


@pytest.mark.parametrize(
    "holder",
    [
        tuple, iter, np.array, pa.array, pd.Series, pl.Series,
        lambda texts: (text for text in texts),
        lambda texts: [text.encode() for text in texts],
        lambda texts: pd.Series(texts, dtype=object, index=range(len(texts), 0, -1)),
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pl.Series(texts, dtype=pl.Categorical),
        lambda texts: pa.array(["x", *texts, "y"], pa.large_string())[1:-1],
        lambda texts: pa.chunked_array([texts[:3], [], texts[3:]], pa.string()),
        lambda texts: pa.array(texts).dictionary_encode(),
    ],
)  # fmt: skip
def test_column_input(holder):
    assert tenor.score(holder(TEXTS)).equals(tenor.score(TEXTS))


def test_a_lone_string_is_one_text_and_no_texts_are_no_rows():
    assert len(tenor.score("Great value")) == 1
    assert tenor.score([]).shape == (0, 5)
    assert tenor.score_sentences(pa.array([], pa.string())).shape == (0, 12)


@pytest.mark.parametrize(
    "texts",
    [
        pd.DataFrame({"a": ["x"]}),
        pl.DataFrame({"a": ["x"]}),
        pa.table({"a": ["x"]}),
        {"a": "x"},
        5,
        None,
        [["x"]],
        [[1, 2]],
        [{"a": 1}],
    ],
)
def test_what_is_not_a_column_of_texts_is_refused(texts):
    with pytest.raises(tenor.TenorError, match=r"column|must be a string"):
        tenor.score(texts)


@pytest.mark.parametrize("options", [{"mode": "quick"}, {"threads": 0}, {"threads": 1.5}])
def test_bad_options_are_named(options):
    with pytest.raises(tenor.TenorError, match=next(iter(options))):
        tenor.score(["fine"], **options)


def test_missing_cells():
    cells = [None, float("nan"), np.nan, pd.NA, pd.NaT, np.float32("nan")]
    for texts in (
        cells,
        pd.Series([*cells, "x"])[:-1],
        pa.array([np.nan] * 6),
        pa.nulls(6),
        pl.Series([None] * 6),
    ):
        assert tenor.score(texts).to_pylist() == [dict.fromkeys(OURS) | {"sentiment_note": "empty"}] * 6
    assert {tenor.analyze(cell).note for cell in cells} == {"empty"}


def test_bytes_hidden_behind_a_null_are_not_scored():
    hidden = pa.Array.from_buffers(pa.string(), 1, [pa.py_buffer(b"\0"), *pa.array(["great"]).buffers()[1:]])
    assert tenor.score(hidden)["sentiment_note"].to_pylist() == ["empty"]


def test_number_cells():
    cells = [5, 4.5, np.int64(100), Decimal("2.50"), True, datetime.date(2026, 1, 2)]
    assert tenor.score(cells).equals(tenor.score([str(cell) for cell in cells]))
    assert tenor.score(pa.array([5, 10])).equals(tenor.score(["5", "10"]))
    assert tenor.score(cells)["sentiment"].null_count == 0


@pytest.mark.parametrize("text", ["", "  \t\n", "...", "?!", "- * -", "<br /><p></p>", "\u00a0\u200b"])
def test_empty_text(text):
    assert tenor.analyze(text) == tenor.Review(text, None, None, None, None, "empty", [])


@pytest.mark.parametrize(
    "text",
    [
        "Das Gerät ist nach zwei Wochen kaputt gegangen.",
        "Le produit est arrivé en retard et ne fonctionne pas.",
        "Il prodotto è arrivato rotto, non lo consiglio.",
        "Het apparaat werkt niet en de service is slecht.",
        "Очень плохое качество",
        "とても良い商品でした",
        "المنتج سيء جدا",
        "Muy bueno",
    ],
)
def test_non_english(text):
    assert tenor.analyze(text) == tenor.Review(text, None, None, None, None, "unknown_language", [])


@pytest.mark.parametrize(
    "text",
    ["ok", "No multiplayer", "The crème brûlée at Zvonko's was superb", "realy gud phone, luv it", "🦩"],
)
def test_odd_english_is_still_english(text):
    assert tenor.analyze(text).note is None


def test_very_long_text():
    filler = "The box came on a weekday. " * 20_000
    review = tenor.analyze(filler + "It is a dreadful waste of money.")
    assert len(review.sentences) == 20_001
    assert review.sentences[-1].sentiment == "negative"
    limit = "good " * 2_000_000
    assert tenor.score([limit, limit + "!", "good"])["sentiment_note"].to_pylist() == [None, "too_long", None]
    assert tenor.analyze(limit + "!").note == "too_long"


@pytest.mark.parametrize(
    "unit",
    [
        "😀",
        "😀😡",
        "!",
        "a",
        "<a ",
        "&amp;",
        "but ",
        "a.",
        "a.com/",
        "@a-",
        "1,",
        "not ",
        "'a",
        "(",
        "although a, ",
        ". )",
    ],
)
def test_repeated_symbols(unit):
    # At this size a scanner that is quadratic in any of these would never finish.
    text = "It is good " + unit * (2_000_000 // len(unit.encode()))
    assert tenor.score([text])["sentiment_note"][0].as_py() in (None, "unknown_language")


@pytest.mark.parametrize("words", ["good", "nice app", "cool", "hate", "slow"])
def test_repeating_an_opinion_does_not_turn_it(words):
    texts = [(f"{words} " * times + ". ") * sentences for times in (1, 100, 5000) for sentences in (1, 2)]
    assert len(set(np.sign(tenor.score(texts)["sentiment_score"].to_numpy()))) == 1


def test_half_a_surrogate_pair_is_one_character():
    text = "Great value \ud83d. Works well."
    assert tenor.analyze(text).sentences[-1].text == "Works well."
    assert tenor.score([text])["sentiment"][0].as_py() == "positive"
    tenor.score_sentences([text]).validate(full=True)


def test_repeatable_scores():
    expected = tenor.score(MANY, threads=1)
    assert expected[:576].equals(expected[-576:])
    order = np.random.default_rng(0).permutation(len(MANY))
    for threads in (2, 5):
        assert tenor.score(MANY, threads=threads).equals(expected)
        assert tenor.score(pa.array(MANY).take(order), threads=threads).equals(expected.take(order))
    sentences = tenor.score_sentences(MANY, threads=3)
    assert sentences.equals(tenor.score_sentences(MANY, threads=1))
    assert sentences["review_row"].unique().to_pylist() == list(range(1, len(MANY) + 1))


def test_texts_that_only_the_batch_holds_stay_alive():
    made = ("".join(text) + " é" for text in map(list, MANY))
    expected = tenor.score_sentences(pa.array([text + " é" for text in MANY]))
    assert tenor.score_sentences(made, threads=3).equals(expected)


def test_a_row_cannot_see_its_neighbours():
    halves = ["not", "good", "2/", "10", "<br", "/>", "&amp", ";", "so", "ooo"]
    assert tenor.score(halves)["sentiment_score"].to_pylist() == [
        tenor.analyze(half).score for half in halves
    ]


def test_threads_may_share_a_model():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(tenor.analyze, MANY[:2000])) == [tenor.analyze(text) for text in MANY[:2000]]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", set(multiprocessing.get_all_start_methods()) & {"fork", "spawn"})
def test_worker_processes(method):
    model, expected = pickle.loads(pickle.dumps(tenor.load())), tenor.score(MANY, threads=2)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(model.score, (MANY, "auto", 2)).get(120).equals(expected)


def test_no_downloads_and_no_heavy_imports():
    script = """import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and sys.exit(event))
import tenor
print(tenor.analyze("Great value").sentiment, {"sklearn", "torch"} & set(sys.modules))"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "positive set()\n"


def test_phrases_point_into_the_text():
    text = "Café 😀 was lovely and the food was delicious. The music was not good."
    phrases = tenor.load().phrases(text)
    assert all(text[phrase.start : phrase.end] == phrase.text for phrase in phrases)
    assert any("delicious" in phrase.text and phrase.weight > 0 for phrase in phrases)
    assert any("not good" in phrase.text and phrase.weight < 0 for phrase in phrases)
    assert tenor.load().phrases("") == []


@pytest.mark.filterwarnings("ignore::tenor.TrainingWarning")
@pytest.mark.parametrize(
    "job",
    [
        tenor.score,
        lambda texts: tenor.score([*texts, None, "cut \ud83d"]),
        lambda texts: tenor.score_sentences(np.array(texts, object)),
        lambda texts: [tenor.analyze(text) for text in texts],
        lambda texts: tenor.train(texts, [1, 5] * 10, from_scratch=True),
        tenor.make_report,
    ],
)
def test_the_caller_s_strings_do_not_grow(job):
    texts = [f"The café was {('awful', 'great')[row % 2]} on visit {row} 😀" for row in range(20)]
    sizes = list(map(sys.getsizeof, texts))
    job(texts)
    assert list(map(sys.getsizeof, texts)) == sizes


def test_reading_strings_leaks_nothing():
    texts = ["good", "très bon" * 200, None, "\ud83d"] * 500
    tenor.score(texts, "fast", 1)
    counts, blocks = [sys.getrefcount(text) for text in texts[:2]], sys.getallocatedblocks()
    for _ in range(5):
        tenor.score(texts, "fast", 1)
    assert [sys.getrefcount(text) for text in texts[:2]] == counts
    assert sys.getallocatedblocks() < blocks + 500
