"""Running a page's examples."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.conftest import ROOT


def run_examples(text, cli):
    """In the working folder. Returns how many there were."""
    shutil.copytree(ROOT / "examples", "examples")
    blocks, names = re.findall(r'```python(?: title="(.*?)")?\n(.*?)```', text, re.DOTALL), {}
    for file, code in blocks:
        if file:
            Path(file).write_text(code, "utf-8")
            subprocess.run([sys.executable, file], check=True)
        else:
            exec(code, names)
    scripts = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    # The papers' corpora are not here, and a server's test starts its own.
    lines = re.findall(r"^(?:tenor (?!reproduce|serve)|curl ).*", scripts, re.MULTILINE)
    for program, *words in (shlex.split(line, comments=True) for line in lines):
        if program == "curl":
            subprocess.run([program, "--fail", *words], check=True)
        else:
            assert cli(*words)[2:] == (None, 0)
    return len(blocks) + len(lines)


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")
