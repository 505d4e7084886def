"""Runs each target with bounds checks on, and under caps on memory and on each case's time."""

import argparse
import faulthandler
import os
import random
import resource
import tempfile
from pathlib import Path

_MAX_BYTES, _CASE_SECONDS, _COMPILE_SECONDS = 4 << 30, 20, 300


def fuzz(folder, scale, seed, chosen):
    import numpy as np

    from tenor.tables.csv.kernels import sound_rows
    from tests.fuzz import models, tables, texts

    try:  # were the checks off, all would pass
        sound_rows(np.zeros(256, np.uint8)[128:130], 2, 0)
    except IndexError:
        pass
    else:
        raise SystemExit("Bounds checks are off.")

    targets = {
        texts.junk: 20_000,
        texts.repeats: 150,
        models.damaged_bytes: 1500,
        models.forged: 400,
        tables.damaged: 500,
        tables.exports: 300,
        tables.shapes: 1500,
    }
    for target, cases in targets.items():
        if chosen and target.__name__ not in chosen:
            continue
        accepted = 0
        for case in range(cases := round(cases * scale)):
            # A hang inside a kernel never returns to Python, so a signal would not do.
            faulthandler.dump_traceback_later(_CASE_SECONDS, exit=True)
            try:
                accepted += target(random.Random(f"{seed} {case}"), folder)
            except BaseException as error:
                error.add_note(f"In case {case} of {target.__name__}, with seed {seed}")
                raise
        print(f"{target.__name__}: {cases:,} cases, {accepted:,} accepted", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="the default is all")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the number of cases")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each would reserve memory, which the cap counts
    resource.setrlimit(resource.RLIMIT_DATA, (_MAX_BYTES, _MAX_BYTES))
    faulthandler.enable()
    faulthandler.dump_traceback_later(_COMPILE_SECONDS, exit=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NUMBA_BOUNDSCHECK"] = "1"
        from tests.fuzz.tables import run_every_command

        run_every_command(Path(scratch))
        fuzz(Path(scratch), arguments.scale, arguments.seed, arguments.targets)
