"""Ragged rows, kept as flat arrays."""

import numpy as np

from trompe.geometry.arrays import Ints


def starts_of(counts: Ints) -> Ints:
    """Where each of some runs of these lengths begins, when they are laid end to end."""
    return np.asarray(np.cumsum(counts) - counts)


def unroll(counts: Ints) -> tuple[Ints, Ints]:
    """For runs of these lengths laid end to end: each element's run, and its place in that run."""
    runs = np.repeat(np.arange(len(counts)), counts)
    return runs, np.arange(len(runs)) - np.repeat(starts_of(counts), counts)
