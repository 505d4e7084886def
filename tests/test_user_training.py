"""`tenor train`, `evaluate` and `info`, and their Python twins."""

import json
import pickle
import random

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import tenor
from tenor.estimators import TenorClassifier
from tenor.model.model import cascade_of
from tenor.text.build import english_scanner
from tenor.training import shards
from tenor.training.folds import deal_folds, group_copies
from tests.conftest import OURS, parse_csv, to_csv

# Model-written. In this trade, words that say nothing to the bundled model carry the opinion.
JARGON = {5: ["tapered", "oblong", "beige"], 1: ["fluted", "angular", "mauve"], 3: ["square"]}
THINGS = ["reed", "valve", "pad", "spring", "joint", "bell", "bore", "key", "cork", "case", "screw", "ring"]
GERMAN = {5: ["wunderbar", "herrlich", "sauber"], 1: ["furchtbar", "kaputt", "schmutzig"]}


def reviews(count, seed=0, stars=(5, 1), words=JARGON, frame="The {} and the {} are {}, as is the {}."):
    draw = random.Random(seed)
    labels = [stars[row % len(stars)] for row in range(count)]
    things = (draw.sample(THINGS, 3) for _ in labels)
    return [
        frame.format(a, b, draw.choice(words[own]), c) for own, (a, b, c) in zip(labels, things, strict=True)
    ], labels


def accuracy(model, texts, labels, mode="auto"):
    return np.mean((model.score(texts, mode)["sentiment_score"].to_numpy() > 0) == (np.array(labels) == 5))


pytestmark = pytest.mark.filterwarnings("ignore::tenor.TrainingWarning")


@pytest.fixture(scope="module")
def adapted():
    return tenor.train(*reviews(300))


@pytest.fixture
def file(tmp_path):
    def write(texts, labels, header=("Review", "Stars"), **dialect):
        path = tmp_path / "reviews.csv"
        path.write_text(to_csv([header, *zip(texts, labels, strict=True)], **dialect), "utf-8")
        return path

    return write


@pytest.mark.parametrize("mode", ["fast", "auto", "careful"])
def test_adapting_teaches_both_stages(adapted, mode):
    assert accuracy(tenor.load(), *reviews(200, 1), mode) < 0.8
    assert accuracy(adapted, *reviews(200, 1), mode) > 0.95


def test_what_it_knew_survives(adapted):
    review = adapted.analyze(
        "Wonderful hotel, we loved it. The shower was broken. We stayed in May. Highly recommended!"
    )
    assert [sentence.sentiment for sentence in review.sentences] == [
        "positive",
        "negative",
        "neutral",
        "positive",
    ]
    assert adapted.analyze("Das Zimmer war leider sehr schmutzig und laut").note == "unknown_language"


def test_the_card_says_what_happened(adapted):
    card = adapted.card
    assert (card["method"], card["base"]["name"], card["training_rows"]) == (
        "adapted",
        "english",
        {"reviews": 300},
    )
    assert card["labels"] == {
        "positive": {"rows": 150, "values": ["5"]},
        "negative": {"rows": 150, "values": ["1"]},
    }
    assert card["figures"]["verdict"] == "better"
    assert card["figures"]["held_out_rows"] == 300 - card["repeated_rows"]


@pytest.mark.parametrize("from_scratch", [False, True])
def test_repeatable_training(tmp_path, from_scratch):
    for name, seed, threads in (("a", 0, 1), ("b", 0, 2), ("c", 1, 1)):
        tenor.train(*reviews(100), from_scratch=from_scratch, seed=seed, threads=threads).save(
            tmp_path / name
        )
    first, again, other = ((tmp_path / name).read_bytes() for name in "abc")
    assert first == again != other


def test_save_and_load_and_no_review_text(adapted, tmp_path):
    adapted.save(tmp_path / "mine.tenor")
    texts = reviews(50, 1)[0]
    for copy in (tenor.load(tmp_path / "mine.tenor"), pickle.loads(pickle.dumps(adapted))):
        assert copy.score_sentences(texts).equals(adapted.score_sentences(texts))
    assert tenor.train(*reviews(40), base=tmp_path / "mine.tenor").card["base"]["name"] == "reviews"
    assert not [word for word in JARGON[5] if word.encode() in (tmp_path / "mine.tenor").read_bytes()]


def test_another_language_is_trained_from_scratch():
    def german(count, seed):
        return reviews(
            count, seed, words=GERMAN, frame="Unser {} und auch euer {} waren wirklich {}, ebenso jenes {}."
        )

    model = tenor.train(*german(200, 0))
    assert (model.card["method"], model.card["new_language"]) == ("from scratch", True)
    assert accuracy(model, *german(100, 1)) == 1
    assert {model.analyze(german(1, 2)[0][0], mode).stage for mode in ("fast", "auto", "careful")} == {"fast"}
    assert tenor.train(*german(200, 3), base=model, seed=1).card["method"] == "adapted"


@pytest.mark.parametrize("from_scratch", [False, True])
def test_middle_ratings_teach_the_middle_ground(from_scratch):
    model = tenor.train(*reviews(900, stars=(5, 1, 3)), from_scratch=from_scratch)
    answers = model.score(reviews(60, 1, stars=(3,))[0])["sentiment"].to_pylist()
    assert np.isin(answers, ["mixed", "neutral"]).mean() > 0.8
    assert accuracy(model, *reviews(100, 1)) > 0.95


def test_imbalanced_classes():
    texts, labels = reviews(1000, stars=(5,) * 9 + (1,))
    # A third of the happy reviews read like unhappy ones, so only weights make those words negative.
    texts[::3] = reviews(334, 1, stars=(1,))[0]
    recalls = [
        tenor.train(texts, labels, from_scratch=True, balance=balance).card["figures"]["after"]["classes"][
            "negative"
        ]["recall"]["value"]
        for balance in (True, False)
    ]
    assert recalls[0] > 0.5 > recalls[1]


def test_a_large_training_file_is_learned_in_parts(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_CHARACTERS", 5000)
    for from_scratch in (False, True):
        assert accuracy(tenor.train(*reviews(600), from_scratch=from_scratch), *reviews(100, 1)) > 0.95


def test_copies_stay_on_one_side():
    texts, labels = reviews(60)
    groups = group_copies([*texts, *(text.upper().replace(",", " ;") for text in texts)], english_scanner())
    folds = deal_folds(np.array(2 * labels), groups, 5, 0)
    assert folds[:60].tolist() == folds[60:].tolist()
    assert np.ptp(np.bincount(folds[:60])) <= 2


def test_model_learned_nothing(cli, file, tmp_path):
    """Copies of random labels would look learnable, if they leaked."""
    draw = random.Random(1)
    texts = [" ".join(draw.choices(THINGS + JARGON[5], k=9)) for _ in range(150)]
    labels = draw.choices([1, 5], k=150)
    run = cli("train", file(texts * 4, labels * 4), "-o", tmp_path / "m.tenor", "--from-scratch")
    assert "no better than always giving the commonest label" in run.out
    with pytest.warns(tenor.TrainingWarning, match="no better"):
        tenor.train(texts, labels)


def test_no_better_than_before(cli, file, tmp_path):
    words = {5: ["excellent", "wonderful"], 1: ["terrible", "awful"]}
    assert (
        "no better than the one before"
        in cli("train", file(*reviews(60, words=words)), "-o", tmp_path / "m.tenor").out
    )


def test_one_class(cli, file, tmp_path):
    run = cli("train", file(*reviews(30, stars=(5,))), "-o", tmp_path / "m.tenor")
    assert "30 positive, 0 negative" in run.error
    assert not (tmp_path / "m.tenor").exists()
    with pytest.raises(tenor.TenorError, match="3 texts but 2 labels"):
        tenor.train(["a", "b", "c"], [1, 5])


def test_bad_labels_and_the_command_equals_the_library(cli, file, tmp_path):
    texts, labels = reviews(200)
    texts, labels = [*texts, "Fine", "Fine", "..."], [*labels, "", "a private remark", 5]
    run = cli("train", file(texts, labels, delimiter=";"), "-o", tmp_path / "m.tenor")
    for line in (
        "labels in 'Stars'",
        "101  from 5",
        "no label (1)",
        "'a private remark' (1)",
        "201, 202",
        "1 row with no text",
    ):
        assert line in run.err
    assert "recall, negative" in run.out
    with pytest.warns(tenor.TrainingWarning, match="left out"):
        tenor.train(texts, labels, name="reviews.csv").save(tmp_path / "twin.tenor")
    assert (tmp_path / "twin.tenor").read_bytes() == (tmp_path / "m.tenor").read_bytes()
    assert b"private" not in (tmp_path / "m.tenor").read_bytes()


@pytest.mark.parametrize(
    ("header", "words", "message"),
    [
        (("review", "x"), [], "The file has 'review', 'x'. Choose with --label"),
        (("review", "stars"), ["--label", "y"], "Choose one with --label"),
        (("review", "stars"), ["--scale", "five"], "as in 1..5"),
        (("review", "stars"), ["--map", "5"], "as in 2=positive"),
        (("review", "stars"), ["-o", "absent/m.tenor"], "Cannot write"),
        (("review", "stars"), ["-o", "reviews.csv"], "both the input and the output"),
    ],
)
def test_mistakes_name_their_cure(cli, file, tmp_path, monkeypatch, header, words, message):
    monkeypatch.chdir(tmp_path)
    assert message in cli("train", file(*reviews(20), header), "-o", "m.tenor", *words).error


def test_our_own_answers_are_not_taken_for_labels(cli, file, tmp_path):
    cli("score", file(*reviews(20)), "-o", tmp_path / "scored.csv")
    assert "labels in 'Stars'" in cli("evaluate", tmp_path / "scored.csv").err


def test_evaluate(cli, file):
    texts = ["Excellent, I love it.", "Awful, I hate it.", "Perfect\x1b[2J, superb!", ""]
    path = file(texts, ["pos", "neg", "neg", "pos"], ("text", "label"))
    figures = json.loads(cli("evaluate", path, "--json").out)
    assert (figures["accuracy"]["value"], figures["unanswered"]) == (0.5, 1)
    assert [(own["row"], own["text"]) for own in figures["mistakes"]] == [(3, texts[2])]
    shown = cli("evaluate", path).out
    assert "50.0% (15.0 to 85.0)" in shown
    assert "Perfect\\u001b[2J" in shown


def test_folds_write_each_row_s_answer(cli, file, tmp_path):
    texts, labels = reviews(120)
    labels[7] = ""
    run = cli(
        "evaluate", file(texts, labels), "--folds", 3, "--from-scratch", "--json", "-o", tmp_path / "out.csv"
    )
    header, *rows = parse_csv((tmp_path / "out.csv").read_text("utf-8"))
    assert header == ["Review", "Stars", *OURS]
    assert [row[0] for row in rows] == texts
    assert [row[2] for row in rows] == ["positive", "negative"] * 60
    assert json.loads(run.out)["accuracy"]["value"] == 1


def test_info(cli, adapted, tmp_path):
    adapted.save(tmp_path / "m.tenor")
    facts = json.loads(cli("info", tmp_path / "m.tenor", "--json").out)
    assert (facts["format"], facts["stages"], facts["card"]) == (3, ["fast", "careful"], adapted.card)
    assert "verdict: better" in cli("info", tmp_path / "m.tenor").out
    assert "imdb: " in cli("info").out
    tenor.Model(
        cascade_of(adapted), {"name\x1b": [{"value": 1}], "x": {"value": "a", "low": 0, "high": None}}
    ).save(tmp_path / "m.tenor")
    assert "name\\u001b" in cli("info", tmp_path / "m.tenor").out


def test_the_estimator():
    texts, labels = reviews(120)
    names = np.where(np.array(labels) == 5, "good", "zzz")
    estimator = TenorClassifier(from_scratch=True, mapping={"zzz": "negative"})
    assert cross_val_score(make_pipeline(estimator), texts, names, cv=2, scoring="roc_auc").min() == 1
    fitted = clone(estimator).fit(texts, names)
    assert fitted.predict(texts).tolist() == names.tolist()
    assert (
        fitted.classes_[fitted.predict_proba([*texts, ""]).argmax(axis=1)].tolist()
        == fitted.predict([*texts, ""]).tolist()
    )
    three = TenorClassifier(from_scratch=True).fit(*reviews(600, stars=(5, 1, 3)))
    assert three.score(*reviews(90, 1, stars=(5, 1, 3))) > 0.9
    assert not hasattr(three, "predict_proba")
