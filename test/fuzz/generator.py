"""Makes a random kernel and its launch from a seed. Only running it tells whether it is safe."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass

from builder import SLOTS, Builder, Shape
from idioms import IDIOMS
from kernel import HOST_PARAMETERS, PARAMETERS, Kernel, annotate

BOILERPLATE = 0.2  # the weight of a slip in the part that all kernels begin with


@dataclass(frozen=True)
class Recipe:
    seed: int
    only: str = ""  # a pattern for the name of the first idiom
    annotated: bool = False  # all kernels, and not just some
    race_free: bool = False  # mostly


def constant_shape(g: Builder) -> Shape:
    if g.chance(0.6):
        count = g.pick(2, 3, 4, 5, 8, 16, 32, 32, 64, 64, 64, 128, 24, 33, 48, 96)
        if g.chance(0.02):
            count = g.pick(256, 512, 1024)
        return Shape(str(count), [count])
    x, y, z = g.pick(
        (8, 4, 1), (8, 8, 1), (16, 4, 1), (32, 2, 1), (5, 3, 1), (4, 4, 2), (8, 2, 4), (2, 2, 1)
    )
    by_fields = [f"dim3 block({x});", f"block.y = {y}, block.z = {z};"]
    host = g.pick([f"dim3 block({x}, {y}, {z});"], by_fields)
    return Shape("block", [x * y * z], 3 if z > 1 else 2, host)


def variable_shape(g: Builder) -> Shape:
    def between(low: int, high: int) -> list[str]:
        return [f"if (c < {low} || c > {high}) return;"]

    doubling = ["int threads = 16;", "while (threads / 16 < c && threads < 64) threads *= 2;"]
    return g.pick(
        Shape("c", list(range(1, 8)), 1, between(1, 7), (0, 8)),
        Shape("c", [2, 3, 4], 1, between(2, 4), (1, 5)),
        Shape("c", list(range(31, 35)), 1, between(31, 34), (30, 35)),
        Shape("32 * c", [32, 64, 96], 1, between(1, 3), (0, 4)),
        Shape("8 << c", [8, 16, 32, 64], 1, between(0, 3), (-1, 4)),
        Shape("c > 0 ? 64 : 32", [32, 64], 1, [], (0, 1)),
        Shape("dim3(8, c)", [8, 16, 24, 32, 40], 2, between(1, 5), (0, 6)),
        Shape("dim3(c, c)", [4, 9, 16, 25, 36], 2, between(2, 6), (1, 7)),
        Shape("dim3(4, 2, 1 + (c & 3))", [8, 16, 24, 32], 3, [], (0, 3)),
        Shape("threads", [16, 32, 64], 1, doubling, (1, 3)),
    )


def draw_idiom(g: Builder, admits: Callable[[str], object]) -> str:
    names = [name for name in IDIOMS if admits(name)]
    return g.random.choices(names, [IDIOMS[name].weight for name in names])[0]


def write_phase(g: Builder, idioms: list[str], lead: str = "", depth: int = 0) -> None:
    """An idiom, perhaps inside branches, loops and lambdas."""
    wrapper = g.pick(*["none"] * 16, "if", "loop", "lambda") if depth < 2 else "none"
    needs = IDIOMS[lead].needs if lead else ()
    if wrapper == "if":
        with g.block(f"if ({g.barrier_test()})"):
            write_phase(g, idioms, lead, depth + 1)
        if g.chance(0.4):
            with g.block("else"):
                write_phase(g, idioms, "", depth + 1)
    elif wrapper == "loop" and "once" not in needs:
        k = g.name("round")
        with g.block(f"for (int {k} = 0; {k} < {g.pick('2', 'u', 'v + 1')}; {k}++)"):
            g.counters.append(k)
            write_phase(g, idioms, lead, depth + 1)
            g.barrier()
            g.counters.pop()
    elif wrapper == "lambda" and not g.in_lambda and "dynamic" not in needs:
        g.in_lambda = True
        with g.block("[&](int *s, int *r)", g.pick("}(s, r);", "}(r, s);")):
            write_phase(g, idioms, lead, depth + 1)
        g.in_lambda = False
    else:
        idioms.append(lead or draw_idiom(g, lambda name: IDIOMS[name].fits(g, leads=False)))
        with g.block():
            IDIOMS[idioms[-1]].write(g)


def write_memory(g: Builder) -> None:
    """Declares and fills the arrays."""
    if g.dynamic:
        g.emit("extern __shared__ int4 pool[];")
        second = g.slip(f"{SLOTS} * T", f"{SLOTS} * T - 4", "0")
        g.emit("int *s = (int *)pool;", f"int *r = s + {second};")
    else:
        for name in "sr":
            g.declare(name, SLOTS * max(g.shape.counts))
    end = g.slip(f"{SLOTS} * T", "T", f"{SLOTS} * T - 1")
    g.emit(f"for (int i = t; i < {end}; i += T) s[i] = r[i] = 0;")
    g.barrier()


def limit_argument(g: Builder, name: str, argument: str) -> tuple[list[str], int]:
    """Defines `name` as a uniform value from 0 to 3; also gives how far outside to try."""
    way = g.pick("mask", "mask", "host", "assert", "assume", "return", "clamp")
    inside = f"{argument} >= 0 && {argument} <= 3"
    if way == "mask":
        return [f"const int {name} = {argument} & 3;"], 0
    if way == "clamp":
        return [f"const int {name} = max(0, min({argument}, 3));"], 0
    if way == "host":
        g.host.append(f"if (!({inside})) return;")
    assume = g.pick("__builtin_assume", "SMEM_REQUIRES") if g.annotated else "__builtin_assume"
    guard = {"assert": f"assert({inside});", "assume": f"{assume}({inside});",
             "return": f"if (!({inside})) return;", "host": ""}[way]  # fmt: skip
    return [guard, f"const int {name} = {argument};"], 1


def choose_setting(g: Builder, recipe: Recipe) -> str:
    """Draws the first idiom, and a block and a kind of memory that suit it."""
    lead = draw_idiom(g, lambda name: re.search(recipe.only, name))
    g.race_free = recipe.race_free
    while True:
        g.shape = constant_shape(g) if g.chance(0.7) else variable_shape(g)
        g.annotated = recipe.annotated or g.chance(0.3)
        g.dynamic = g.chance(0.25)
        # The rules on lanes are mostly for blocks of one dimension.
        unlikely = "warps" in IDIOMS[lead].needs and g.shape.axes > 1 and g.chance(0.85)
        # Only a block of several tiles can tell them apart.
        unlikely |= "tiles" in IDIOMS[lead].needs and max(g.shape.counts) < 128 and g.chance(0.97)
        if IDIOMS[lead].fits(g, leads=True) and not unlikely:
            return lead


def hidden_values(seed: str) -> list[str]:
    """Host code after which the plugin no longer knows that the arguments or the block are free."""
    choice = random.Random(f"{seed} hidden")
    return [f"{name} = unseen({name});" for name in choice.choice([""] * 15 + ["ab", "c", "abc"])]


def write_thread_number(g: Builder) -> None:
    terms = ["threadIdx.x", "blockDim.x * threadIdx.y", "blockDim.x * blockDim.y * threadIdx.z"]
    axes = g.shape.axes if g.chance(0.85) else 3
    number = " + ".join(terms[: g.slip(axes, max(axes - 1, 1))])
    count = " * ".join(["blockDim.x", "blockDim.y", "blockDim.z"][:axes])
    if len(g.shape.counts) == 1 and g.chance(0.6):
        count = str(g.shape.counts[0])
    g.emit(f"const int t = {number};", f"const int T = {count};", "unsigned acc = t;")


def host_code(g: Builder, launch: str) -> list[str]:
    head = f"void launch_{g.kernel}({HOST_PARAMETERS}) {{"
    body = [*(f"  {line}" for line in (*g.host, launch)), "}"]
    if not g.caller:
        return [head, *body]
    start = f"start_{g.kernel}"
    calls = g.caller.statements.replace("START(", f"{start}(in, out, a, b, c, wide, ")
    inner = f"{g.caller.linkage}void {start}({HOST_PARAMETERS}, {g.caller.mode_type} mode) {{"
    return [inner, *body, head, f"  {calls}", "}"]


@dataclass
class Draft:
    kernel: Kernel
    slip_weights: list[float]
    has_edge: bool


def build(name: str, recipe: Recipe, slip_at: int | None) -> Draft:
    g = Builder(name, f"{recipe.seed} {name}", slip_at)
    lead = choose_setting(g, recipe)
    hidden = hidden_values(f"{recipe.seed} {name}")
    g.uses |= {"hidden launch"} if hidden else set()
    g.host = [*hidden, *g.shape.host, f"const dim3 shape = {g.shape.block};"]
    write_thread_number(g)
    u_lines, u_margin = limit_argument(g, "u", "a")
    v_source = g.pick("argument", "argument", "load", "block", "constant")
    v_lines, v_margin = {
        "load": (["const int v = in[0] & 3;"], 0),
        "block": (["const int v = blockIdx.x;"], 0),
        "constant": ([f"const int v = {g.pick(0, 1, 2, 3)};"], 0),
    }.get(v_source) or limit_argument(g, "v", "b")
    g.emit(*u_lines, *v_lines)

    body_start = len(g.lines)
    write_memory(g)
    per_thread = g.slip(8 * SLOTS, 8 * SLOTS - 4) if g.dynamic else 0
    g.slip_weights = [BOILERPLATE] * len(g.slip_weights)
    idioms: list[str] = []
    write_phase(g, idioms, lead)
    for _ in range(g.pick(*[0] * 13, 1, 1, 2)):
        g.barrier()
        write_phase(g, idioms)
    g.emit("out[t] = acc;")

    body = "\n".join(g.lines[body_start:])
    uses_u, uses_v = (re.search(rf"\b{value}\b", body) is not None for value in "uv")
    grid = 4 if v_source == "block" and uses_v else 2 if "grid" in g.uses else 1
    declares = g.annotated and g.shape.block.isdigit() and g.chance(0.4)
    block = f"SMEM_BLOCK({g.shape.block}) " if declares else ""
    linkage = g.caller.linkage if g.caller else ""
    device = [*g.helpers, f"{block}{linkage}__global__ void {name}({PARAMETERS}) {{", *g.lines, "}"]
    arguments = f"in, out, a, b, wide, {'out' if 'aliases' in g.uses else 'nullptr'}"
    launch = f"{name}<<<{grid}, shape, shape.x * shape.y * shape.z * {per_thread}>>>({arguments});"
    lines = [*(map(annotate, device) if g.annotated else device), *host_code(g, launch)]
    ranges = [
        (-u_margin, 3 + u_margin) if uses_u else (0, 0),
        (-v_margin, 3 + v_margin) if uses_v and v_source == "argument" else (0, 0),
        g.shape.c_range,
    ]
    reads_first = uses_v and v_source == "load"
    data_runs = 12 if "data" in g.uses else 4 if reads_first or "schedule" in g.uses else 1
    kernel = Kernel(
        name, lines, ranges, g.wide_values, data_runs, idioms, g.uses, g.annotated, g.shape
    )
    return Draft(kernel, g.slip_weights, g.edges > 0)


def generate(recipe: Recipe, number: int) -> Kernel:
    name = f"k{number}"
    intended = build(name, recipe, None)
    choice = random.Random(f"{recipe.seed} {number} choice")
    # An edge is at fault as often as not by itself.
    if choice.random() < (0.85 if intended.has_edge else 0.3 if recipe.race_free else 0.18):
        return intended.kernel
    weights = intended.slip_weights
    places = sorted(range(len(weights)), key=lambda at: choice.expovariate(weights[at]))
    # Many slips lie in alternatives that were not taken, so look for one that shows.
    for slip_at in places:
        if weights[slip_at] == BOILERPLATE and choice.random() < 0.9:
            continue
        slipped = build(name, recipe, slip_at).kernel
        if slipped.lines != intended.kernel.lines:
            return slipped
    return intended.kernel
