import json
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import tenor
from tenor.model.model import BUNDLED, cascade_of
from tenor.model.persistence import FORMAT_VERSION, read_model, write_model
from tenor.text.cues import PASSED
from tests.test_api import TEXTS


def rewrite(path, change):
    with safetensors.safe_open(BUNDLED, "numpy") as file:
        header, tensors = json.loads(file.metadata()["tenor"]), safetensors.numpy.load_file(BUNDLED)
    change(header, tensors)
    safetensors.numpy.save_file(tensors, path, {"tenor": json.dumps(header)})
    return path


def test_save_and_load(tmp_path, monkeypatch):
    monkeypatch.setattr("tenor.model.persistence.__version__", read_model(BUNDLED)[1]["written_by"])
    tenor.load().save(tmp_path / "copy.tenor")
    assert [path.name for path in tmp_path.iterdir()] == ["copy.tenor"]
    assert (tmp_path / "copy.tenor").read_bytes() == BUNDLED.read_bytes()
    assert tenor.load(str(tmp_path / "copy.tenor")).score(TEXTS).equals(tenor.score(TEXTS))
    assert BUNDLED.stat().st_size < 25_000_000


def test_model_provenance():
    card = tenor.load().card
    assert card["training_rows"]["imdb"] > 20_000
    assert card["licence"] and card["version"]
    assert not {"pang_lee_v2", "courses_professors", "cars_edmunds", "rides_uber"} & set(
        card["training_rows"]
    )


def test_a_newer_format_is_refused_with_both_versions(tmp_path):
    path = rewrite(
        tmp_path / "new.tenor", lambda header, tensors: (header.update(format=99), tensors.pop("fast.head"))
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
    (tmp_path / "model.tenor").write_bytes(damage(BUNDLED.read_bytes()))
    with pytest.raises(tenor.ModelFileError, match="damaged"):
        tenor.load(tmp_path / "model.tenor")


def test_arrays_of_another_type_are_refused(tmp_path):
    path = rewrite(
        tmp_path / "m.tenor",
        lambda _, tensors: tensors.update({"fast.table": tensors["fast.table"].view("i4")}),
    )
    with pytest.raises(tenor.ModelFileError, match="arrays of its format"):
        tenor.load(path)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("alphabet.characters", lambda array: array[:500]),
        ("alphabet.characters", lambda array: array + 3),
        ("alphabet.cues", lambda array: array[:-1]),
        ("alphabet.cues", lambda array: array[:0]),
        ("alphabet.cues", lambda array: array | PASSED),
        ("fast.table", lambda array: array[:1]),
        ("fast.table", lambda array: array.reshape(2, -1)),
        ("fast.steps", lambda array: array * np.nan),
        ("fast.transitions", lambda array: array[:, :1].copy()),
        ("fast.transitions", lambda array: array * 0),
        ("fast.head", lambda array: -array),
        ("fast.reticence", lambda array: array[:0]),
        ("network.words", lambda array: array[:4]),
        ("network.words", lambda array: array[:-8]),
        ("network.embeddings", lambda array: array[:-1000]),
        ("network.embeddings", lambda array: array[:, 1:]),
        ("network.recurrent", lambda array: array[:1]),
        ("network.hidden", lambda array: array * 1000),
        ("network.gate_biases", lambda array: array * np.nan),
        ("careful.transitions", lambda array: array * 0),
        ("careful.mix", lambda array: array[1:]),
        ("careful.head", lambda array: -array),
        ("careful.thresholds", lambda array: array * np.inf),
    ],
)
def test_unsafe_arrays_are_refused_despite_a_right_checksum(tmp_path, name, change):
    cascade, (kind, name) = cascade_of(tenor.load()), name.split(".")
    parts = dict(
        zip(
            ("alphabet", "fast", "network", "careful"),
            (cascade.scanner, cascade.fast, *cascade.careful),
            strict=True,
        )
    )
    parts[kind] = parts[kind]._replace(**{name: change(getattr(parts[kind], name))})
    scanner, fast, *careful = parts.values()
    write_model(tmp_path / "model.tenor", SimpleNamespace(scanner=scanner, fast=fast, careful=careful), {})
    with pytest.raises(tenor.ModelFileError, match=r"malformed|shape|range"):
        tenor.load(tmp_path / "model.tenor")


def test_missing_paths(tmp_path):
    with pytest.raises(tenor.ModelFileError, match="no model file"):
        tenor.load(tmp_path)
    with pytest.raises(tenor.ModelFileError, match="Cannot write"):
        tenor.load().save(tmp_path / "absent" / "model.tenor")
