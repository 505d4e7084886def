"""`tenor compile`."""

from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from tenor._jit.cache import is_writable
from tenor.cli.terminal import say
from tenor.errors import TenorError
from tenor.jobs.score_batch import Scorer
from tenor.jobs.score_file import Tally, score_file
from tenor.model.model import load
from tenor.model.result_tables import SCHEMAS
from tenor.tables.open_output import OutputTarget
from tenor.tables.stream import ReadOptions


def compile_kernels() -> None:
    """Compile now all that scoring, reports and the server need, as when building a container image."""
    from tenor.text.build import english_scanner  # it would add to every start

    if not is_writable():
        raise TenorError(
            "No folder can keep the compiled code. Set NUMBA_CACHE_DIR to one that can be written."
        )
    model, review = load(), "Kind staff, but the room was cold."
    with TemporaryDirectory() as folder:
        (source := Path(folder) / "in.csv").write_text(f'id,text\n1,"{review}"\n', "utf-8")
        for mode, unit in product(("auto", "fast"), SCHEMAS):
            scorer = Scorer(model, mode, unit, None)  # type: ignore[arg-type]
            score_file(scorer, [source], ReadOptions(), OutputTarget(Path(folder) / "out.csv"), Tally(), 1)
    model.phrases(review)
    english_scanner()
    say("Everything is compiled.")
