"""Loops of every form and integer type: their trip counts, and the values of their variables."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from builder import Builder, idiom
from hazards import at_edge
from integers import NARROW, UNSIGNED, Type, any_type


@dataclass
class Loop:
    """Its counter is `i`, and `n` counts its trips."""

    declarations: list[str]
    test: str
    steps: list[str]
    uniform: bool = True
    exits: list[str] = field(default_factory=list)  # further conditions that end it


def first_value(g: Builder, kind: Type, span: int, down: bool) -> tuple[int, bool]:
    """Where a counter that moves by `span` starts, and whether it comes near an end of its type."""
    low = g.pick(0, 0, 0, 1, 5, -span // 2 if kind.signed else 0)
    if kind.wraps and g.chance(0.4):
        low = g.pick(
            kind.high - span - g.pick(-1, 0, 1, 2),
            kind.high - span // 2,
            kind.high // 2 - span // 2,
            kind.low,
        )
    elif g.chance(0.1):
        low = g.pick(kind.high - span - 4000, kind.low + 4000)
    near = kind.wraps and (low - (span + 40) * down < kind.low or low + 2 * span + 40 > kind.high)
    return (low + span if down else low), near


def even_steps(g: Builder) -> Loop:
    kind, down = any_type(g), g.chance(0.3)
    trips = g.pick(1, 2, 3, 5, 8, 13, 13, 40, 70, 150)
    pace = g.pick(1, 1, 1, 2, 2, 3, 4, 7, 16)
    if kind.wraps and g.chance(0.15):
        trips, pace = g.pick(3, 6, 7), 2 ** (kind.bits - 3) + g.pick(0, 1, 3)
    start, may_run_on = first_value(g, kind, trips * pace, down)
    sign = "-" if down else "+"
    relation = g.pick(">", ">=", "!=") if down else g.pick("<", "<", "<=", "!=", "!=")
    end = start + trips * pace * (-1 if down else 1) + g.pick(0, 0, pace // 2, pace - 1)
    first, last, step = kind.constant(start), kind.constant(end), kind.constant(pace)
    varies = g.pick("", "", "", "u", "t")
    if varies:
        first += f" {sign} {varies}"
    moves = g.pick("", "u", "u", "v", "t", f"u * {step}")
    if moves:
        last += f" {sign} {moves}"
    if g.chance(0.15):
        step, may_run_on = g.pick("(u + 1)", "T"), may_run_on or relation == "!="
    may_run_on |= relation == "!=" and (pace > 1 or bool(varies))
    end_type = kind if g.chance(0.8) else any_type(g)
    test = f"i {relation} end"
    if relation != "!=" and g.chance(0.2):
        test = f"i {sign} {step} {relation} end"
    declarations = [f"{kind.name} i = {first};", f"const {end_type.name} end = {last};"]
    loop = Loop(declarations, test, [f"i {sign}= {step}"], "t" not in (varies, moves))
    if may_run_on or end_type is not kind:
        loop.exits.append(f"n >= {trips + g.pick(0, 3, 20, 140)}")
    return loop


def stepping_over(g: Builder) -> Loop:
    """It ends at a bound, or at a value that the counter may never take."""
    kind, stop = any_type(g), g.pick(*NARROW[:2], UNSIGNED)
    pace, bound = g.pick(1, 2, 2, 3, 4), g.pick(20, 100, 300)
    last = g.pick(f"{bound} + u", f"u * {bound // 3}", "")
    last = last or f"({kind.name}){g.wide(0, 1, 7, bound)}"
    at = g.pick("t", "u * 85", "u + 3", "v - 1", "2 * v + 1")
    declarations = [f"{kind.name} i = {g.pick(0, 0, 0, 4, 'u')};", f"const auto end = {last};"]
    declarations.append(f"const {stop.name} stop = {at};")
    exits = ["i == stop", *["n >= 300"] * (kind.bits == 8)]
    return Loop(declarations, "i < end", [f"i += {pace}"], at != "t", exits)


def geometric(g: Builder) -> Loop:
    kind = any_type(g)
    top = 2 ** g.pick(3, 5, kind.bits - 4, kind.bits - 3) + g.pick(0, 0, 1, -1)
    first, test, step = g.pick(
        (g.pick("1", "u + 1", "t + 1"), f"i < {kind.constant(top)}", g.pick("i *= 2", "i *= 3")),
        ("1", f"i <= {kind.constant(top)} + u", "i += i"),
        (f"{kind.constant(top)} + u", g.pick("i > 0", "i", "i > u"), g.pick("i >>= 1", "i /= 3")),
        (f"{kind.constant(top)} + t", "i > 1", "i = (i + 1) / 2"),
        ("u * 9 + t", "i", "i &= i - 1"),
        ("u + 1", "i != 0" if not kind.signed else "i < 30", "i <<= 1"),
    )
    return Loop([f"{kind.name} i = {first};"], test, [step], "t" not in first.split())


def companion(g: Builder, loop: Loop) -> None:
    """Adds a variable `j` that changes along with the counter."""
    k, m, first = g.pick(1, 2, 3, 4, 5, 6, 9, 33), g.pick(2, 3, 4, 5, 8, 9), g.pick(0, 0, 1, "u")
    kind = g.pick("int", "int", "unsigned", "unsigned char", "short", "long long")
    step = g.pick(
        f"j += {g.pick(1, 3, 100, 'u', 'T')}",
        f"j -= {k}",
        f"j = (j + 1) % {m}",
        f"j = j == {m - 1} ? 0 : j + 1",
        f"j = j + 1 >= {m} ? 0 : j + 1",
        f"j = (j + {k}) & 7",
        f"j ^= {k}",
        f"j = {k} - j",
        f"j ^= ++other == {m}, other %= {m}",
        f"j = other, other = {g.pick('n', 'n & 3', 'u')}",
        "j ^= other, other ^= j, j ^= other",
        f"j = {g.pick('i', 'n', 'n % 3', 'n * 2 + u')}",
        f"j += n < {k}",
        f"j += n + {m} < {g.pick('4 * u', '12')} ? 2 : 0",
        f"j += n >= {k}",
        f"j += n == {k} ? 2 : 1",
        f"j += {g.pick('n', 'n & 1', '(i & 2) != 0')}",
        f"j = j < {k} ? j + 1 : j",
        f"j = n % 7 < 5 ? (j < {m} ? j + 1 : j) : (j > 0 ? j - 1 : j)",
        f"j = (j * 3 + 1) % {k + 7}",
        f"j = j / 2 + {k}",
        "j = [&] { auto x = j; for (int q = 0; q < u; q++) x += 2; return x; }()",
    )
    loop.declarations += [f"{kind} j = {first};", f"int other = {g.pick(0, 1)};"]
    loop.steps.insert(g.pick(0, 1), step)


@contextmanager
def written(g: Builder, loop: Loop) -> Iterator[None]:
    """Emits the loop in one of its forms, around a body."""
    g.emit(*loop.declarations, "int n = 0;")
    tests = [loop.test, *(f"!({end})" for end in loop.exits)]
    leaves = [f"if ({end}) break;" for end in loop.exits]
    if g.chance(0.4):
        g.random.shuffle(tests)
        tests, leaves = [" && ".join(tests)], []
    late = leaves if g.chance(0.3) else []
    steps = ", ".join([*loop.steps, "n++"])
    form, again = g.pick("for", "for", "while", "do", "forever", "goto"), g.name("again")
    head, tail = {
        "for": (f"for (; {tests[0]}; {steps})", "}"),
        "while": (f"while ({tests[0]})", "}"),
        "do": ("do", f"}} while ({steps}, {tests[0]});"),
        "forever": (f"for (;; {steps})", "}"),
        "goto": (f"{again}: if ({' && '.join(tests)})", "}"),
    }[form]
    with g.block(head, tail):
        g.emit(f"if (!({tests[0]})) break;" if form == "forever" else "")
        g.emit(*leaves if form != "goto" and not late else [])
        g.emit("acc += in[0];")  # the watcher ends an endless loop only at an access
        if form in ("for", "do", "forever") and not late and g.chance(0.2):
            g.emit(f"if ({g.pick('n & 1', 'n % 3 == u', 'n < 2', 'i & 4')}) continue;")
        yield
        g.emit(*late if form != "goto" else [])
        g.emit(f"{steps};" if form in ("while", "goto") else "")
        g.emit(f"goto {again};" if form == "goto" else "")


def probe(g: Builder, loop: Loop, variable: str) -> None:
    if g.chance(0.15):
        loop.exits.append(g.pick("n == u + 4", "n > 6 * v", "n % 5 == 4 && u == 2"))
    inside = g.chance(0.6)
    with written(g, loop):
        if inside:
            at_edge(g, variable, loop.uniform)
    if not inside:
        at_edge(g, variable, loop.uniform)


@idiom(7, "few")
def trip_counts(g: Builder) -> None:
    loop = g.pick(even_steps, even_steps, even_steps, stepping_over, geometric)(g)
    probe(g, loop, g.pick("i", "i", "n"))


@idiom(5, "few")
def closed_forms(g: Builder) -> None:
    end = g.pick("4 * u", "u + 4 * v", "12", "50", "20 * u + t", "")
    test = f"i < {end or f'(int){g.wide(0, 1, 2, 13, 70)}'}"
    loop = Loop(["int i = 0;"], test, ["i++"], "+ t" not in end)
    if g.chance(0.25):
        loop = even_steps(g)
    companion(g, loop)
    probe(g, loop, "j")


@idiom(1.5, "few")
def wrapping_stride(g: Builder) -> None:
    """A narrow counter that wraps round comes to the elements of other threads."""
    kind = g.pick("unsigned char", "signed char")
    g.declare("ring", 256)
    trips = g.pick(f"{g.slip(256, 264)} / T", "30 * u", "100")
    step = f"i {g.pick('+', '-')}= {g.slip('T', 'T + 1')}"
    with written(g, Loop([f"{kind} i = t;"], f"n < {trips}", [step])):
        g.emit("ring[(unsigned char)i] = t;")


@idiom(2, "few")
def wrapping_index(g: Builder) -> None:
    """An unsigned index that wraps round, in every iteration or between those that use it."""
    g.declare("line", 128)
    trips = g.pick("u + 2", "4 * u", "") or f"(unsigned){g.wide(0, 1, 3, 9)}"
    pitch = g.slip("T", "(T - 1)")
    first, step, test = g.pick(
        ("t", f"(unsigned){pitch}", ""),
        ("t", g.slip("blockDim.x", "(blockDim.x - 1)"), "i % 2 == 0"),
        ("120 + t", f"(0u - {pitch})", ""),
        ("t", f"(0x80000000u + {g.slip('T', '1', 'T / 2 - 1')})", "i % 2 == 0"),
        ("t", f"({g.slip('0x40000000u', '0x40000001u')})", "i % 4 == 0"),
        ("t", f"(0x55555555u + {g.slip('T', '0')})", "i == 0 || i == 3"),
        (f"t - 2u * {pitch}", f"(unsigned){pitch}", "i >= 2"),
    )
    with g.block(f"for (unsigned i = 0; i < {trips}; i++)"):
        g.emit(f"{f'if ({test}) ' if test else ''}line[i * {step} + ({first})] = t;")


@idiom(1, "small")
def pointer_counters(g: Builder) -> None:
    step = g.slip("T", "(T - 1)")
    head = g.pick(
        f"int *p = s + t; p != s + t + u * {step}; p += {step}",
        f"int *p = s + t; p {g.slip('<', '<=')} s + 4 * T; p += {step}",
        f"int *p = s + 3 * T + t; p >= s + T; p -= {step}",
        f"int *p = s + 4 * t; p {g.slip('<', '<=')} s + 4 * t + u + 1; p++",
        f"int *p = s + 4 * t + 3; p != s + 4 * t + {g.slip(3, 2)} - u; p--",
    )
    with g.block(f"for ({head})"):
        g.emit(g.pick("*p = t;", "*p ^= 1;", f"p[{g.slip('0', '-1')}] = t;"))


@idiom(1)
def carried_rows(g: Builder) -> None:
    """A column that wraps around, and a row that takes the carry."""
    kind, width, step = g.pick("int", "unsigned"), g.pick(3, 5, 8, 35), g.pick("T", "T", 7, 40)
    start = g.pick(f"t % {width}", f"t % {width}", "t", f"(t + u) % {width + 1}")
    g.emit(f"{kind} row = t / {width}, column = {start};")
    probed = g.pick("", "row", "column", f"row * {width} + column")
    with g.block(f"for (int n = 0; n < {'3 * u + 2' if probed else 'u + 1'}; n++)"):
        if probed:
            g.emit(f"const int y = {probed};")
            at_edge(g, "y")
        else:
            g.emit(f"s[(row * {g.slip(width, width - 1)} + column) % (4 * T)] = t;")
        g.emit(f"column += {step if probed else 'T'};")
        g.emit(f"row += column / {g.slip(width, width + 1)};", f"column %= {width};")


@idiom(1)
def picked_values(g: Builder) -> None:
    """A variable that each iteration keeps or sets, as the index of a greatest element."""
    kind = g.pick("int", "int", "unsigned", "long long", "short")
    g.emit(f"{kind} best = {g.pick(0, -1, 'u', 'v + 2', 't', 40)};")
    head = g.pick(
        "int i = u + 1; i < 3 * v + 5; i++",
        "int i = 0; i <= 4 * u + v; i += 2",
        "int i = 4 * u + 6; i > v; i--",
        "int i = t % 3; i < 5 * u; i++",
    )
    inside = g.chance(0.3)
    with g.block(f"for ({head})"):
        test = g.pick(f"(({g.datum()}) >> (i & 7)) & 1", "(i * i + v) % 3", "i + u > best")
        picked = g.pick("i", "i", "i + u", "9 - i", "i % 4", "i * u", "i < 7 ? i : u")
        g.emit(f"if ({test}) best = {picked};")
        if g.chance(0.2):
            g.emit(f"if (i == 2 * u + 1) {g.pick('break', 'best++', 'best = v')};")
        if inside:
            at_edge(g, "best")
    if not inside:
        g.emit(f"const long long y = {g.pick('best', 'best - u', 'best - 3 * v', 'best - 4 * u')};")
        at_edge(g, "y")


@idiom(1)
def swapped_rows(g: Builder) -> None:
    """Row numbers that change places, as in a factorisation with pivots."""
    g.emit(f"{g.pick('int', 'int', 'unsigned')} row = threadIdx.x;")
    g.emit("const int width = blockDim.x, base = t - threadIdx.x;")
    with g.block("for (int i = 0; i < u + 2 * v && i < width; i++)"):
        g.emit("s[base + row] = t * 7 % 5;")
        g.barrier()
        if g.chance(0.5):
            g.emit("int pivot = i;")
            with g.block(f"for (int j = i + 1; j {g.slip('<', '<=')} width; j++)"):
                mine = g.slip("", " + t % 2 * j")
                g.emit(f"if (s[base + j]{mine} >= s[base + pivot]) pivot = j;")
        else:
            limit = g.slip("width", "(width + 2)")
            g.emit(f"const int pivot = (unsigned)(s[base + {g.slip('i', 'row')}] + v) % {limit};")
        g.barrier()
        first = g.slip("i", "i + 1")
        other = g.slip("else if (row == i)", "if (row == i)", "else if (row <= i)", "else if (u)")
        test = g.slip(g.pick("true", "v != 1", "pivot > 1"), "t % 3")
        g.emit(f"if ({test}) {{ if (row == pivot) row = {first}; {other} row = pivot; }}")
    g.emit("s[base + row] = t;")
