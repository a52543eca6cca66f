"""The parts that kernels are made of, by subject."""

from builder import Idiom

from . import (
    assembly,
    bounds,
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
    values,
)

SUBJECTS = (
    assembly, bounds, chunks, classic, gaps, indices, lanes, lifetimes, loops, memory, pointers,
    signals, tickets, values,
)  # fmt: skip

IDIOMS = {
    f"{subject.__name__.split('.')[-1]}.{name}": one
    for subject in SUBJECTS
    for name, one in vars(subject).items()
    if isinstance(one, Idiom)
}
