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
from tests.docs import run_examples

# Each may import only those before it.
LAYERS = [
    "version", "errors", "_utils", "_jit", "text", "crf", "stages", "cascade", "opinions", "second_stage",
    "model", "evaluation", "training", "risk_control", "tables", "jobs", "report", "estimators", "reproduce",
    "spark", "server", "cli", "__main__", "__init__",
]  # fmt: skip
DOCS = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "CONTRIBUTING.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def test_imports_run_one_way():
    package = ROOT / "src" / "tenor"
    for path in package.rglob("*.py"):
        own = LAYERS.index(path.relative_to(package).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("tenor"):
                assert LAYERS.index(node.module.split(".")[1]) <= own, f"{path} imports {node.module}"


def test_numba_stays_in_one_package():
    package = ROOT / "src" / "tenor"
    sources = {
        path.relative_to(package).as_posix(): path.read_text("utf-8") for path in package.rglob("*.py")
    }
    importers = {
        name for name, text in sources.items() if re.search(r"(?:from|import) (?:numba|llvmlite)", text)
    }
    assert {name.partition("/")[0] for name in importers} == {"_jit"}
    assert {name for name, text in sources.items() if "numba.core" in text} == {"_jit/compiler.py"}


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


# These pages' examples run beside the tests of what they need.
ELSEWHERE = {"server.md", "spark.md", "second-stage.md"}


@pytest.mark.filterwarnings("ignore::tenor.TrainingWarning")
@pytest.mark.parametrize(
    "page", [page for page in DOCS if page.name not in ELSEWHERE], ids=lambda page: page.name
)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    assert run_examples(text, cli) >= text.count("```python")


def test_the_readme_shows_what_explain_prints(cli):
    line, shown = re.search(
        r"\$ tenor (explain .*?)\n(.*?)```", DOCS[0].read_text("utf-8"), re.DOTALL
    ).groups()
    assert cli(*shlex.split(line)).out.split() == shown.split()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_hold():
    for page in DOCS:
        for name, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
            assert (target := page.parent / name if name else page).exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"


def test_the_architecture_page_lists_the_source_in_order():
    table = (ROOT / "docs" / "architecture.md").read_text("utf-8").partition("## The source")[2]
    cells = "".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    assert re.findall(r"`(\w+)(?:\.py|/)`", cells) == LAYERS[:-2]
    folder = ROOT / "src" / "tenor"
    assert {path.relative_to(folder).parts[0].removesuffix(".py") for path in folder.rglob("*.py")} == set(
        LAYERS
    )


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
    assert not list(tmp_path.rglob("*.nbc"))
