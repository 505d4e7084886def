import json
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import tenor
from tenor.model.bundled import ENGLISH
from tenor.model.persistence import _checksum, read_model
from tenor.model.schema import FORMAT_VERSION, array_types
from tenor.text.cues import PASSED
from tests.test_api import TEXTS
from tests.test_released import TEXTS as PINNED_TEXTS
from tests.test_released import assert_recorded_answers


def rewrite(path, change):
    with safetensors.safe_open(ENGLISH, "numpy") as file:
        header, tensors = json.loads(file.metadata()["tenor"]), safetensors.numpy.load_file(ENGLISH)
    change(header, tensors)
    safetensors.numpy.save_file(tensors, path, {"tenor": json.dumps(header)})
    return path


def test_save_and_load(tmp_path, monkeypatch):
    monkeypatch.setattr("tenor.model.persistence.__version__", read_model(ENGLISH)[1]["written_by"])
    tenor.load().save(tmp_path / "copy.tenor")
    assert [path.name for path in tmp_path.iterdir()] == ["copy.tenor"]
    assert (tmp_path / "copy.tenor").read_bytes() == ENGLISH.read_bytes()
    assert tenor.load(str(tmp_path / "copy.tenor")).score(TEXTS).equals(tenor.score(TEXTS))
    assert ENGLISH.stat().st_size < 25_000_000


def test_model_provenance():
    card = tenor.load().card
    assert card["training_rows"]["imdb"] > 20_000
    assert card["licence"] and card["version"]
    assert not {"pang_lee_v2", "courses_professors", "cars_edmunds", "rides_uber"} & set(
        card["training_rows"]
    )


def test_a_newer_format_is_refused_with_both_versions(tmp_path):
    path = rewrite(
        tmp_path / "new.tenor",
        lambda header, tensors: (header.update(format=99), tensors.pop("fast.review_head")),
    )
    with pytest.raises(tenor.ModelFileError, match=f"format 99.*up to {FORMAT_VERSION}"):
        tenor.load(path)


class _Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_pickle_files(tmp_path):
    (tmp_path / "model.tenor").write_bytes(pickle.dumps(_Payload(tmp_path / "ran")))
    with pytest.raises(tenor.ModelFileError, match="not a tenor model"):
        tenor.load(tmp_path / "model.tenor")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:100],
        lambda data: data[:-1],
        lambda data: data[:-5000] + bytes([data[-5000] ^ 1]) + data[-4999:],
        lambda data: data.replace(b"english", b"Spanish"),
        lambda data: safetensors.numpy.save({"weights": np.zeros(3)}),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage):
    (tmp_path / "model.tenor").write_bytes(damage(ENGLISH.read_bytes()))
    with pytest.raises(tenor.ModelFileError, match="damaged"):
        tenor.load(tmp_path / "model.tenor")


def test_arrays_of_another_type_are_refused(tmp_path):
    path = rewrite(
        tmp_path / "m.tenor",
        lambda _, tensors: tensors.update({"fast.table": tensors["fast.table"].view("i4")}),
    )
    with pytest.raises(tenor.ModelFileError, match="arrays of its format"):
        tenor.load(path)


def forge(path, change):
    """Like `rewrite`, under a checksum that matches."""

    def change_and_sign(header, tensors):
        names = list(array_types(header["config"]))
        change(header["config"], tensors)
        tensors.update({name: np.ascontiguousarray(array) for name, array in tensors.items()})
        header["crc32"] = _checksum(header, [tensors[name] for name in names])

    return rewrite(path, change_and_sign)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("scanner.characters", lambda array: array[:500]),
        ("scanner.characters", lambda array: array + 3),
        ("scanner.cues", lambda array: array[:-1]),
        ("scanner.cues", lambda array: array[:0]),
        ("scanner.cues", lambda array: array | PASSED),
        ("fast.table", lambda array: array[:1]),
        ("fast.table", lambda array: array.reshape(2, -1)),
        ("fast.scales", lambda array: array * np.nan),
        ("fast.transitions", lambda array: array[:, :1]),
        ("fast.transitions", lambda array: array * 0),
        ("fast.review_head", lambda array: -array),
        ("careful.vocabulary", lambda array: array[:4]),
        ("careful.vocabulary", lambda array: array[:-8]),
        ("careful.embeddings", lambda array: array[:-1000]),
        ("careful.embeddings", lambda array: array[:, 1:]),
        ("careful.lstm.recurrent_weights", lambda array: array[:1]),
        ("careful.lstm.gate_biases", lambda array: array * np.nan),
        ("careful.clause_head.hidden_weights", lambda array: array * 1000),
        ("careful.transitions", lambda array: array * 0),
        ("careful.stacking_weights", lambda array: array[1:]),
        ("careful.review_head", lambda array: -array),
        ("gate.weights", lambda array: array[1:]),
    ],
)
def test_unsafe_arrays_are_refused_despite_a_right_checksum(tmp_path, name, change):
    path = forge(tmp_path / "model.tenor", lambda _, tensors: tensors.update({name: change(tensors[name])}))
    with pytest.raises(tenor.ModelFileError, match=r"malformed|shape|range"):
        tenor.load(path)


def with_setting(folder, section, name, value):
    return forge(folder / "model.tenor", lambda config, _: config[section].update({name: value}))


@pytest.mark.parametrize(
    ("section", "name", "value"),
    [
        ("scanner", "negation_scope", 63),
        ("scanner", "max_cue_tokens", 10**6),
        ("scanner", "negation_scope", "6"),
        ("fast", "neutral_odds_scale", 0.0),
        ("fast", "min_language_log_odds", None),
        ("careful", "lstm_units", 128),
        ("careful", "passage_clauses", 0),
        ("careful", "architecture", "transformer"),
        ("gate", "positive_threshold", float("inf")),
    ],
)
def test_unsafe_settings_are_refused_despite_a_right_checksum(tmp_path, section, name, value):
    with pytest.raises(tenor.ModelFileError, match=r"malformed|shape|range|architecture"):
        tenor.load(with_setting(tmp_path, section, name, value))


@pytest.mark.parametrize(
    ("section", "name", "value"),
    [
        ("scanner", "negation_scope", 5),
        ("fast", "neutral_odds_scale", 1.0),
        ("fast", "unknown_word_log_odds", -2.8),
        ("fast", "language_log_odds_scale", 0.055),
        ("fast", "misspelling_bonus", 2.0),
        ("fast", "min_language_log_odds", -2.0),
        ("careful", "passage_tokens", 41),
        ("careful", "passage_clauses", 15),
        ("gate", "positive_threshold", 0.9),
        ("gate", "negative_threshold", 0.9),
        ("gate", "sentence_threshold", 0.8),
    ],
)
def test_each_setting_is_obeyed_and_the_recorded_answers_would_show_a_change(tmp_path, section, name, value):
    with pytest.raises(AssertionError):
        assert_recorded_answers(
            tenor.load(with_setting(tmp_path, section, name, value)), PINNED_TEXTS, "english_2"
        )


def test_the_checksum_covers_the_settings(tmp_path):
    path = rewrite(
        tmp_path / "model.tenor", lambda header, _: header["config"]["careful"].update(passage_tokens=44)
    )
    with pytest.raises(tenor.ModelFileError, match="checksum"):
        tenor.load(path)


def test_a_model_is_pickled_as_its_file(tmp_path):
    tenor.load().save(tmp_path / "model.tenor")
    content = pickle.dumps(tenor.load())
    assert (tmp_path / "model.tenor").read_bytes() in content
    names = [value for _, value, _ in pickletools.genops(content) if isinstance(value, str)]
    assert names == ["tenor.model", "unpickle_model"]


def test_a_model_shows_only_its_public_methods():
    names = {name for name in dir(tenor.load()) if not name.startswith("_")}
    assert names == {"analyze", "card", "phrases", "save", "score", "score_opinions", "score_sentences"}


def test_missing_paths(tmp_path):
    with pytest.raises(tenor.ModelFileError, match="no model file"):
        tenor.load(tmp_path)
    with pytest.raises(tenor.ModelFileError, match="Cannot write"):
        tenor.load().save(tmp_path / "absent" / "model.tenor")
