"""The parts that kernels are made of, by subject."""

from builder import Idiom

from . import (
    assembly,
    bounds,
    callers,
    chunks,
    classic,
    gaps,
    indices,
    lanes,
    lifetimes,
    loops,
    memory,
    pointers,
    signals,
    tickets,
    tiles,
    values,
    variables,
)

SUBJECTS = (
    assembly, bounds, callers, chunks, classic, gaps, indices, lanes, lifetimes, loops, memory,
    pointers, signals, tickets, tiles, values, variables,
)  # fmt: skip

IDIOMS = {
    f"{subject.__name__.split('.')[-1]}.{name}": one
    for subject in SUBJECTS
    for name, one in vars(subject).items()
    if isinstance(one, Idiom)
}
