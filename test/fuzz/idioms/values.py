"""What the proof knows of a value: its range, whether all threads share it, and what it equals."""

from builder import Builder, idiom
from hazards import at_edge, race_if, unless_uniform
from integers import LONG, anything, expression, variables


@idiom(7, "few")
def integer_values(g: Builder) -> None:
    leaves = variables(g)
    if g.chance(0.15):
        sample = g.wide(0, 1, -1, 255, 2**31 - 1, 2**31, 2**32 + 1, 2**63 - 1, -(2**63))
        leaves += [anything(sample, LONG)] * 4
    guard = ""
    if g.chance(0.3):
        relation = g.pick("<", "<=", ">", ">=", "!=")
        guard = f"if ({expression(g, 1, leaves).text} {relation} {expression(g, 1, leaves).text})"
    with g.block(guard):
        g.emit(f"const auto x = {expression(g, g.pick(1, 2, 2, 3), leaves).text};")
        at_edge(g, "x")


@idiom(4, "small")
def uniform_values(g: Builder) -> None:
    own = g.slip("u", "t", "(t == T - 1)", "(t + u) / T", "t / 32")
    late = g.pick(1, 2, 5)
    g.emit(
        *g.pick(
            ["int x = 0;", f"if ({own} & 1) x = 1;"],
            ["int x = 0;", f"for (int k = 0; k < {own}; k++) x ^= in[k & 0] | 1;"],
            ["unsigned x = 0;", f"while (x * x < {own}) x++;"],
            [
                "unsigned x = 1;",
                f"for (int k = 0; k < 3 * v; k++) x = x * x + (k == {late}) * {own};",
            ],
            [
                "unsigned x = v, y = 1, z = 0;",
                f"for (int k = 0; k < 2 * v; k++) x = x * x + y, y = y * y + z, z = {own};",
            ],
            [
                "unsigned x = v;",
                f"for (int k = 0; k < 9; k++) {{ if (k == {own}) break; x = ~(x * x); }}",
            ],
            [f"unsigned x = {own};", "for (int k = 0; k < v; k++) x = x * x + 2;"],
            ["int x = 2;", f"switch ({own}) {{ case 0: x = 1; break; case 3: x = 4; }}"],
            [f"const int x = {g.slip('__syncthreads_count(t < 3)', 't < 3')};"],
            [f"const int x = {g.slip('__syncthreads_or(t == u)', 't == u')};"],
            ["int cell[2] = {0, 1};", f"cell[v & 1] = {own};", "const int x = cell[0];"],
            ["r[t] = t;", "__syncthreads();", f"const int x = r[{own} % T];"],
            [f"const int x = (t + {g.slip('T', '1')}) % T - t + v;"],
            [f"const int x = __builtin_popcount({own} * 0x01010100u + v) + ({own} > 0);"],
        )
    )
    unless_uniform(g, "x")


@idiom(1, "small")
def loaded_values(g: Builder) -> None:
    g.uses.add("data")
    g.emit(f"const int x = in[{g.slip('u + 1', 't + 1', 't / 2 + 1', '(t == 1) + 1')}];")
    unless_uniform(g, "x")


@idiom(2, "few")
def floats(g: Builder) -> None:
    """The proof knows only that one operation on the same operands gives the same result."""
    g.uses.add("no emulation")
    g.emit("const float f = u - 1.5f, h = v * 0.75f;")
    form = g.pick("twice", "twice", "twice", "uniform", "counter")
    if form == "uniform":
        g.emit(f"const int x = (int)(f * h + {g.slip('2.5f', 't', 't * 0.25f')});")
        unless_uniform(g, "x")
    elif form == "counter":
        g.uses.add("guarded barrier")
        with g.block(f"for (float k = {g.slip('0', 't * 0.25f')}; k < h; k += 0.5f)"):
            g.emit("s[t] = (int)k;", "__syncthreads();", "acc += s[T - 1 - t];")
            g.barrier()
        g.emit("__syncthreads();", "s[t] = 0;")
    else:
        g.emit("const float near = 1 + (u & 1) / 4096.0f, odd = h / (v & 2);")
        one, other = g.pick(
            ("f - h > 0", "h - f > 0"),
            ("f + h > 1", "f * h > 1"),
            ("f < h", "f < -h"),
            ("f + 1.5f < h", "f + 1.5f <= h"),
            ("f + 1 > h", "f + 2 > h"),
            ("odd < 1", "!(odd >= 1)"),
            ("(float)(u - 2) < h", "(float)(unsigned)(u - 2) < h"),
            ("f + 1e9f == 1e9f", "f + 1e9 == 1e9"),
            ("__builtin_floorf(f) > 0", "__builtin_ceilf(f) > 0"),
            ("fminf(f, h) > 0", "fmaxf(f, h) > 0"),
            ("FUSED(near, near, -1.00048828125f) > 0", "UNFUSED(near, near, -1.00048828125f) > 0"),
        )
        if "FUSED" in one:  # the compiler need not fuse
            g.uses.add("samples")
        race_if(g, f"({one}) != ({g.slip(one, other)})")


@idiom(2.5, "few", "lead")
def launch_facts(g: Builder) -> None:
    """Only the host code bounds the argument, so an annotated kernel has to check that on entry."""
    low = g.pick(0, 0, 1, 5, -3, -9, 2**31 - 4, 2**32 - 3)
    high = low + g.pick(1, 3, 6)
    g.wide_values = list(range(low - 1, high + 2))
    g.host.append(f"if (wide < {low} || wide > {high}) return;")
    tests = [f"wide > {g.slip(high, high - 1)}", f"wide < {g.slip(low, low + 1)}"]
    relation = g.pick(
        None,
        ("wide % 2", "wide % 2", "wide % 4"),
        ("wide % 3 == 2 || wide % 3 == -1", "wide % 3 == 2", "wide % 3 == 1"),
        (f"wide / 2 == {low // 2 + 1}", f"wide / 2 == {low // 2 + 1}", f"wide / 2 == {low // 2}"),
        (f"wide - {low} > (a & 3)", f"wide - {low} > (a & 3)", f"wide - {low} >= (a & 3)"),
        (f"wide - {low} >= shape.x", f"wide - {low} >= blockDim.x", f"wide - {low} + 1 >= T"),
    )
    if relation:
        g.host.append(f"if ({relation[0]}) return;")
        tests += [g.slip(*relation[1:])] * 3
        g.emit("acc += u;")
    if g.chance(0.3):
        g.emit(f"const long long x = wide * {g.pick(1, 2, -1)} + {g.pick('T', 't', 'u')};")
        at_edge(g, "x")
    else:
        race_if(g, g.pick(*tests), uniform=True)


@idiom(1, "few", "lead")
def late_condition(g: Builder) -> None:
    """A condition holds only on its own path, and in a launch that gets as far."""
    state = g.pick("assert", "__builtin_assume", "SMEM_REQUIRES" if g.annotated else "assert")
    where = g.slip("", "if (v == 1) ", "for (int k = 0; k < v; k++) ", "if (t > T) ")
    g.emit(f"{where}{state}(u {g.slip('<', '<=')} 2);")
    race_if(g, "u >= 2", uniform=True)


@idiom(0.3, "few")
def sentinel_pointer(g: Builder) -> None:
    sentinel = g.pick(-1, -8, 1, 0, 2**62)
    g.emit(f"const char *const bias = (const char *){g.wide(4096, sentinel)};")
    g.emit(f"const bool special = bias == (const char *){sentinel}LL;")
    race_if(g, g.slip("special && t > T", "special"))
