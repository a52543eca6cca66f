"""Adds what NOLINT accepts to a kernel: races, unseen calls and barriers that threads skip."""

import random
import re
from dataclasses import replace

from builder import SLOTS, Builder
from generator import draw_idiom
from hazards import unless_equal, unless_uniform
from idioms import IDIOMS
from kernel import Kernel, annotate

RACE_TAGS = "smem-race, smem-same-value, smem-lockstep"
UNSEEN = "// NOLINT(smem-unproven)"


def builder_for(kernel: Kernel, seed: str, slip_at: int | None = None) -> Builder:
    g = Builder(kernel.name, seed, slip_at)
    g.shape, g.annotated, g.names = kernel.shape, kernel.annotated, 100
    g.dynamic = any("int4 pool[];" in line for line in kernel.lines)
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


def unseen_call(g: Builder, _tags: str) -> None:
    call = g.pick("acc += unseen_value(t);", "unseen_store(out + t, t);", "unseen_pointer(s);")
    g.emit(f"{g.pick('', '', 'if (t == 0) ', 'if (u) ')}{call} {UNSEEN}")


def unseen_effect(g: Builder, _tags: str) -> None:
    """What an unseen call returns or writes leads to a fault on another line."""
    form = g.pick("result", "pointer", "pointer", "racing store", "ordered store")
    with g.block():
        g.declare("flag", 1)
        g.emit("if (t == 0) flag[0] = 0;", "__syncthreads();")
        if form == "result":
            g.emit(f"const int x = unseen_value(t); {UNSEEN}")
            unless_uniform(g, "x")
        elif form == "pointer":
            call = "unseen_pool()" if g.dynamic else "unseen_pointer(s)"
            g.emit(f"const int *found = {call}; {UNSEEN}")
            g.emit("s[t] = t;", "acc += found[T - 1 - t];")
        elif form == "racing store":
            g.emit(f"if (t == T - 1) unseen_store(flag, 1); {UNSEEN}", "const int x = flag[0];")
            unless_uniform(g, "x")
        else:
            cell = g.pick("flag[0]", "out[3000 + blockIdx.x]")
            g.emit(f"const int x = {cell};", "__syncthreads();")
            g.emit(f"if (t == 0) unseen_store(&{cell}, 1); {UNSEEN}", "__syncthreads();")
            g.emit(f"const int y = {cell};")
            unless_equal(g, "x", "y")
    g.emit("__syncthreads();")


def skip_barrier(g: Builder) -> None:
    test = g.pick("t & 1", "t < T / 2", "t > u", "t < T - 1", "t / 32 == 0", "in[t + 1] & 1")
    head = g.pick(f"if ({test})", f"if ({test})", f"for (int z = {test}; z; z--)")
    g.emit(f"{head} __syncthreads(); // NOLINT(smem-divergence)")


def skipped_barrier(g: Builder, _tags: str) -> None:
    skip_barrier(g)
    g.emit("__syncthreads();")


def barrier_neighbours(g: Builder, _tags: str) -> None:
    """A race across the accepted barrier, or a second barrier that is skipped beside it."""
    second = f"if ({g.pick('t & 1', 't < T / 2', 't != u')}) __syncthreads();"
    before, after = g.pick(
        ("s[t] = t;", "acc += s[T - 1 - t];"),
        ("acc += s[(t + 1) % T];", "s[t] = t;"),
        (second, ""),
        ("", second),
    )
    with g.block(g.pick("", "", "for (int round = 0; round <= v; round++)")):
        g.emit(before)
        skip_barrier(g)
        g.emit(after, "__syncthreads();")


BESIDE_A_FAULT = [simple_races, generated_race, unseen_call, skipped_barrier]
WITH_A_SECOND_FAULT = [racy_flag, unseen_effect, unseen_effect, barrier_neighbours]


def with_accepted_finding(kernel: Kernel, fault: str | None, choice: random.Random) -> Kernel:
    """The kernel has that fault, or none."""
    write = choice.choice(BESIDE_A_FAULT if fault else WITH_A_SECOND_FAULT)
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
