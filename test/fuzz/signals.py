"""Parts that use asynchronous copies, named barriers and mbarriers."""

from builder import Builder
from idioms import Idiom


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


def teams(g: Builder) -> None:
    s, size = g.array(), g.pick(32, 64) if g.shape.all_divisible_by(64) else 32
    g.uses.add("schedule")
    first = 5 if size == 32 else 9  # one barrier must not be given two counts
    number = g.slip(f"{first} + t / {size}", str(first), f"{first} + t / {size} % 2")
    with g.block("for (int j = 0; j <= u; j++)" if g.chance(0.5) else ""):
        g.emit(f"{s}[t] = {g.value()};", f"MEET({number}, {g.slip(size, 32)});")
        g.emit(f"acc += {s}[t ^ {g.slip(size - 1, 2 * size - 1)}];")
        g.emit(g.slip(f"MEET({number}, {size});", "", "__syncwarp();"))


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


def named_hand_over(g: Builder) -> None:
    count = g.slip("T", "64")
    hand_over(g, f"MEET(1 + {{0}}, {count});", f"PASS(1 + {{0}}, {count});")


def declare_mbarriers(g: Builder, count: str) -> None:
    g.emit("__shared__ __align__(16) size_t m[4];", f"if (t < 4) INIT(m[t], {count});")
    g.barrier()


def mbarrier_hand_over(g: Builder) -> None:
    declare_mbarriers(g, f"t < 2 ? {g.slip(32, 16)} : {g.slip('T - 32', '32', '1')}")
    hand_over(g, "AWAIT(m[{0}], {1});", "SIGNAL(m[{0}]);")


def split_barrier(g: Builder) -> None:
    s = g.array()
    g.uses.add("schedule")
    declare_mbarriers(g, g.slip("T", "T / 2", "T - 1"))
    with g.block(f"for (int j = 0; j < {g.pick('u', '3', '1')}; j++)"):
        steps = [f"{s}[{g.own()}] = j;", "SIGNAL(m[0]);", f"AWAIT(m[0], {g.slip('j & 1', '0')});"]
        steps += [f"acc += {s}[{g.anywhere()}];", "SIGNAL(m[1]);", "AWAIT(m[1], j & 1);"]
        if (early := g.slip(0, 1, 3, 4)) > 0:
            steps.insert(early - 1, steps.pop(early))
        g.emit(*steps)


def fitting_idioms(g: Builder) -> list[Idiom]:
    """Named barriers count whole warps, and an mbarrier is initialised once."""
    idioms: list[Idiom] = [copy_ring]
    once = not g.counters and min(g.shape.counts) >= 4
    if once:
        idioms.append(split_barrier)
    if g.shape.all_divisible_by(32) and min(g.shape.counts) >= 64 and max(g.shape.counts) <= 128:
        idioms += [teams, named_hand_over, *[mbarrier_hand_over] * once]
    return idioms
