"""What most kernels do: exchanges, strided loops, trees, tiles, control flow around barriers."""

from builder import SLOTS, Builder, idiom


@idiom(1.5)
def exchange(g: Builder) -> None:
    s = g.array()
    guard = f"if ({g.varying_test()}) " if g.chance(0.3) else ""
    at = g.name("at")
    g.emit(
        f"const int {at} = {g.own()};", f"{guard}{s}[{at}] {g.pick('=', '=', '^=')} {g.value()};"
    )
    if g.chance(0.3):
        g.emit(f"acc += {s}[{g.slip(at, f'{at} ^ 1', f'{at} / 2')}];")
    g.barrier()
    g.emit(f"acc += {s}[{g.anywhere()}];")


@idiom(1.5)
def block_stride(g: Builder) -> None:
    s, i = g.array(), g.name("i")
    end = g.pick(f"{SLOTS} * T", "u * T + v", "T + u", "3 * T - u", "3 * T")
    step = g.slip("T", "max(T - 1, 1)", "(T + 1) / 2", "32", "blockDim.x")
    start = g.permutation()
    body = g.pick(
        f"{s}[{i}] = {i};",
        f"{s}[{i}] ^= {s}[{g.slip(i, f'{i} / 2', f'{i} ^ 1')}];",
        f"s[{i}] = {g.slip('r', 's')}[{i} / 2];",
        f"{s}[{SLOTS} * T - 1 - {i}] = t;",
    )
    form = g.pick("for", "for", "while", "do", "goto", "pointer", "down", "pair", "skip")
    if form == "for":
        g.emit(
            f"for ({g.pick('int', 'unsigned', 'short')} {i} = {start}; {i} < {end}; {i} += {step})"
            f" {body}"
        )
    elif form == "while":
        g.emit(f"int {i} = {start};")
        with g.block("while (true)"):
            g.emit(f"if ({i} {g.slip('>=', '>')} {end}) break;", body, f"{i} += {step};")
    elif form == "do":
        g.emit(f"int {i} = {start};")
        with g.block("do", f"}} while ({i} < {end});"):
            g.emit(body, f"{i} += {step};")
    elif form == "goto":
        again = g.name("again")
        g.emit(f"int {i} = {start};")
        with g.block(f"{again}: if ({i} < {end})"):
            g.emit(body, f"{i} += {step};", f"goto {again};")
    elif form == "pointer":
        g.emit(f"for (int *p = {s} + {start}; p < {s} + ({end}); p += {step}) *p = t;")
    elif form == "down":
        g.emit(f"for (int {i} = {end} - 1 - {start}; {i} >= 0; {i} -= {step}) {body}")
    elif form == "pair":
        other = g.slip("2 * T", "T", "2 * T - 1", "2 * T + 1")
        with g.block(f"for (int {i} = t, j = 2 * t; {i} < 2 * T; {i} += T, j += {other})"):
            g.emit(f"s[j] = r[{i}];", f"s[j + {g.slip(1, 2)}] = {i};")
    else:
        with g.block(f"for (int {i} = {start}; {i} < {end}; {i} += {step})"):
            g.emit(f"if ({g.varying_test()}) {g.pick('continue', 'break')};", body)


@idiom()
def runs(g: Builder) -> None:
    """Each thread walks along its own stretch."""
    s = g.array()
    length = g.pick("u", "(v + 1)", "3", "4")
    kind = g.pick("int", "unsigned", "unsigned char", "long long")
    test = g.slip("<", "<=")
    p = g.permutation()
    g.emit(
        g.pick(
            f"for ({kind} j = 0; j {test} {length}; j++) {s}[{p} * {length} + j] = t;",
            f"for ({kind} j = 0; j < {length}; j++) {s}[j * {g.slip('T', '(T - 1)')} + {p}] = t;",
            f"for (int j = t * {length}; j {test} (t + 1) * {length}; j++) {s}[j] = j;",
            f"for (int j = 0; j < {length}; j++) {s}[{p} * 4 + (j + t) % {g.slip(4, 5)}] = j;",
            f"for (unsigned char j = 254; j != {g.slip(2, 3)}; j++)"
            f" {s}[{p} * 4 + (unsigned char)(j + 2)] = j;",
            f"for (int j = 0; j < ({'t & 3' if g.chance(0.5) else g.datum() + ' & 3'}); j++)"
            f" {s}[{p} * {g.slip(3, 2)} + j] = j;",
        )
    )


@idiom()
def halving(g: Builder) -> None:
    s, h = g.array(), g.name("h")
    first = g.pick("T / 2", "T >> 1", "T", "2 * T" if g.shape.power_of_two else "T")
    kind = g.pick("int", "unsigned")
    warp_tail = g.shape.all_divisible_by(32) and g.shape.power_of_two and g.chance(0.35)
    step = g.pick(f"{h} >>= 1", f"{h} /= 2")
    last = g.slip(16, 32, 64) if warp_tail else 0
    with g.block(f"for ({kind} {h} = {first}; {h} > {last}; {step})"):
        other = g.slip(f"t + {h}", f"t + {h} - 1", f"t + {h} / 2", "t + 1")
        with g.block(f"if (t {g.slip('<', '<=')} {h})"):
            g.emit(f"{s}[t] ^= {s}[{other}];")
            if g.slip(False, True):
                g.uses.add("guarded barrier")
                g.emit("__syncthreads();")
        g.barrier()
    if warp_tail:
        with g.block("if (t < 32)"), g.block(f"for (int {h} = {last}; {h} > 0; {h} >>= 1)"):
            g.emit(f"int x = {s}[t] ^ {s}[t + {h}];", g.slip("__syncwarp();", ""))
            g.emit(f"{s}[t] = x;", g.slip("__syncwarp();", ""))
    g.emit(f"if (t == {g.slip('0', 'T - 1')}) acc += {s}[0];")


@idiom()
def doubling(g: Builder) -> None:
    s, d = g.array(), g.name("d")
    step = g.pick(f"{d} *= 2", f"{d} <<= 1", f"{d} += {d}")
    with g.block(f"for ({g.pick('int', 'unsigned')} {d} = 1; {d} < T; {step})"):
        form = g.pick("scan", "modulo", "packed", "butterfly" if g.shape.power_of_two else "scan")
        if form == "scan":
            g.emit(f"int x = t >= {d} ? {s}[t - {d}] : 0;")
            g.barrier()
            g.emit(f"{s}[t] ^= x;")
        elif form == "modulo":
            g.emit(f"if (t % ({g.slip(2, 1)} * {d}) == 0) {s}[t] ^= {s}[t + {d}];")
        elif form == "packed":
            g.emit(
                f"int i = {g.slip(2, 1, 3)} * {d} * t;", f"if (i + {d} < T) {s}[i] ^= {s}[i + {d}];"
            )
        else:
            with g.block(f"if ((t ^ {d}) {g.slip('>', '!=')} t)"):
                g.emit(f"int x = {s}[t];", f"{s}[t] = {s}[t ^ {d}];", f"{s}[t ^ {d}] = x;")
        g.barrier()


@idiom()
def ping_pong(g: Builder) -> None:
    k = g.name("k")
    head = f"for (int {k} = 0; {k} < {g.pick('u', 'u + 1', '3', 'u + v')}; {k}++)"
    near = g.pick("(t + 1) % T", "T - 1 - t", "t / 2")
    form = g.pick("pointers", "parity", "flag", "ring")
    if form == "pointers":
        g.emit(f"int *from = s, *to = {g.pick('r', g.slip('s + T', 's + T - 1'))};")
        with g.block(head):
            g.emit(f"to[{g.permutation()}] = from[{near}];")
            g.barrier()
            g.emit("int *was = from;", "from = to;", f"to = {g.slip('was', 'from', 's')};")
        g.emit(f"acc += from[{near}];")
    elif form == "flag":
        g.emit("int side = 0;")
        with g.block(head):
            g.emit(f"s[side * T + t] = {g.value()};")
            g.barrier()
            g.emit(f"acc += s[side * T + {near}];")
            g.emit(
                g.slip(
                    g.pick("side ^= 1;", "side = 1 - side;", "side = !side;"),
                    "side = 1;",
                    f"side ^= {k} < 2;",
                )
            )
    else:
        stages = 2 if form == "parity" else 3
        ahead = g.slip(1, stages, 0)
        with g.block(head):
            g.emit(f"s[({k} + {ahead}) % {stages} * T + t] = s[{k} % {stages} * T + {near}];")
            g.barrier()


@idiom(1.5)
def tiles(g: Builder) -> None:
    """Load, meet, use, meet; with ways out of the loop."""
    s, k, done = g.array(), g.name("k"), g.name("done")
    jump = g.pick("", "break", "continue", f"goto {done}", "" if g.in_lambda else "return")
    place = g.slip(g.pick(0, 2), 1)
    with g.block(f"for (int {k} = 0; {k} < {g.pick('u', '2', 'v + 1', 'u + 2')}; {k}++)"):
        g.counters.append(k)
        leave = f"if ({g.barrier_test()}) {jump};" if jump else ""
        g.emit(leave if place == 0 else "", f"{s}[{g.own()}] = {g.value()};")
        g.barrier()
        g.emit(f"acc += {s}[{g.anywhere()}];", leave if place == 1 else "")
        g.barrier()
        g.emit(leave if place == 2 else "")
        g.counters.pop()
    g.emit(f"{done}:;" if jump.startswith("goto") else "", f"{s}[t] = 1 + t;")


@idiom()
def rows_and_columns(g: Builder) -> None:
    s = g.array()
    if g.shape.axes > 1:
        x, y, width, height = "threadIdx.x", "t / blockDim.x", "blockDim.x", "T / blockDim.x"
        if g.shape.axes == 2:
            y, height = "threadIdx.y", "blockDim.y"
    else:
        w = next(w for w in (8, 4, 2, 1) if g.shape.all_divisible_by(w))
        x, y, width, height = f"t % {w}", f"t / {w}", str(w), f"T / {w}"
    g.emit(f"const int x = {x}, y = {y}, w = {width}, h = {height};")
    if g.chance(0.5):
        pitch = g.slip(g.pick("w", "(w + 1)"), "(w - 1)", "h")
        g.emit(f"{s}[y * {pitch} + x] = t;")
        g.barrier()
        g.emit(f"acc += {s}[t % h * {pitch} + t / h];")
        return
    g.emit(f"const int columns = {g.pick('w + 1', '2 * w', 'w + (u & 1)')};")
    with g.block(f"for (int i = y; i < {g.pick('2 * h', 'h + (v & 1)')}; i += {g.slip('h', '1')})"):
        g.emit(
            f"for (int j = x; j {g.slip('<', '<=')} columns; j += w)"
            f" {s}[i * {g.slip('columns', 'w')} + j] = t;"
        )


@idiom()
def casts(g: Builder) -> None:
    s, p = g.array(), g.permutation()
    g.emit(
        g.pick(
            f"((int4 *){s})[t] = int4{{1, 2, 3, 4}};",
            f"*(int2 *)({s} + 4 * t + 2) = int2{{1, 2}};",
            f"((long long *){s})[2 * t + (u & 1)] = t;",
            f"((short *){s})[8 * t + {g.slip(7, 8)}] = 1;",
            f"((char *){s})[16 * t + {g.slip('u * 5', 'u * 6')}] = 1;",
            f"memset({s} + 4 * t, 0, {g.slip(16, 17, 20)});",
            f"memcpy(s + 4 * t, {g.slip('r', 's')} + {p}, 12);",
            f"((Pair *){s})[2 * t] = ((Pair *)r)[2 * t + {g.slip(1, 2)}];",
            f"*(int *)((size_t){s} + 16 * t + {g.slip(12, 16)}) = t;",
        )
    )
    g.emit(
        g.pick(
            f"acc += {s}[4 * t + {g.slip('u', 'u + 1', 'u + 4')}];",
            f"{s}[4 * t] = ((unsigned char *){s})[16 * t + {g.slip(15, 16)}];",
            f"acc += ((int4 *){s})[{g.slip('t', 't / 2', p)}].w;",
            f"((Pair *){s})[2 * t].low = 1;",
        )
    )
    if g.chance(0.4):
        g.barrier()
        fields = g.slip("Pair", "Bits")
        g.emit(
            g.pick(
                f"((char *){s})[{p}] = 1;",
                f"((short *){s})[{g.slip('t', 't & ~1')}] = 1;",
                f"if (t & 1) (({fields} *){s})[t / 2].high = 1;"
                f" else (({fields} *){s})[t / 2].low = 2;",
            )
        )


@idiom()
def selects(g: Builder) -> None:
    form = g.pick("pointer", "table", "indices", "struct")
    if form == "pointer":
        test = g.pick(g.uniform_test(), g.varying_test())
        g.emit(f"int *p = {test} ? s : {g.pick('r', 's + T', g.slip('s + 2 * T', 's + 1'))};")
        g.emit(f"p[{g.permutation()}] = t;")
    elif form == "table":
        g.emit(f"int *rows[2] = {{s, {g.slip(g.pick('r', 's + T'), 's + T / 2', 's')}}};")
        side = g.pick("u & 1", "0", "v / 2")
        g.emit(f"rows[{side}][t] = rows[1 - ({g.slip(side, 'v & 1', 't & 1')})][T - 1 - t];")
    elif form == "indices":
        g.emit("int at[3];", f"for (int j = 0; j < 3; j++) at[j] = {g.slip(3, 2)} * t + j;")
        g.emit(g.slip("", "at[u % 3] = t;"), f"s[at[{g.pick('0', '2', 'u % 3', 't % 3')}]] = t;")
    else:
        g.emit("struct { int *base; int pitch; } view = {s, " + str(g.slip(2, 1)) + "};")
        g.emit("view.base[t * view.pitch] = 1;", "view.base[t * view.pitch + 1] = 2;")


@idiom()
def broadcast(g: Builder) -> None:
    leader = g.pick("0", "T - 1", "u % T")
    test = g.slip(f"t == {leader}", "t < 2", "t % 32 == 0", "threadIdx.x == 0", "t <= u")
    g.emit(f"if ({test}) r[1] = {g.pick('u', 'v + 1', '1', 'u + t')};")
    g.barrier()
    if g.chance(0.4):
        g.emit("acc += r[1];")
        return
    if g.slip(False, True):
        g.uses.add("guarded barrier")
        g.emit("r[2 * T + t] = t & 1;")
        flag = "r[2 * T + t]"
    else:
        flag = "r[1]"
    with g.block(g.pick(f"if ({flag} & 1)", f"for (int j = {flag} & 3; j > 0; j--)")):
        g.emit(f"s[{g.own()}] = t;")
        g.barrier()
        g.emit(f"acc += s[{g.anywhere()}];")
        g.barrier()


@idiom()
def switches(g: Builder) -> None:
    if g.chance(0.5):
        with g.block("switch (t % 3)"):
            g.emit(f"case 0: s[t / 3 * 3] = 1; {g.slip('break;', '')}")
            g.emit(f"case 1: s[t / 3 * 3 + {g.slip(1, 0, 3)}] = 2; break;", "default: s[t] = 3;")
        return
    with g.block(f"switch ({g.uniform()})"):
        g.emit(f"case 0: s[{g.own()}] = 1; {g.slip('break;', '')}")
        g.emit(f"case 1: s[{g.own()}] = 2;")
        g.barrier()
        g.emit(f"case 2: acc += s[{g.anywhere()}]; {g.slip('break;', '')}", "default: s[t] = 3;")


@idiom()
def early_return(g: Builder) -> None:
    test = g.pick("t >= T - u", "t >= T / 2 + 1", g.uniform_test(), "t & 1")
    s = g.array()
    before = g.slip(False, True)
    g.emit(f"{s}[t] = t;" if before else "", "" if g.in_lambda else f"if ({test}) return;")
    g.emit("" if before else f"{s}[t] = t;")
    g.barrier()
    g.emit(f"acc += {s}[{g.anywhere()}];")


@idiom(0.5)
def masked_halo(g: Builder) -> None:
    """The first thread reads outside, and discards the value."""
    g.uses.add("schedule")
    back = g.pick("1", "blockDim.x / 2", "(u + 1)")
    g.emit("s[t] = t;")
    g.barrier()
    index = g.pick(f"t - (int)({back})", f"(unsigned)t - {back}")
    read = g.pick(f"t >= {back} ? s[{index}] : 0", f"s[{index}]")
    g.emit(f"const int above = {read};", f"acc += t >= {back} ? above : 0;")


@idiom(0.5)
def beside_masked_halo(g: Builder) -> None:
    """The first thread reads two neighbours, of which one is outside."""
    g.uses.add("schedule")
    g.emit("if (t == T - 1) s[0] = t;")
    g.barrier()
    g.emit("const int left = s[2 * t - 1], own = s[2 * t];", "acc += t ? 0 : own;")
    g.emit("acc += t > T ? left : 0;")


@idiom()
def halo(g: Builder) -> None:
    width = g.pick("1", "min(u, T)", "min(2, T)")
    g.emit(f"const int rim = {width};", f"s[t + {g.slip('rim', 'rim / 2', '1')}] = t;")
    with g.block(f"if (t {g.slip('<', '<=')} rim)"):
        g.emit("s[t] = 0;", f"s[t + T + {g.slip('rim', 'rim - 1')}] = 0;")
    g.barrier()
    g.emit("for (int j = -rim; j <= rim; j++) acc += s[t + rim + j];")


def arithmetic(g: Builder, depth: int, leaves: list[str]) -> str:
    """Any unsigned expression, free of undefined behaviour."""
    if depth == 0 or g.chance(0.15):
        return f"(unsigned){g.pick(*leaves)}"
    a, k = arithmetic(g, depth - 1, leaves), g.pick(1, 2, 3, 4, 5, 7, 8, 16, 31, 32, 33)
    if g.chance(0.35):
        b = arithmetic(g, depth - 1, [*leaves, "T", str(k)])
        return g.pick(
            f"({a} + {b})", f"({a} - {b})", f"({a} ^ {b})", f"({a} * {k}u + {b})", f"({a} * {b})",
            f"({a} < {b} ? {a} : {k}u)", f"({a} | {b})", f"({a} % ({b} % 64u + 1u))",
        )  # fmt: skip
    return g.pick(
        f"({a} + {k}u)", f"({a} - {k}u)", f"({a} * {k}u)", f"({a} / {k}u)", f"({a} % {k}u)",
        f"({a} ^ {k}u)", f"({a} & ~{k}u)", f"({a} << {k % 8})", f"({a} << {k % 8 + 24} >> 24)",
        f"(unsigned)(signed char){a}", f"(unsigned)(unsigned char)({a} * {k}u)", f"(~{a})",
        f"(unsigned)((int){a} / {k})", f"(unsigned)((int){a} % {k})", f"(unsigned)((int){a} >> 1)",
        f"(unsigned)(((unsigned long long){a} * 0x55555556u) >> 32)",
    )  # fmt: skip


@idiom(1.5)
def scatter(g: Builder) -> None:
    """Random indices for a few threads, so that they are as often distinct as not."""
    count = g.pick(2, 2, 3, 4, 8)
    first = g.random.randrange(max(min(g.shape.counts) - count, 0) + 1)
    looped = g.chance(0.4)
    with g.block(f"if (t >= {first} && t < {first + count})"):
        head = g.pick("j = 0; j < u; j++", "j = 1; j < 6; j *= 2", "j = 9; j > v; j /= 3")
        with g.block(f"for (int {head})" if looped else ""):
            for access in g.pick(["{} = t;"], ["{} = t;"], ["{} = t;", "acc += {};"]):
                rest = arithmetic(g, 1, ["u", "v", "j" if looped else "t"])
                index = g.pick("{}", "{}", f"({{}} + {rest})").format(
                    arithmetic(g, 2, ["t"] * 3 + ["u"])
                )
                g.emit(access.format(f"s[{index} % ({SLOTS}u * T)]"))


def tangle(g: Builder, depth: int = 2, in_loop: bool = False) -> None:
    """Random uniform control flow around writes, reads and barriers."""
    for _ in range(g.pick(2, 3, 4)):
        kind = g.pick("write", "read", "meet", "meet", "meet", "if", "loop", "jump")
        if kind == "write":
            g.emit(f"s[{g.pick('t', 't', 'T + t', '(' + g.uniform() + ' & 1) * T + t')}] = t;")
        elif kind == "read":
            g.emit(f"acc += s[{g.pick('0', 'T', '(' + g.uniform() + ' & 1) * T')} + (t + 1) % T];")
        elif kind == "jump" and in_loop:
            g.emit(f"if ({g.barrier_test()}) {g.pick('break', 'continue')};")
        elif kind == "if" and depth:
            with g.block(f"if ({g.barrier_test()})"):
                tangle(g, depth - 1, in_loop)
            if g.chance(0.4):
                with g.block("else"):
                    tangle(g, depth - 1, in_loop)
        elif kind == "loop" and depth:
            k = g.name("k")
            with g.block(f"for (int {k} = 0; {k} < {g.pick(g.uniform(), '2', '5')}; {k}++)"):
                g.counters.append(k)
                tangle(g, depth - 1, True)
                g.counters.pop()
        else:
            g.emit("__syncthreads();")


@idiom(3)
def tangled(g: Builder) -> None:
    g.emit("s[t] = t;")
    tangle(g)
    tangle(g)
    g.emit("acc += s[(t + 1) % T];")
