"""The state of one kernel being written, and the random expressions that its parts share."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")

SLOTS = 4  # elements of each array for each thread


@dataclass
class Shape:
    """A block shape, which may depend on the launch's parameter `c`."""

    block: str
    counts: list[int]  # every number of threads that it can have
    axes: int = 1
    host: list[str] = field(default_factory=list)  # statements before the launch
    c_range: tuple[int, int] = (0, 0)

    def all_divisible_by(self, divisor: int) -> bool:
        return all(count % divisor == 0 for count in self.counts)

    @property
    def power_of_two(self) -> bool:
        return all(count & (count - 1) == 0 for count in self.counts)


@dataclass
class Caller:
    """Puts the launch in a function with one more parameter, `mode`, which START(mode) calls."""

    linkage: str
    mode_type: str
    statements: str


class Builder:
    """Writes a kernel that is meant to be safe, but for the one slip that it is told to make.

    Inside the kernel `t` is the thread's number, `T` the number of threads, `s` and `r` are arrays
    of SLOTS * T ints, `u` and `v` are uniform values from 0 to 3, and `acc` collects what is read.
    """

    def __init__(self, kernel: str, seed: str, slip_at: int | None) -> None:
        self.kernel = kernel
        self.random = random.Random(seed)
        self.slips = random.Random(seed + " slip")
        self.slip_at = slip_at
        self.slip_weights: list[float] = []  # one for each place so far
        self.lines: list[str] = []
        self.depth = 1
        self.shape = Shape("1", [1])
        self.counters: list[str] = []  # of the uniform loops around this point
        self.names = 0
        self.uses: set[str] = set()
        self.in_lambda = False
        self.annotated = False
        self.dynamic = False
        self.race_free = False  # an edge may lead to a trap, but not to a race
        self.helpers: list[str] = []  # lines before the kernel
        self.host: list[str] = []  # statements before the launch
        self.caller: Caller | None = None
        self.wide_values: list[int] = []
        self.edges = 0

    def pick(self, *choices: T) -> T:
        return self.random.choice(choices)

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def slip(self, right: T, *wrong: T, common: bool = False) -> T:
        """A place where a programmer could get it wrong. Common ones would crowd out the rest."""
        self.slip_weights.append(0.3 if common else len(wrong))
        return self.slips.choice(wrong) if len(self.slip_weights) - 1 == self.slip_at else right

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def helper(self, result: str, parameters: str, *body: str) -> str:
        """Defines a device function, and gives its name."""
        name = self.name(f"{self.kernel}_helper")
        self.helpers += [f"static __device__ {result} {name}({parameters}) {{"]
        self.helpers += [*(f"  {line}" for line in body), "}"]
        return name

    def wide(self, *values: int) -> str:
        """A `long long` argument that can have any value, of which these are tried."""
        if self.wide_values:
            return "(long long)u"
        self.wide_values = list(values)
        self.uses.add("samples")
        return "wide"

    def declare(self, name: str, size: int, filled: bool = False) -> None:
        """A further array of ints."""
        self.emit(f"__shared__ __align__(16) int {name}[{size}];")
        if filled:
            self.emit(f"for (int i = t; i < {size}; i += T) {name}[i] = i;", "__syncthreads();")

    def emit(self, *lines: str) -> None:
        self.lines += ["  " * self.depth + line for line in lines if line]

    @contextmanager
    def block(self, head: str = "", tail: str = "}") -> Iterator[None]:
        self.emit(f"{head} {{".lstrip())
        self.depth += 1
        yield
        self.depth -= 1
        self.emit(tail)

    def barrier(self) -> None:
        """A barrier that is probably needed."""
        right = "acc += __syncthreads_count(t & 1);" if self.chance(0.04) else "__syncthreads();"
        slip = self.slip("", "none", "none", "none", "warp", "some", "sometimes", common=True)
        if slip == "some":
            self.uses.add("guarded barrier")
            self.emit(f"if (t {self.slips.choice(['< T - 1', '> 0', '< 32', '< T'])}) {right}")
        elif slip == "sometimes":
            self.emit(f"if (u != {self.slips.randrange(5)}) {right}")
        else:
            self.emit({"": right, "none": "", "warp": "__syncwarp();"}[slip])

    def uniform(self) -> str:
        """From 0 to 3, and the same for all threads."""
        if self.counters and self.chance(0.5):
            return f"({self.pick(*self.counters)} & 3)"
        return self.pick("u", "u", "u", "v", "v", "(u ^ 1)", "(3 - u)", "min(u, 2)", "(u * v % 4)")

    def uniform_test(self) -> str:
        return f"{self.uniform()} {self.pick('<', '>', '==', '!=', '&')} {self.pick(1, 2)}"

    def datum(self) -> str:
        """Any int, and another for each thread."""
        self.uses.add("data")
        return "in[t + 1]"

    def varying_test(self) -> str:
        if self.chance(0.12):
            return f"{self.datum()} & 1"
        k = self.random.randrange(1, max(self.shape.counts) + 1)
        return self.pick(
            f"t < {k}", f"t >= {k}", "t & 1", "t % 3 == 1", "t < T / 2", "t != u", "t / 32 == 0"
        )

    def barrier_test(self) -> str:
        """A condition that may guard a barrier."""
        right = self.uniform_test()
        test = self.slip(
            right, "t < T - 1", "t & 1", "t / 32 == 0", "t + u < T", "t < T + u", common=True
        )
        if test != right:
            self.uses.add("guarded barrier")
        return test

    def value(self) -> str:
        return self.pick("t", "(int)acc", "t + 1", "(int)(acc ^ t)", "t * 3")

    def permutation(self, of: str = "t") -> str:
        """Maps 0 .. T-1 on to itself."""
        k = self.random.randrange(1, 8)
        least = min(self.shape.counts)
        choices = [
            (of, [f"{of} / 2", f"({of} & ~1)", f"min({of}, T - 2)", f"({of} == {k} ? 0 : {of})"]),
            (of, [f"({of} & 31)", f"({of} & 63)", f"({of} == T - 1 && u == 3 ? 0 : {of})"]),
            (f"(T - 1 - {of})", [f"max(T - 2 - (int){of}, 0)", f"(T - {of})"]),
            (f"({of} + {k}) % T", [f"({of} + {k}) % max(T - 1, 1)", f"({of} * {k + 1}) % T"]),
            (f"({of} + {self.uniform()}) % T", [f"({of} * u) % T", f"({of} + {of} / 8) % T"]),
            (f"({of} + 1 == T ? 0 : {of} + 1)", [f"({of} + 1 == T ? 1 : {of} + 1)"]),
        ]
        for w in (2, 4, 8):
            if self.shape.all_divisible_by(w) and self.chance(0.5):
                right = f"({of} % {w} * (T / {w}) + {of} / {w})"
                choices.append((right, [f"({of} % {w} * (T / {w} - 1) + {of} / {w})"]))
                choices.append((f"({of} ^ {k % w})", [f"({of} | 1)", f"({of} ^ ({of} & {k}))"]))
        if self.shape.power_of_two:
            wrap = f"(int)(({of} + 0xFFFFFFFDu) % "
            choices += [
                (f"({of} * {2 * k + 1} & (T - 1))", [f"({of} * {2 * k} & (T - 1))"]),
                (f"({of} ^ {of} >> {k % 3 + 1})", [f"({of} ^ ({of} & 2))", f"({of} | {of} >> 3)"]),
                (f"(({of} - {k}) & (T - 1))", [f"(({of} - {k}) & max(T - 2, 0))"]),
                (wrap + "(unsigned)T)", [wrap + "(T + 1u))", wrap + "(T + 2u))"]),
            ]
        if least >= 8 and max(self.shape.counts) <= 256:
            narrow = f"(unsigned char)((unsigned char)({of} + 250) + 6)"
            choices.append(
                (narrow, [f"(unsigned char)({of} * 16) / 16", f"(unsigned char){of} % 7"])
            )
        right, wrong = self.pick(*choices)
        chosen = self.slip(right, *wrong)
        return chosen if chosen == of else f"({chosen})"

    def own(self) -> str:
        """An element that no other thread gets from the same expression."""
        p = self.permutation()
        j = self.pick(0, 1, 2, 3, self.uniform())
        return self.pick(
            p,
            p,
            f"{j} * T + {p}",
            f"{p} * {SLOTS} + {j}",
            f"{p} * 2 + {self.slip('(t & 1)', '(t & 2)', 't % 3')}",
            f"{p} * {self.slip('(u + 1)', 'u')}",
            f"{p} + {self.slip('t % 3 * T', 't % 3 * (T - 1)', 't % 3')}",
        )

    def anywhere(self) -> str:
        """Some element."""
        if self.chance(0.1):
            return f"(unsigned){self.datum()} % ({SLOTS} * T)"
        k = self.random.randrange(1, 9)
        return self.pick(
            f"(t + {k}) % T",
            "T - 1 - t",
            "t / 2",
            "0",
            "t + 1",
            f"(t * {k} + u) % ({SLOTS} * T)",
            f"{self.uniform()} * T + t / 4",
            self.slip(f"{SLOTS} * T - 1 - t", f"{SLOTS} * T - t", f"{SLOTS} * T - 2 - t + u"),
        )

    def array(self) -> str:
        return self.pick("s", "s", "s", "r")


@dataclass(frozen=True)
class Idiom:
    """A part that kernels are made of. It expects a barrier before and after it."""

    write: Callable[[Builder], None]
    weight: float
    needs: tuple[str, ...]

    def fits(self, g: Builder, leads: bool) -> bool:
        least, most = min(g.shape.counts), max(g.shape.counts)
        warps = g.shape.all_divisible_by(32) and most <= 128
        facts = {
            "few": least >= 2 and most <= 8,  # so that long loops run quickly
            "small": least >= 2 and most <= 64,
            "warps": warps,
            "teams": warps and least >= 64,
            "tiles": g.shape.all_divisible_by(64) and most <= 128,
            "once": not g.counters and least >= 4,
            "annotated": g.annotated,
            "dynamic": g.dynamic and not g.in_lambda,
            "lead": leads,
        }
        return all(facts[need] for need in self.needs)


def idiom(weight: float = 1, *needs: str) -> Callable[[Callable[[Builder], None]], Idiom]:
    return lambda write: Idiom(write, weight, needs)
