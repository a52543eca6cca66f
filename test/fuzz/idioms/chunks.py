"""Claims, by the attribute and by the library."""

from builder import Builder, idiom


@idiom(1)
def written_claims(g: Builder) -> None:
    """Every claimed element is written, so claims that overlap are a race in audit too."""
    s, count = g.array(), g.pick("1", "3", "4", "u + 1")
    if g.chance(0.5):
        first, stride = f"{g.permutation()} * {g.slip(f'({count})', f'({count} - 1)')}", "1"
    else:
        first, stride = g.permutation(), g.slip("T", "max(T - 1, 1)", "(T + 1) / 2")
    chunk = f"SMEM_CHUNK({count}, {stride}) " if g.annotated else ""
    g.emit(f"{chunk}int *mine = &{s}[{first}];")
    g.emit(f"for (int j = 0; j < {count}; j++) mine[j * ({stride})] = t;", "acc += mine[0];")
    g.barrier()
    g.emit(f"acc += {s}[{g.anywhere()}];")


@idiom(1, "annotated", "small")
def idle_claims(g: Builder) -> None:
    """Claims must not overlap even where they are not used."""
    count = g.pick("2", "3", "u + 1", "u")
    pitch = g.slip(f"({count})", f"({count} - 1)", "1")
    g.emit(f"SMEM_CHUNK({count}) int *mine = &s[T + t * {pitch} / {g.slip(1, 2)}];")
    g.emit(f"if ({count} > 0) acc += mine[0];")


def subscript(g: Builder, count: int, stride: str) -> str:
    """Lands on a claimed element, or slips to another of the same object."""
    at = g.pick(
        f"min(u, {g.slip(count - 1, count)})",
        f"(u + t) % {g.slip(count, count + 1)}",
        f"{count - 1} - min(u, {g.slip(count - 1, count)})",
    )
    if stride == "1":
        return at
    return f"({at}) * {stride}{g.slip('', ' + u / 3', ' + (t == 1) * u')}"


@idiom(4, "annotated", "small")
def claimed_subscripts(g: Builder) -> None:
    """Only reads, so that a subscript that leaves the claim is no race."""
    most, count = max(g.shape.counts), g.pick(1, 2, 2, 3)
    g.declare("cells", 12 * most + 8, filled=True)
    stride, first = g.pick(("1", "4 * t"), ("1", "4 * t"), ("T", "t"), ("2", "8 * t"))
    claim = f"SMEM_CHUNK({count}, {stride}) int *mine"
    here, there = f"&cells[4 + {first}]", f"&cells[4 + 4 * T + {first}]"
    at = subscript(g, count, stride)
    form = g.pick("plain", "null", "again", "loop", "moved", "copy", "load", "inner", "helper")
    g.emit(f"{claim} = {'nullptr' if form == 'null' else here};")
    if form == "null":
        test = g.pick("t < T - v", "v & 1", "t & 1")
        g.emit(f"if ({test}) mine = {here};", f"if ({test}) acc += mine[{at}];")
    elif form == "again" and stride != "2":
        g.emit(f"if ({g.pick('v & 1', 'v > 2')}) mine = {there};", f"acc += mine[{at}];")
    elif form == "loop" and stride != "2":
        with g.block("for (int k = 0; k < v; k++)"):
            g.emit(f"acc += mine[{at}];", f"mine = k & 1 ? {here} : {there};", "__syncthreads();")
    elif form == "moved":
        walk = f"for (int k = 0; k <= min(u, {g.slip(count - 1, count)}); k++, mine += {stride})"
        g.emit(*g.pick([f"mine += {at};", "acc += *mine;"], [f"{walk} acc += *mine;"]))
    elif form == "copy":
        g.emit(f"if (t == 0) COPY(mine + ({at}));", "COMMIT();", "WAIT(0);")
    elif form == "load":
        g.emit(f"acc += LOAD(mine + ({at}), 0);")
    elif form == "inner" and stride == "1":
        inner = g.random.randrange(1, count + 1)
        g.emit(f"SMEM_CHUNK({inner}) int *part = mine + ({subscript(g, count - inner + 1, '1')});")
        g.emit(f"acc += part[{g.slip('0', f'u / 3 * {inner}')}];")
    elif form == "inner" and stride == "2" and count > 1:
        g.emit(f"SMEM_CHUNK({g.slip(f'{count}, 2', '3')}) int *part = mine;", "acc += part[0];")
        g.emit(f"acc += part[{g.slip('2', 'u / 3')}];")
    elif form == "helper" and stride == "1":
        reads = g.helper("int", f"SMEM_CHUNK({count}) int *part, int at", "return part[at];")
        g.emit(f"acc += {reads}({g.pick('mine', there)}, {at});")
    else:
        g.emit(f"acc += mine[{at}];")


@idiom(2, "annotated", "small")
def library_chunks(g: Builder) -> None:
    most, width = max(g.shape.counts), g.pick(1, 2, 3, "u + 1")
    g.declare("cells", g.pick(4 * most, 4 * most, 4 * most + 3, 3 * most - 1))
    g.emit("smem::fill(cells, 7);")
    layout = g.pick("linear", "contiguous")
    g.emit(f"auto mine = smem::chunk(cells, smem::{layout}({width}));")
    g.emit(
        g.pick(
            f"for (unsigned i = 0; i < mine.size() + {g.slip('0', 'v / 3')}; i++) mine[i] = t;",
            f"if (mine.contains({g.slip('v', 'v / 2')})) mine[v] = t;",
            f"if (mine.size()) mine[v % (mine.size() + {g.slip(0, 1)})] = t;",
            "mine[v / 2] = t;",
        )
    )
    if g.chance(0.3):
        other = g.slip(f"smem::{layout}({width})", "smem::linear(4)", "smem::contiguous(4)")
        g.emit(f"auto same = smem::chunk(cells, {other});", "if (same.size()) acc += same[0];")
    g.barrier()
    g.emit("acc += cells[T - 1 - t];")
