"""What earlier releases wrote must open, and give the answers that it gave. Never regenerate the fixtures."""

import json
import lzma
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import tenor
from tenor import estimators
from tenor.reproduce.topic_cache import fit_cached
from tests.conftest import SHARED, needs_shared
from tests.recorded import estimator_outputs, imdb_texts, summarize_answers
from tests.toy_reviews import toy_reviews

pytestmark = pytest.mark.filterwarnings(
    "ignore::tenor.DriftWarning", "ignore::sklearn.exceptions.InconsistentVersionWarning"
)

FIXTURES = Path(__file__).parent / "fixtures"
MODEL_FILES = ["format_1", "format_2", "format_2_one_stage"]
# 3,000 model-written texts, of up to 98 kB: reviews, runs of short sentences, markup, other languages.
TEXTS = pq.read_table(FIXTURES / "texts.parquet")["text"].to_pylist()
RECORDED = json.loads((FIXTURES / "pickles_0.3.0.json").read_text("utf-8"))
PICKLES = pickle.loads(lzma.decompress((FIXTURES / "pickles_0.3.0.xz").read_bytes()))
# Another platform's `log` may move the last decimal of a score.
LAST_DECIMAL = 1.5e-4


def assert_recorded_answers(model, texts, name):
    recorded = pq.read_table(FIXTURES / f"{name}.parquet")
    for index, mode in enumerate(recorded["mode"].unique().to_pylist()):
        expected = recorded.slice(index * len(texts), len(texts))
        found = summarize_answers(model, texts, mode)
        for column in expected.column_names:
            if expected[column].type == "double":
                np.testing.assert_allclose(found[column], expected[column], rtol=0, atol=LAST_DECIMAL)
            else:
                assert found[column].to_pylist() == expected[column].to_pylist(), (mode, column)


@pytest.mark.parametrize("name", MODEL_FILES)
def test_a_model_file_gives_the_answers_of_its_first_release(name):
    model = tenor.load(FIXTURES / f"{name}.tenor")
    for expected in json.loads((FIXTURES / f"{name}.json").read_text("utf-8")):
        review = model.analyze(expected["text"], expected.get("mode", "auto"))
        assert review.stage == expected.get("stage", review.sentiment and "fast")
        assert [review.sentiment, review.note] == expected["labels"]
        assert [[s.start, s.end, s.sentiment] for s in review.sentences] == expected["sentences"]
        numbers = [review.score, review.confidence, *(s.score for s in review.sentences)]
        assert numbers == pytest.approx(expected["numbers"], abs=LAST_DECIMAL)


@pytest.mark.parametrize("name", MODEL_FILES)
def test_a_model_file_gives_its_recorded_answers_and_again_once_saved(name, tmp_path):
    model = tenor.load(FIXTURES / f"{name}.tenor")
    assert_recorded_answers(model, TEXTS, name)
    model.save(tmp_path / "saved.tenor")
    assert_recorded_answers(saved := tenor.load(tmp_path / "saved.tenor"), TEXTS, name)
    assert saved.card == model.card


def test_the_bundled_model_gives_its_recorded_answers():
    assert_recorded_answers(tenor.load(), TEXTS, "english_2")


@needs_shared
def test_the_bundled_model_gives_its_recorded_answers_on_real_reviews():
    assert_recorded_answers(tenor.load(), imdb_texts(SHARED), "english_2_imdb")


def test_every_estimator_has_a_pickle():
    assert set(estimators.__all__) <= set(PICKLES)


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickle_gives_its_recorded_outputs_and_again_once_pickled(name):
    estimator = pickle.loads(PICKLES[name])
    for copy in (estimator, pickle.loads(pickle.dumps(estimator))):
        found, expected = estimator_outputs(copy, RECORDED["texts"]), RECORDED["outputs"][name]
        assert found.keys() == expected.keys()
        for method, values in expected.items():
            assert np.ravel(found[method]).tolist() == pytest.approx(np.ravel(values).tolist(), abs=1e-9)


def test_a_topic_cache_is_used(tmp_path):
    shutil.copytree(FIXTURES / "topic_cache_1", tmp_path, dirs_exist_ok=True)
    sweeps = []
    topics = fit_cached(estimators.LDATopics(3, sweeps=20), toy_reviews(200)[0], tmp_path, sweeps.append)
    assert sweeps == []
    assert topics.transform(RECORDED["texts"]).tolist() == RECORDED["outputs"]["LDATopics"]["transform"]


@pytest.mark.parametrize("name", ["TenorClassifier", "Model_calibrated"])
def test_a_pickle_opens_in_a_process_that_has_not_imported_tenor(name):
    script = "import pickle, sys; print(type(pickle.load(sys.stdin.buffer)).__name__)"
    printed = subprocess.check_output([sys.executable, "-c", script], input=PICKLES[name])
    assert printed.decode().strip() == name.partition("_")[0]
