"""Opinions, as users ask for them. The reviews are model-written."""

import pickle
import re
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tenor
from tenor.model.result_tables import reviews_of
from tests.conftest import EXAMPLE, OURS, ROOT, parse_csv
from tests.strategies import PIECES

SHOP = [row[-1] for row in parse_csv((ROOT / "examples" / "shop.csv").read_text("utf-8"))[1:]]
HOTEL = "Wonderful hotel 😀, we loved it. The shower was broken. Highly recommended!"
GERMAN = "Das Zimmer war leider sehr schmutzig und laut"
_WORDS = (
    "the food staff it was is not very great rude broken and but 10mins mp3 $5 50% café they never arrived"
)
opinionated = st.lists(
    st.sampled_from([f"{word} " for word in _WORDS.split()]) | st.sampled_from(PIECES), max_size=60
).map(lambda pieces: "This is what I think of the place: " + "".join(pieces))


def triplets(text):
    return [(opinion.target, opinion.text, opinion.sentiment) for opinion in tenor.analyze(text).opinions]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The food was great but the service was slow",
            [("food", "great", "positive"), ("service", "slow", "negative")],
        ),
        (
            "The staff were rude but the room was lovely",
            [("staff", "rude", "negative"), ("room", "lovely", "positive")],
        ),
        ("Great food and service.", [("food", "Great", "positive"), ("service", "Great", "positive")]),
        ("The bed was hard and dirty.", [("bed", "hard", "negative"), ("bed", "dirty", "negative")]),
        ("The seat was not comfortable.", [("seat", "not comfortable", "negative")]),
        ("It never arrived.", [(None, "never arrived", "negative")]),
        ("They denied my claim.", [("claim", "denied", "negative")]),
        ("I was charged twice.", [(None, "charged twice", "negative")]),
        ("We stayed for two nights in May.", []),
    ],
)
def test_what_each_opinion_is_about(text, expected):
    assert triplets(text) == expected


def test_the_table_and_the_objects_agree():
    texts = [*SHOP[:100], HOTEL, None, "", GERMAN, "We came in May."]
    rows = iter(tenor.score_opinions(texts).to_pylist())
    for number, text in enumerate(texts, 1):
        for opinion in tenor.analyze(text).opinions or [None]:
            row = list(next(rows).values())
            assert row[:10] == [number, *(asdict(opinion).values() if opinion else [None] * 9)]
    assert next(rows, None) is None
    assert tenor.score_opinions([]).column_names == [
        "review_row", "target", "target_start", "target_end", "opinion", "opinion_start", "opinion_end",
        "opinion_sentiment", "opinion_score", "opinion_reversed", *OURS,
    ]  # fmt: skip


@pytest.mark.parametrize("mode", ["fast", "auto", "careful"])
def test_opinions_never_change_a_review_s_answer(mode):
    assert reviews_of(tenor.score_opinions(SHOP, mode=mode)).equals(tenor.score(SHOP, mode))


def test_a_reversed_opinion_opposes_its_review():
    review = tenor.analyze(HOTEL)
    assert [(own.target, own.text) for own in review.opinions if own.reversed] == [("shower", "broken")]
    for row in tenor.score_opinions(SHOP).drop_columns("sentiment_note").drop_null().to_pylist():
        assert (row["opinion_score"] > 0) == (row["opinion_sentiment"] == "positive")
        assert row["opinion_reversed"] == (row["opinion_score"] * row["sentiment_score"] < 0)


@pytest.mark.parametrize(
    ("target", "phrase"),
    [("shower", "dirty"), ("wifi", "very slow"), ("receptionist", "rude"), ("bed", "too hard")],
)
def test_a_blunt_complaint_is_found_amid_praise(target, phrase):
    text = f"Wonderful hotel, we loved it. The {target} was {phrase}. Highly recommended!"
    assert (target, phrase, "negative") in triplets(text)


def test_a_second_stage_decides_what_is_reversed():
    text = "The food was great but the service was slow"
    for answer, phrase in (("positive", "slow"), ("negative", "great")):
        second = tenor.SecondStage(lambda texts, answer=answer: [answer] * len(texts), cache=False)
        rows = tenor.score_opinions([text], second=second).to_pylist()
        assert [row["opinion"] for row in rows if row["opinion_reversed"]] == [phrase]


@given(opinionated)
def test_spans_are_whole_words_of_the_text(text):
    for row in tenor.score_opinions([text]).to_pylist():
        for name in ("target", "opinion"):
            words, start, end = (row[name + ending] for ending in ("", "_start", "_end"))
            if words is not None:
                assert words == text[start:end] == words.strip()
                assert not any(re.fullmatch("[a-zA-Z0-9]{2}", text[at - 1 : at + 1]) for at in (start, end))
        assert (row["target"] or "").lower() not in ("i", "it", "they", "this", "what")


def test_neither_threads_nor_neighbours_matter():
    together = tenor.score_opinions(SHOP * 20, threads=2)
    assert together.equals(tenor.score_opinions(SHOP * 20, threads=1))
    alone = [
        row for text in SHOP[:50] for row in tenor.score_opinions(text).drop_columns("review_row").to_pylist()
    ]
    assert together.drop_columns("review_row").to_pylist()[: len(alone)] == alone


@pytest.mark.parametrize("separator", [". ", ", "])
def test_a_text_of_any_length_is_read_to_its_end(separator):
    text = separator.join(["The café was lovely"] * 20_000 + ["the bathroom was spotless"])
    opinions = tenor.analyze(text).opinions
    assert len(opinions) > 19_000
    assert (opinions[-1].target, opinions[-1].text, opinions[-1].end) == ("bathroom", "spotless", len(text))


def test_a_text_may_hold_more_opinions_than_were_expected():
    assert [opinion.text for opinion in tenor.analyze("Great. " * 3000).opinions] == ["Great"] * 3000


def test_texts_that_get_no_answer_have_no_opinions():
    table = tenor.score_opinions([None, GERMAN, "Awful bed. " * 1_000_000])
    assert table["opinion"].to_pylist() == [None] * 3
    assert table["sentiment_note"].to_pylist() == ["empty", "unknown_language", "too_long"]


@pytest.mark.filterwarnings("ignore::tenor.TrainingWarning")
def test_every_model_gets_the_same_opinions_where_the_bundled_one_knows_the_language(ten_thousand):
    opinions = slice(0, 9)
    expected = tenor.score_opinions([*SHOP[:50], GERMAN])
    german = tenor.train(
        [f"{start} {number}" for start in (GERMAN, "Das Zimmer war sehr sauber") for number in range(30)],
        ["negative"] * 30 + ["positive"] * 30,
        from_scratch=True,
    )
    assert german.analyze(GERMAN).sentiment == "negative"
    older = [tenor.load(path) for path in sorted((ROOT / "tests" / "fixtures").glob("format_*.tenor"))]
    assert len(older) >= 2
    for model in (german, tenor.load(ten_thousand[1]), *older):
        assert model.score_opinions([*SHOP[:50], GERMAN]).columns[opinions] == expected.columns[opinions]


def test_a_review_works_its_opinions_out_once_and_is_otherwise_unchanged():
    review = tenor.analyze(HOTEL)
    fields = asdict(review)
    assert pickle.loads(pickle.dumps(review)).opinions == review.opinions
    assert review.opinions is review.opinions
    assert asdict(review) == fields
    assert review == tenor.analyze(HOTEL)


def test_the_command_writes_a_row_an_opinion(cli, score):
    run = score('id,review\n7,"Lovely room, =rude staff."\n8,\n', "--opinions")
    assert run.table[0][:3] == ["id", "review_row", "target"]
    assert list(zip(run.column("id"), run.column("target"), strict=True)) == [
        ("7", "room"),
        ("7", "staff"),
        ("8", ""),
    ]
    assert "Scored 2 rows" in run.err
    assert "--sentences or --opinions" in cli("score", EXAMPLE, "--opinions", "--sentences").error


@given(opinionated)
def test_explain_s_marks_add_nothing_else_to_a_sentence(text):
    from tenor.cli.explain import _marked, _marks
    from tenor.cli.terminal import printable

    review = tenor.analyze(re.sub(r"[][{}]", "", text))
    marks = _marks(review.opinions)
    for sentence in review.sentences:
        shown = "".join(piece for piece, _ in _marked(sentence, marks))
        assert re.sub(r"[][{}]", "", shown) == printable(sentence.text)
    assert marks == []
