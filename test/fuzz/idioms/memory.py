"""Values that go through memory: shared, global, a thread's own, and `extern` arrays."""

from builder import SLOTS, Builder, idiom
from hazards import at_edge, unless_equal, unless_uniform


def global_cells(g: Builder) -> str:
    """Declares `cells`, which no other block touches, and gives a second name for them."""
    g.emit("unsigned *const cells = out + 2048 + 256 * blockIdx.x;")
    if g.chance(0.3):
        g.uses.add("aliases")
        return "(peek + 2048 + 256 * blockIdx.x)"
    return "cells"


@idiom(3, "small")
def reloads(g: Builder) -> None:
    """Two loads of one address are equal unless a write lies between them."""
    shared = g.chance(0.6)
    source = "r" if shared else global_cells(g)
    target = "r" if shared else "cells"
    g.emit(f"if (t < 2) {target}[t] = u + 2 * t;", "__syncthreads();")
    at = g.slip(1, 0)
    writes = [
        f"{target}[{at}] = v;",
        f"{target}[{at}] += 1;",
        f"((char *){target})[4 * {at}] = 1;",
        f"memset({target} + {at}, 0, 4);",
        f"atomicAdd((int *){target} + {at}, 1);",
        f"for (int q = 0; q < v; q++) {target}[{at}] ^= 1;",
        f"(v & 1 ? {target} : {target} + 1)[{at}] = 1;",
    ]
    if shared:
        writes += [f"STORE_IF(v, r, {at}, 1);", f"{{ COPY(r + {at}); COMMIT(); WAIT(0); }}"]
    change = ["__syncthreads();", f"if (t == 0) {g.pick(*writes)}", "__syncthreads();"]
    again = f"{source}[{g.slip('0', '1', 'v & 1')}]" if at else f"{source}[0]"
    g.emit(f"const int first = {source}[0];")
    if g.chance(0.6):
        changes = g.slip([], change) if at else change
        g.emit(*changes or ["__syncthreads();"] * g.pick(0, 1), f"const int second = {again};")
        unless_equal(g, "first", "second")
        return
    with g.block(f"for (int k = 0; k < {g.pick('3', 'v + 1')}; k++)"):
        g.emit(f"const int second = {again};")
        unless_equal(g, "first", "second")
        g.emit(*g.slip(change[:1], change) if at else change)


@idiom(2.5, "small")
def global_flag(g: Builder) -> None:
    """One thread writes to global memory, and all read it back."""
    g.uses.add("schedule")
    source = global_cells(g)
    writer, at = g.pick("0", "T - 1", "T / 2"), g.pick("0", "u")
    write = g.pick(f"cells[{at}] = 1;", f"atomicExch((int *)cells + {at}, 1);")
    if g.chance(0.2):
        write = f"for (int q = 0; q <= v; q++) cells[{at}] = 1;"
    g.emit(f"if (t == {writer}) cells[{at}] = 0;", "__syncthreads();")
    steps = [f"if (t == {writer}) {write}", f"const int x = {source}[{at}];"]
    first, second = g.pick(steps, steps[::-1])
    g.emit(first, g.slip("__syncthreads();", "", ""), second)
    unless_uniform(g, "x")


@idiom(1.2, "small")
def flag_of_the_grid(g: Builder) -> None:
    """A flag that another block may set at any time has to be read by one thread only."""
    g.uses |= {"grid", "no emulation", "samples"}  # the watcher starts with the flag clear
    if g.chance(0.4):
        g.emit("const int x = out[2046 + blockIdx.x];")
        unless_uniform(g, "x")
        g.emit("__syncthreads();", f"if (t == 0) out[{g.slip(2046, 2047)} + blockIdx.x] = 1;")
        return
    direct = g.slip(False, True)
    g.emit("" if direct else "if (t == 0) r[0] = out[2047];", "__syncthreads();")
    g.emit(f"const int x = {'out[2047]' if direct else 'r[0]'};")
    unless_uniform(g, "x")
    g.emit("__syncthreads();", "if (t == 0) out[2047] = 1;")


@idiom(1, "few")
def index_through_global_memory(g: Builder) -> None:
    source = global_cells(g)
    g.emit(f"cells[t] = {g.permutation()};")
    if g.chance(0.5):
        g.emit(f"cells[{g.slip('T + t', 't')}] = 0;")
    g.emit(f"s[{source}[t]] = t;")


@idiom(2.5, "few")
def local_tables(g: Builder) -> None:
    size = g.pick(2, 3, 4)
    entries = ", ".join(g.pick("t", "u", "7", "-3", "t + 9", "256") for _ in range(size))
    if g.chance(0.2):
        entries = ", ".join(str(g.random.randrange(-5, 300)) for _ in range(size))
        g.emit(f"const int table[{size}] = {{{entries}}};")
    else:
        g.emit(f"int table[{size}] = {{{entries}}};")
        for _ in range(g.pick(0, 1, 1, 2)):
            at = g.pick("0", "1", f"u % {size}", f"t % {size}", "v & 1")
            g.emit(
                g.pick(
                    f"table[{at}] = {g.pick('40', '-40', 't * 5')};",
                    f"if ({g.pick('u == 2', 't & 1')}) table[{at}] = 50;",
                    f"((char *)table)[4 * ({at}) + {g.pick(0, 1)}] = 60;",
                    f"memset(table + ({at}), {g.pick(0, 1)}, {g.pick(2, 4)});",
                    "memcpy(table, table + 1, 4);",
                    f"for (int k = 0; k < {g.pick(size, 'min(u, 2)')}; k++) table[k] += 20 + k;",
                    f"for (int k = 0; k < 3 * v; k++) table[{at}]++;",
                    f"*(u & 1 ? table : table + 1) = {g.pick(70, -70)};",
                )
            )
    at = g.pick("0", "1", f"u % {size}", f"t % {size}", f"v % {size}")
    read = g.pick(*[f"table[{at}]"] * 3, f"(table + 1 + {at})[-1]", f"((short *)table)[{at}]")
    g.emit(f"const int x = {read};")
    at_edge(g, "x")


@idiom(1)
def places_in_table(g: Builder) -> None:
    """A loop writes the places that an earlier one has kept in a local table."""
    count = g.pick(2, 3, 4)
    g.emit(f"int places[{count}];")
    with g.block(f"for (int k = 0; k < {count}; k++)"):
        g.emit(f"places[k] = k * {g.slip('T', '(T - 1)')} + {g.permutation()};")
        g.emit(f"if ({g.varying_test()}) places[k] = {g.slip(-1, 0)};")
    with g.block(f"for (int k = 0; k < {g.pick(count, count, f'min(u, {count})')}; k++)"):
        g.emit(f"if (places[k] >= 0) s[places[k]{g.slip('', ' / 2', ' + k')}] = t;")


@idiom(2, "dynamic", "small")
def extern_arrays(g: Builder) -> None:
    """All names for dynamic memory are the same bytes."""

    def another() -> tuple[str, str]:
        kind, name, each = g.pick(("int", "words", 1), ("char", "bytes", 4), ("int", "cells", 1))
        plain = g.pick("", " // plain") if g.annotated else ""
        declaration = f"extern __shared__ __align__(16) {kind} extern_{name}[];{plain}"
        return declaration, f"extern_{name}[{each} * (%s)]"

    declaration, element = another()
    part = g.slip(g.pick("T", f"{SLOTS} * T"), "T - 1", "1", f"{2 * SLOTS} * T - T + 1")
    g.emit("s[t] = 21;")
    if g.chance(0.5):
        g.emit(declaration, f"{element % f'{part} + t'} = 1;", f"acc += {element % 't'};")
        return
    doubles = g.helper("void", "int at", declaration, f"{element % 'at'} *= 2;")
    g.emit(f"{doubles}({g.pick('t', f'{part} + t')});", "acc += s[t];")
    g.barrier()
    g.emit("acc += s[T - 1 - t];")


@idiom(1, "few")
def own_links(g: Builder) -> None:
    """Each thread walks its own row by the numbers that it has stored there."""
    g.declare("links", 4 * max(*g.shape.counts, 8) + 8)
    g.emit(f"for (int i = 0; i < 4; i++) links[4 * t + i] = (t + i + u) & {g.slip(3, 7)};")
    with g.block("for (int n = 0, at = 0; n < 2 + v; n++)"):
        g.emit("const int next = links[4 * t + at];")
        g.emit(f"links[4 * t + at] = {g.slip('(next + 1) & 3', '4')};")
        g.emit(g.slip("", "((char *)links)[16 * t + 4] = 5;"), "at = next;")
