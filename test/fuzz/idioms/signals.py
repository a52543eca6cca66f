"""Asynchronous copies, named barriers and mbarriers."""

from builder import Builder, idiom


@idiom(1.5)
def copy_ring(g: Builder) -> None:
    s, k, stages = g.array(), g.name("k"), g.pick(2, 3, 4)
    trips, mine = g.pick("u", "u + v", "5", "2 * u + 1"), g.permutation()
    with g.block(f"for (int {k} = 0; {k} < {stages - 1}; {k}++)"):
        g.emit(f"if ({k} < {trips}) COPY({s} + {k} * T + {mine});", "COMMIT();")
    with g.block(f"for (int {k} = 0; {k} < {trips}; {k}++)"):
        wait = f"WAIT({g.slip(stages - 2, stages - 1)});"
        late = g.slip(False, True)
        g.emit("" if late else wait)
        g.barrier()
        g.emit(wait if late else "")
        more = g.pick("", f"if ({k} + {stages - 1} < {trips}) ")
        g.emit(f"{more}COPY({s} + ({k} + {g.slip(stages - 1, stages)}) % {stages} * T + {mine});")
        g.emit(g.slip("", more, "if (t & 1) ") + "COMMIT();")
        g.emit(f"acc += {s}[{k} % {stages} * T + {g.pick('t', 'T - 1 - t', 't / 2')}];")
    g.emit("COMMIT();", g.slip("WAIT(0);", "", "WAIT(2);"))


@idiom(0.6, "small")
def refills(g: Builder) -> None:
    """A ring whose first copies are peeled off, or which an inner loop tops up."""
    stages, trips = g.pick(2, 3, 4), g.pick("2 * u", "u + 2 * v", "7")
    ahead, peeled = g.slip(stages, stages + 1), g.chance(0.4)
    slot = g.pick(f"fetched % {stages}", "stage")
    wrap = f"if (++stage == {g.slip(stages, stages - 1)}) stage = 0;"
    fetch = f"COPY(s + {slot} * T + t); COMMIT(); fetched++; {wrap}"
    g.emit(f"const int n = {trips};", "int fetched = 0, stage = 0;")
    if peeled:
        g.emit(*(f"if ({k} < n) {{ {fetch} }}" for k in range(ahead - 1)))
    with g.block("for (int k = 0; k < n; k++)"):
        head = (
            f"if (k + {ahead - 1} < n)"
            if peeled
            else f"while (fetched < n && fetched < k + {ahead})"
        )
        g.emit(f"{head} {{ {fetch} }}")
        # As cuda::pipeline does, since the instruction takes a constant.
        newer = g.slip("fetched - k - 1", "fetched - k", f"min(n - 1, {stages - 1})")
        cases = " ".join(f"case {most}: WAIT({most}); break;" for most in range(stages))
        g.emit(f"switch ({newer}) {{ {cases} default: WAIT({stages}); }}")
        g.barrier()
        g.emit(f"acc += s[{g.slip('k', '(k + 1)')} % {stages} * T + T - 1 - t];")
        g.barrier()
    g.emit("WAIT(0);")


@idiom(2, "small")
def copy_groups(g: Builder) -> None:
    """Some groups of copies, and the laxest wait that lets one of them be used."""
    count, size = g.pick(1, 2, 3, 4), g.pick(1, 1, 2, 4)
    g.declare("staged", 4 * size * max(g.shape.counts))
    used, newer = g.random.randrange(count), 0

    def element(slot: int, thread: str = "t") -> str:
        return f"({slot} * T + {thread}) * {size}"

    if g.chance(0.3):
        g.emit(f"acc += staged[{element(used)}];" if g.chance(0.5) else "COMMIT();")
    for slot in range(count):
        to = element(g.slip(slot, max(slot - 1, 0)))
        g.emit(f"COPY_BYTES(staged + {to}, {4 * size});")
        commits = slot == count - 1 or g.chance(0.8)
        if commits:
            g.emit(g.slip("", "if (u) ", "if (t) ") + "COMMIT();")
        newer += commits and slot >= used
    if g.chance(0.3):
        g.emit(f"for (int j = 0; j <= u; j++) {g.slip('', 'if (j) ')}COMMIT();")
        newer += 1
    wait = g.slip("", "if (u != 2) ", "if (t) ") + f"WAIT({g.slip(newer - 1, newer)});"
    own = g.chance(0.5)
    g.emit(*g.slip((wait, "" if own else "__syncthreads();"), ("__syncthreads();", wait)))
    thread = g.slip("t", "(t + 1) % T") if own else "T - 1 - t"
    at = f"staged[{element(used, thread)} + {size - 1}]"
    g.emit(g.pick(f"acc += {at};", f"acc += {at};", f"{at} = t;"), "WAIT(0);")


@idiom(1, "small")
def drained_copies(g: Builder) -> None:
    """Groups that no closed form counts, and waits that leave none in flight."""
    with g.block(f"for (int tile = 0; tile < {g.pick('u', 'v', 3)}; tile++)"):
        g.emit("COPY(s + t);")
        with g.block(f"for (int k = 0; k < {g.pick('tile', 'u ^ tile', 'v')}; k++)"):
            g.emit("COMMIT();", f"WAIT({g.slip(0, 1)});", "__syncthreads();", "COPY(r + t);")
            g.emit("acc += s[T - 1 - t];", g.slip("COMMIT();", "", "if (u) COMMIT();"), "WAIT(0);")
            g.barrier()
            g.emit("COPY(s + t);", "acc += r[T - 1 - t];")
        g.emit(*g.slip(("COMMIT();", "WAIT(0);"), ("WAIT(0);", "COMMIT();"), ("COMMIT();",)))
        g.barrier()
        g.emit("acc += s[T - 1 - t];")
        g.barrier()


@idiom(1, "teams")
def teams(g: Builder) -> None:
    s, size = g.array(), g.pick(32, 64) if g.shape.all_divisible_by(64) else 32
    g.uses.add("schedule")
    first = 5 if size == 32 else 9  # one barrier must not be given two counts
    number = g.slip(f"{first} + t / {size}", str(first), f"{first} + t / {size} % 2")
    with g.block("for (int j = 0; j <= u; j++)" if g.chance(0.5) else ""):
        g.emit(f"{s}[t] = {g.value()};", f"MEET({number}, {g.slip(size, 32)});")
        g.emit(f"acc += {s}[t ^ {g.slip(size - 1, 2 * size - 1)}];")
        g.emit(g.slip(f"MEET({number}, {size});", "", "__syncwarp();"))


@idiom(0.7, "teams")
def roles(g: Builder) -> None:
    """Two roles, each with its own instructions for a barrier that is not aligned."""
    s, meet = g.array(), "MEET_ANYWHERE(T);"
    g.uses |= {"schedule", "no emulation"}
    write, read = f"{s}[t] = {g.value()};", f"acc += {s}[t % 32];"
    with g.block("for (int j = 0; j <= u; j++)" if g.chance(0.5) else ""):
        with g.block("if (t < 32)"):
            g.emit(*g.slip((write, meet, meet), (meet, write, meet), (meet, meet, write)))
        with g.block("else"):
            g.emit(*g.slip((meet, read, meet), (read, meet, meet), (meet, meet, read)))


def hand_over(g: Builder, wait: str, arrive: str) -> None:
    """The first warp fills slots for the others. Barriers 0 and 1 say "full", 2 and 3 "empty"."""
    s, slots, trips = g.array(), g.pick(1, 2), g.pick("u", "u + v", "4", "2 * u")
    g.uses.add("schedule")
    slot, lap = f"j % {slots}", f"j / {slots}"

    def emit_pair(access: str, signal: str) -> None:
        g.emit(*g.slip((access, signal), (signal, access)))

    head = f"for (int j = 0; j < {trips}; j++)"
    with g.block("if (t < 32)"), g.block(head):
        empty = wait.format(f"2 + {slot}", g.slip(f"({lap} + 1) & 1", "0", f"{lap} & 1"))
        g.emit(f"if (j >= {g.slip(slots, slots + 1)}) {empty}")
        emit_pair(f"{s}[{slot} * 32 + t] = j;", arrive.format(slot))
    with g.block("else"), g.block(head):
        g.emit(wait.format(slot, g.slip(f"{lap} & 1", "0", "1")))
        emit_pair(
            f"acc += {s}[{g.slip(slot, f'(j + 1) % {slots}')} * 32 + t % 32];",
            f"if (j + {slots} < {trips}) " + arrive.format(f"2 + {slot}"),
        )


@idiom(1, "teams")
def named_hand_over(g: Builder) -> None:
    count = g.slip("T", "64")
    hand_over(g, f"MEET(1 + {{0}}, {count});", f"PASS(1 + {{0}}, {count});")


def declare_mbarriers(g: Builder, count: str) -> None:
    g.emit("__shared__ __align__(16) size_t m[4];", f"if (t < 4) INIT(m[t], {count});")
    g.barrier()


@idiom(1.5, "teams", "once")
def mbarrier_hand_over(g: Builder) -> None:
    declare_mbarriers(g, f"t < 2 ? {g.slip(32, 16)} : {g.slip('T - 32', '32', '1')}")
    hand_over(g, "AWAIT(m[{0}], {1});", "SIGNAL(m[{0}]);")


@idiom(1.5, "once")
def split_barrier(g: Builder) -> None:
    s = g.array()
    g.uses.add("schedule")
    count = g.slip("T", "T / 2", "T - 1")
    if count != "T":
        g.uses.add("miscounted")
    declare_mbarriers(g, count)
    with g.block(f"for (int j = 0; j < {g.pick('u', '3', '1')}; j++)"):
        steps = [f"{s}[{g.own()}] = j;", "SIGNAL(m[0]);", f"AWAIT(m[0], {g.slip('j & 1', '0')});"]
        steps += [f"acc += {s}[{g.anywhere()}];", "SIGNAL(m[1]);", "AWAIT(m[1], j & 1);"]
        if (early := g.slip(0, 1, 3, 4)) > 0:
            steps.insert(early - 1, steps.pop(early))
        g.emit(*steps)


@idiom(1.5, "teams", "once")
def delegated_arrival(g: Builder) -> None:
    """The first thread of each warp, or of the block, arrives for the others."""
    g.uses.add("schedule")
    by_warp = g.chance(0.7)
    declare_mbarriers(g, g.slip("T / 32", "T / 32 - 1") if by_warp else "1")
    leader = g.slip("t % 32 == 0", "t % 32 == 1", "t < T / 32") if by_warp else "t == 0"
    meet = "__syncwarp();" if by_warp else "__syncthreads();"
    with g.block(f"for (int j = 0; j < {g.pick('u', '2', '1')}; j++)"):
        for number, access in enumerate(["s[t] = j;", f"acc += s[{g.pick('T - 1 - t', '1')}];"]):
            gather = g.slip(meet, "", "__syncwarp(0xffffu << (t & 16));")
            g.emit(*g.slip((access, gather), (gather, access)))
            g.emit(f"if ({leader}) SIGNAL(m[{number}]);")
            g.emit(g.slip("", "if (t % 32 == 0) ") + f"AWAIT(m[{number}], j & 1);")


@idiom(1.5, "teams", "once")
def ring_of_phases(g: Builder) -> None:
    """A hand-over in which each side keeps its stage and its parity in variables."""
    g.uses.add("schedule")
    stages, trips = g.pick(2, 2, 3, 4), g.pick("3 * u", "u + 4 * v", "9")
    g.emit(f"__shared__ __align__(16) size_t m[{2 * stages}];")
    g.emit(f"if (t < {2 * stages}) INIT(m[t], t < {stages} ? 32 : T - 32);")
    g.barrier()
    sides = [
        ("if (t < 32)", 1, stages, 0, "s[stage * 32 + t] = j;"),
        ("else", 0, 0, stages, "acc += s[stage * 32 + 31 - t % 32];"),
    ]
    for head, parity, waits, signals, access in sides:
        with g.block(head):
            g.emit(f"int stage = 0, parity = {g.slip(parity, 1 - parity)};")
            with g.block(f"for (int j = 0; j < {trips}; j++)"):
                steps = [f"AWAIT(m[{waits} + stage], parity);", access]
                steps.append(f"SIGNAL(m[{signals} + stage]);")
                if (early := g.slip(0, 1, 2)) > 0:
                    steps.insert(early - 1, steps.pop(early))
                flip = g.slip("parity ^= 1", f"parity = {1 - parity}", "parity ^= j < 6")
                g.emit(*steps, f"if (++stage == {stages}) stage = 0, {flip};")
