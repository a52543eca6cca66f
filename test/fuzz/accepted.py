"""Adds races that NOLINT accepts to a kernel."""

import random
import re
from dataclasses import replace

from builder import SLOTS, Builder
from generator import draw_idiom
from hazards import unless_uniform
from idioms import IDIOMS
from kernel import Kernel, annotate

RACE_TAGS = "smem-race, smem-same-value, smem-lockstep"


def builder_for(kernel: Kernel, seed: str, slip_at: int | None = None) -> Builder:
    g = Builder(kernel.name, seed, slip_at)
    g.shape, g.annotated, g.names = kernel.shape, kernel.annotated, 100
    return g


def simple_races(g: Builder, tags: str) -> None:
    """Many of them pass a cap on findings, and those in `s` stand beside the kernel's own."""
    with g.block():
        g.declare("spare", SLOTS * max(g.shape.counts) + 24, filled=True)
        array, count = g.pick("spare", "spare", "s"), g.pick(1, 1, 2, 6, 24)
        for at in range(count if array == "spare" else 1):
            race = g.pick(
                f"{array}[{at}] = t;",
                f"{array}[{at}] = 1;",
                f"{array}[t] = t, acc += {array}[t ^ 1];",
                f"{array}[(unsigned)in[t + 1] % 4] = t;",
            )
            g.emit(f"{race} // NOLINT({tags})")


def generated_race(g: Builder, tags: str) -> None:
    """An idiom on arrays of its own."""
    g.in_lambda = True
    with g.block("[&]", "}();"):
        for name in "sr":
            g.declare(name, SLOTS * max(g.shape.counts) + 1, filled=True)
        g.emit(f"// NOLINTBEGIN({tags})")
        with g.block():
            IDIOMS[draw_idiom(g, lambda name: name.startswith("classic."))].write(g)
        g.emit(f"// NOLINTEND({tags})")


def racy_flag(g: Builder, tags: str) -> None:
    """What is loaded in an accepted race is not uniform, which is a second fault."""
    with g.block():
        g.declare("flag", 1)
        g.emit("if (t == 0) flag[0] = 0;", "__syncthreads();")
        g.emit(f"if (t == T - 1) flag[0] = 1; // NOLINT({tags})", "const int x = flag[0];")
        unless_uniform(g, "x")
    g.emit("__syncthreads();")


def with_accepted_race(kernel: Kernel, fault: str | None, choice: random.Random) -> Kernel:
    """The kernel has that fault, or none."""
    write = choice.choice([simple_races, generated_race]) if fault else racy_flag
    tags = RACE_TAGS + ", smem-unproven" * (fault == "race" and choice.random() < 0.5)
    seed = str(choice.random())
    write(g := builder_for(kernel, seed), tags)
    if write is generated_race and g.slip_weights:
        write(g := builder_for(kernel, seed, choice.randrange(len(g.slip_weights))), tags)
    lines = kernel.lines
    places = [
        at for at in kernel.body if re.match(r"  (\{|if .*\{|for .*\{|\[&\]|out\[)", lines[at])
    ]
    at = choice.choice(places) if fault else places[0]
    added = list(map(annotate, g.lines)) if kernel.annotated else g.lines
    uses = kernel.uses | g.uses | {"samples"}
    return replace(kernel, lines=lines[:at] + added + lines[at:], uses=uses)
