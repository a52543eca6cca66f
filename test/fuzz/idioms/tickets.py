"""Atomics, and slots that an atomic counter hands out."""

from builder import Builder, idiom
from hazards import at_edge


@idiom(0.7)
def atomics(g: Builder) -> None:
    operation = g.pick("atomicAdd", "atomicMax", "atomicExch")
    at = g.anywhere()
    g.emit(g.slip(f"{operation}(&s[{at}], 1);", f"s[{at}] ^= 1;"))
    g.emit(g.slip(f"atomicAdd(s + {g.anywhere()}, t);", "acc += s[0];", "s[t] = 0;"))


def start_counter(g: Builder, first: object = 0) -> None:
    g.uses.add("schedule")
    g.declare("counter", 4)
    g.emit(f"if (t == 0) counter[0] = counter[1] = {first};", "__syncthreads();")


@idiom(2, "small")
def slots(g: Builder) -> None:
    start_counter(g, g.pick(0, 0, 1))
    size = g.pick(1, 1, 2)
    take = g.slip(
        f"atomicAdd(counter, {size})",
        f"atomicAdd(counter, {size - 1})",
        "atomicExch(counter, t / 2)",
        f"atomicAdd(counter, {size}) / 2",
        "atomicAdd(counter, t & 1)",
        f"atomicAdd(counter + (t & 1), {size})",
        f"atomicAdd(counter, t & 1 ? -{size} : {size}) + T",
    )
    spoil = g.slip(
        "",
        "if (t == 0) atomicAdd(counter, -1);",
        "if (t == 0) atomicExch(counter, 0);",
        "if (t == 0) atomicAdd(counter, 0x7fffffff), atomicAdd(counter, 0x7fffffff);",
    )
    with g.block(f"if ({g.varying_test()})" if g.chance(0.4) else ""):
        g.emit(f"const int slot = {take};", "s[slot] = t;", "s[slot + 1] = t;" * (size == 2), spoil)


@idiom(2, "few")
def counter_runs(g: Builder) -> None:
    """Slots differ only between two resets of their counter."""
    start_counter(g)
    reset = ["__syncthreads();", "if (t == 0) counter[0] = 0;", "__syncthreads();"]
    form = g.pick("two draws", "rounds", "carried")
    if form == "two draws":
        g.emit("const int first = atomicAdd(counter, 1);", *g.slip([], reset))
        g.emit(f"const int second = atomicAdd(counter + {g.slip(0, 1)}, 1);")
        g.emit("__syncthreads();", "s[first] = t;", "s[second] = t;")
        g.emit(g.slip("", "s[first + 1] = t;"))
    elif form == "rounds":
        with g.block("for (int k = 0; k < u; k++)"):
            g.emit(f"s[atomicAdd(counter, 1) {g.slip('', '% 2', '& ~1')}] = k;", *reset)
    else:
        g.emit("int before = 3 * T + t;")
        with g.block("for (int k = 0; k < u; k++)"):
            g.emit("const int slot = atomicAdd(counter, 1);")
            g.emit(f"s[slot] = s[before{g.slip('', ' ^ 1')}];", "before = slot;")
            g.emit(*g.slip(reset[:1], reset))


@idiom(2, "few")
def counter_limit(g: Builder) -> None:
    """How far a counter gets."""
    start_counter(g, g.pick(0, 0, 5))
    g.uses.add("samples")
    amount = g.pick(1, 1, 2, 3)
    if g.chance(0.3):
        g.emit(f"atomicAdd(counter, {g.pick(1, 'u')});")
    with g.block(g.pick("", "for (int k = 0; k < u; k++)", "for (int k = 0; k < 3; k++)")):
        g.emit(f"const int slot = atomicAdd(counter, {amount});")
        if g.annotated and g.chance(0.6):
            size = amount * max(g.shape.counts) * g.pick(1, 1, 3) + g.pick(0, 0, 5)
            g.declare("queue", size - g.slip(0, amount))
            g.emit("queue[slot] = t;")
        else:
            at_edge(g, "slot")
        if g.chance(0.4):
            reset = f"if (t == 0{g.slip('', ' && v', ' && u < 3')}) counter[0] = 0;"
            g.emit("__syncthreads();", reset, "__syncthreads();")
