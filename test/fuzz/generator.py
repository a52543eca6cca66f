"""Makes a random kernel and its launch from a seed. Only running it tells whether it is safe."""

import random
import re
from dataclasses import dataclass

from builder import SLOTS, Builder, Shape
from idioms import IDIOMS
from signals import fitting_idioms

TYPES = """\
struct Pair { int low, high; };
struct Bits { unsigned low : 4, high : 4; };
"""


@dataclass
class Kernel:
    name: str
    lines: list[str]
    ranges: list[tuple[int, int]]  # of a, b and c: other values add no behaviour
    data_runs: int
    idioms: list[str]
    guarded_barrier: bool  # some threads may skip a barrier without returning
    annotated: bool = False


def constant_shape(g: Builder) -> Shape:
    if g.chance(0.6):
        count = g.pick(8, 16, 32, 32, 64, 64, 64, 128, 24, 33, 48, 96)
        if g.chance(0.02):
            count = g.pick(256, 512, 1024)
        return Shape(str(count), [count])
    x, y, z = g.pick((8, 4, 1), (8, 8, 1), (16, 4, 1), (32, 2, 1), (5, 3, 1), (4, 4, 2), (8, 2, 4))
    by_fields = [f"dim3 block({x});", f"block.y = {y}, block.z = {z};"]
    host = g.pick([f"dim3 block({x}, {y}, {z});"], by_fields)
    return Shape("block", [x * y * z], 3 if z > 1 else 2, host)


def variable_shape(g: Builder) -> Shape:
    def between(low: int, high: int) -> list[str]:
        return [f"if (c < {low} || c > {high}) return;"]

    doubling = ["int threads = 16;", "while (threads / 16 < c && threads < 64) threads *= 2;"]
    return g.pick(
        Shape("c", list(range(1, 8)), 1, between(1, 7), (0, 8)),
        Shape("c", list(range(31, 35)), 1, between(31, 34), (30, 35)),
        Shape("32 * c", [32, 64, 96], 1, between(1, 3), (0, 4)),
        Shape("8 << c", [8, 16, 32, 64], 1, between(0, 3), (-1, 4)),
        Shape("c > 0 ? 64 : 32", [32, 64], 1, [], (0, 1)),
        Shape("dim3(8, c)", [8, 16, 24, 32, 40], 2, between(1, 5), (0, 6)),
        Shape("dim3(c, c)", [4, 9, 16, 25, 36], 2, between(2, 6), (1, 7)),
        Shape("dim3(4, 2, 1 + (c & 3))", [8, 16, 24, 32], 3, [], (0, 3)),
        Shape("threads", [16, 32, 64], 1, doubling, (1, 3)),
    )


def write_phase(g: Builder, idioms: list[str], depth: int = 0) -> None:
    wrapper = g.pick(*["none"] * 7, "if", "loop", "lambda") if depth < 2 else "none"
    if wrapper == "if":
        with g.block(f"if ({g.barrier_test()})"):
            write_phase(g, idioms, depth + 1)
        if g.chance(0.4):
            with g.block("else"):
                write_phase(g, idioms, depth + 1)
    elif wrapper == "loop":
        k = g.name("k")
        with g.block(f"for (int {k} = 0; {k} < {g.pick('2', 'u', 'v + 1')}; {k}++)"):
            g.counters.append(k)
            write_phase(g, idioms, depth + 1)
            g.barrier()
            g.counters.pop()
    elif wrapper == "lambda" and not g.in_lambda:
        g.in_lambda = True
        with g.block("[&](int *s, int *r)", g.pick("}(s, r);", "}(r, s);")):
            write_phase(g, idioms, depth + 1)
        g.in_lambda = False
    else:
        idiom = g.pick(*IDIOMS, *fitting_idioms(g))
        idioms.append(idiom.__name__)
        with g.block():
            idiom(g)


def write_memory(g: Builder) -> bool:
    """Declares and fills the arrays; true if they are dynamic."""
    dynamic = g.chance(0.3)
    if dynamic:
        g.emit("extern __shared__ int4 pool[];")
        second = g.slip(f"{SLOTS} * T", f"{SLOTS} * T - 4", "0")
        g.emit("int *s = (int *)pool;", f"int *r = s + {second};")
    else:
        size = SLOTS * max(g.shape.counts)
        g.emit(*(f"__shared__ __align__(16) int {name}[{size}];" for name in "sr"))
    end = g.slip(f"{SLOTS} * T", "T", f"{SLOTS} * T - 1")
    g.emit(f"for (int i = t; i < {end}; i += T) s[i] = r[i] = 0;")
    g.barrier()
    return dynamic


def limit_argument(g: Builder, name: str, argument: str, host: list[str]) -> tuple[list[str], int]:
    """Defines `name` as a uniform value from 0 to 3; also gives how far outside to try."""
    way = g.pick("mask", "mask", "host", "assert", "assume", "return", "clamp")
    inside = f"{argument} >= 0 && {argument} <= 3"
    if way == "mask":
        return [f"const int {name} = {argument} & 3;"], 0
    if way == "clamp":
        return [f"const int {name} = max(0, min({argument}, 3));"], 0
    if way == "host":
        host.append(f"if (!({inside})) return;")
    assume = g.pick("__builtin_assume", "SMEM_REQUIRES") if g.annotated else "__builtin_assume"
    guard = {"assert": f"assert({inside});", "assume": f"{assume}({inside});",
             "return": f"if (!({inside})) return;", "host": ""}[way]  # fmt: skip
    return [guard, f"const int {name} = {argument};"], 1


def annotate(line: str) -> str:
    line = re.sub(r"__shared__( __align__\(16\))?", "SMEM_SHARED", line)
    return re.sub(r"(?<!\) )\bint \*(?=\w)", "SMEM_VIEW int *", line)


def build(name: str, seed: str, slip_at: int | None) -> tuple[Kernel, int]:
    g = Builder(seed, slip_at)
    g.shape = constant_shape(g) if g.chance(0.65) else variable_shape(g)
    g.annotated = g.chance(0.35)
    host = list(g.shape.host)
    terms = ["threadIdx.x", "blockDim.x * threadIdx.y", "blockDim.x * blockDim.y * threadIdx.z"]
    axes = g.shape.axes if g.chance(0.8) else 3
    number = " + ".join(terms[: g.slip(axes, max(axes - 1, 1))])
    count = " * ".join(["blockDim.x", "blockDim.y", "blockDim.z"][:axes])
    if len(g.shape.counts) == 1 and g.chance(0.6):
        count = str(g.shape.counts[0])
    g.emit(f"const int t = {number};", f"const int T = {count};", "unsigned acc = t;")

    u_lines, u_margin = limit_argument(g, "u", "a", host)
    v_source = g.pick("argument", "load", "block", "constant")
    v_lines, v_margin = {
        "load": (["const int v = in[0] & 3;"], 0),
        "block": (["const int v = blockIdx.x;"], 0),
        "constant": ([f"const int v = {g.pick(0, 1, 2, 3)};"], 0),
    }.get(v_source) or limit_argument(g, "v", "b", host)
    g.emit(*u_lines, *v_lines)

    body_start = len(g.lines)
    dynamic = write_memory(g)
    idioms: list[str] = []
    for phase in range(g.pick(1, 1, 2, 2, 3)):
        if phase:
            g.barrier()
        write_phase(g, idioms)
    g.emit("out[t] = acc;")

    body = "\n".join(g.lines[body_start:])
    uses_u, uses_v = (re.search(rf"\b{value}\b", body) is not None for value in "uv")
    host.append(f"const dim3 shape = {g.shape.block};")
    per_thread = g.slip(8 * SLOTS, 8 * SLOTS - 4) if dynamic else 0
    grid = 4 if v_source == "block" and uses_v else 1
    declares = g.annotated and g.shape.block.isdigit() and g.chance(0.5)
    block = f"SMEM_BLOCK({g.shape.block}) " if declares else ""
    lines = [
        f"{block}__global__ void {name}(const int *in, unsigned *out, int a, int b) {{",
        *(map(annotate, g.lines) if g.annotated else g.lines),
        "}",
        f"void launch_{name}(const int *in, unsigned *out, int a, int b, int c) {{",
        *(f"  {line}" for line in host),
        f"  {name}<<<{grid}, shape, shape.x * shape.y * shape.z * {per_thread}>>>(in, out, a, b);",
        "}",
    ]
    ranges = [
        (-u_margin, 3 + u_margin) if uses_u else (0, 0),
        (-v_margin, 3 + v_margin) if uses_v and v_source == "argument" else (0, 0),
        g.shape.c_range,
    ]
    reads_first = uses_v and v_source == "load"
    data_runs = 12 if "data" in g.uses else 4 if reads_first or "schedule" in g.uses else 1
    kernel = Kernel(
        name, lines, ranges, data_runs, idioms, "guarded barrier" in g.uses, g.annotated
    )
    return kernel, g.slip_count


def generate(seed: int, number: int) -> Kernel:
    name, key = f"k{number}", f"{seed} {number}"
    intended, slips = build(name, key, None)
    choice = random.Random(key + " choice")
    if choice.random() < 0.25:
        return intended
    # Many slips lie in alternatives that were not taken, so look for one that shows.
    for slip_at in choice.sample(range(slips), slips):
        slipped, _ = build(name, key, slip_at)
        # Those in the common beginning would crowd out the rest.
        if slipped.lines != intended.lines and (slip_at > 3 or choice.random() < 0.25):
            return slipped
    return intended
