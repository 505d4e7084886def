"""Adapting a model to a user's labelled reviews."""

from tenor.cascade.engine import Cascade
from tenor.training.adapting_careful import adapt_careful
from tenor.training.adapting_fast import adapt_fast
from tenor.training.material import Rows, material_of


def adapt(base: Cascade, rows: Rows, seed: int, threads: int) -> Cascade:
    material = material_of(rows, base.alphabet)
    careful = base.careful and adapt_careful(base.careful, material.sample, seed)
    return Cascade(base.alphabet, adapt_fast(base.fast, material, seed, threads), careful)
