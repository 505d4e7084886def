"""What is compiled and when, and the cache of compiled code."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import tenor
from tenor._jit import cache
from tenor._jit.decorators import kernel
from tenor._jit.references import by_reference
from tenor.cascade.gate import Gate
from tenor.text.scanner import new_scan
from tests.conftest import EXAMPLE, ROOT, TENOR


def run(folder, *words, program=TENOR, **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)} | environment
    return subprocess.run([*program, *map(str, words)], env=environment, capture_output=True, text=True)


def compiled(folder):
    return {path.name.rpartition("-")[0] for path in folder.rglob("*.nbc")}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """A cache that began empty, and the run in mode `fast` that filled it."""
    folder = tmp_path_factory.mktemp("cache")
    return folder, run(folder, "score", EXAMPLE, "--mode", "fast")


def test_only_the_first_run_says_that_it_compiles(first_run):
    folder, first = first_run
    second = run(folder, "score", EXAMPLE, "--mode", "fast")
    assert (first.returncode, first.stderr.count("Compiling"), second.stderr.count("Compiling")) == (0, 1, 0)
    assert second.stdout == first.stdout


def test_mode_fast_does_not_compile_the_network(first_run):
    names = compiled(first_run[0])
    assert "fast_forward" in names
    assert not names & {"careful_forward", "encode_clauses", "_project_common_words"}


def test_a_damaged_cache_heals(first_run, tmp_path):
    folder, first = shutil.copytree(first_run[0], tmp_path / "cache"), first_run[1]
    damages = [lambda data: b"", lambda data: data[:-9], lambda data: data[:500] + bytes(64) + data[564:]]
    for index, path in enumerate(sorted(folder.rglob("*.nbc"))):
        path.write_bytes(damages[index % 3](path.read_bytes()))
    healing, healed = (run(folder, "score", EXAMPLE, "--mode", "fast") for _ in range(2))
    assert ("Compiling" in healing.stderr, "Compiling" in healed.stderr) == (True, False)
    assert healing.stdout == healed.stdout == first.stdout


def test_a_function_is_compiled_here_if_its_worker_fails(first_run, tmp_path):
    folder = shutil.copytree(first_run[0], tmp_path / "cache")
    for name in ("score_texts", "fast_forward"):
        next(folder.rglob(f"{name}-*")).unlink()
    script = (
        f"import sys, tenor; sys.executable = {shutil.which('false')!r}; print(tenor.score('Good', 'fast'))"
    )
    assert run(folder, program=[sys.executable, "-c", script]).stdout.strip() == str(
        tenor.score("Good", "fast")
    )


def test_after_the_compile_command_no_job_compiles(first_run, tmp_path):
    folder = shutil.copytree(first_run[0], tmp_path / "cache")
    assert run(folder, "compile").returncode == 0
    shop = ROOT / "examples" / "shop.csv"
    for words in (
        ["score", shop, "--mode", "careful", "-o", tmp_path / "out.parquet"],
        ["report", shop, "-o", tmp_path / "out.html"],
        ["explain", "Not bad at all"],
    ):
        finished = run(folder, *words)
        assert finished.returncode == 0 and "Compiling" not in finished.stderr, words


def test_a_cache_that_cannot_be_written_is_still_read(first_run, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(first_run[0]))
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert not cache.is_writable()
    assert cache.load(next(first_run[0].rglob("*.nbc")).name)


def test_an_edit_reaches_only_the_code_that_imports_the_file(tmp_path):
    package = shutil.copytree(
        ROOT / "src" / "tenor", tmp_path / "tenor", ignore=shutil.ignore_patterns("__pycache__")
    )
    script = """import pathlib, tenor.cascade.kernel as kernel, tenor.text.scanner as scanner
from tenor._jit.cache import source_digest
print(*(source_digest(pathlib.Path(module.__file__)).hex() for module in (scanner, kernel)))"""

    def digests():
        return np.array(
            run(tmp_path, program=[sys.executable, "-c", script], PYTHONPATH=str(tmp_path)).stdout.split()
        )

    for name, expected in (
        ("cli/score.py", [False, False]),
        ("stages/careful/bilstm.py", [False, True]),
        ("text/kinds.py", [True, True]),  # imported as a module, and not by name
        ("_jit/compiler.py", [True, True]),
    ):
        before = digests()
        with (package / name).open("a") as file:
            file.write("# edited\n")
        assert (digests() != before).tolist() == expected, name


def test_without_the_jit_the_error_names_the_variable(tmp_path):
    finished = run(tmp_path, "score", EXAMPLE, NUMBA_DISABLE_JIT="1")
    assert finished.returncode == 1
    assert finished.stderr.startswith("Error: ") and "Unset NUMBA_DISABLE_JIT" in finished.stderr


@kernel
def _use_references(gate, scan):
    scan.tokens.starts[1] = len(scan.clauses.links)
    return gate.weights[1, 2] * gate.negative_threshold + gate.sentence_threshold


def test_references_read_and_write_the_tuple_s_own_arrays():
    gate, scan = Gate(np.arange(6.0).reshape(2, 3), True, 0.5, -7), new_scan(20)
    assert _use_references(by_reference(gate), by_reference(scan)) == -4.5
    assert scan.tokens.starts[1] == 11
    with pytest.raises(ValueError, match="contiguous"):
        by_reference(gate._replace(weights=gate.weights.T))
