"""The layout, the docs and the installed package."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer

from tenor.cli.app import app
from tests.conftest import ROOT

# Each may import only those before it.
LAYERS = [
    "version", "errors", "jit", "simd", "blocks", "arrays", "atomic", "parallel", "chain", "text", "stages",
    "cascade", "second", "referral", "results", "model_file", "model", "labels", "evaluation", "training",
    "calibrating", "tables", "score_blocks", "score_file", "labelled_file", "report", "estimators",
    "reproduce", "spark", "server", "cli", "__main__", "__init__",
]  # fmt: skip
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_imports_run_one_way():
    package = ROOT / "src" / "tenor"
    for path in package.rglob("*.py"):
        own = LAYERS.index(path.relative_to(package).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tenor"):
                assert LAYERS.index(node.module.split(".")[1]) <= own, f"{path} imports {node.module}"


def commands(group, prefix):
    for name, command in group.commands.items():
        yield f"{prefix} {name}", command
        yield from commands(command, f"{prefix} {name}") if hasattr(command, "commands") else []


def test_every_option_is_documented():
    page = (ROOT / "docs" / "command-line.md").read_text("utf-8")
    for name, command in commands(typer.main.get_command(app), "tenor"):
        options = [
            option for parameter in command.params for option in parameter.opts if option.startswith("--")
        ]
        assert [word for word in (name, *options) if word not in page] == []


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_docs_run_and_their_links_hold(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {}
    for code in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(code, names)
    scripts = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    for command in re.findall(r"^tenor (?!reproduce)(.*)", scripts, re.MULTILINE):
        assert cli(*shlex.split(command, comments=True)).error is None
    for link in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / link).exists()


@pytest.mark.skipif(os.name != "posix", reason="needs a cap on memory")
def test_the_fuzz_from_a_read_only_install_with_no_cache(tmp_path):
    """Each needs every kernel compiled anew, so they share a run."""
    shutil.copytree(ROOT / "src" / "tenor", tmp_path / "tenor", ignore=shutil.ignore_patterns("__pycache__"))
    # Files in the folders' places stop even root from writing a cache.
    for folder in [path.parent for path in (tmp_path / "tenor").rglob("__init__.py")]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    environment = os.environ | home | {"PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-m", "tests.fuzz"], cwd=tmp_path, env=environment, check=True)
    assert not list(tmp_path.rglob("*.nbi"))
