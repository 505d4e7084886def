"""Counting sets of reviews by period or by group."""

import numpy as np

from tenor._utils.arrays import Array


def tally(owners: Array, count: int, members: list[Array], counted: Array) -> Array:
    """(len(members), count): how many of each set of reviews each owner has. An owner of -1 is none."""
    kept = counted & (owners >= 0)
    return np.array([np.bincount(owners[own[kept[own]]], minlength=count) for own in members], int).reshape(
        -1, count
    )
