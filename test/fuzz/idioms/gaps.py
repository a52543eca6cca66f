"""Two accesses in or around loops, and a barrier that just lies between them, or just does not."""

from builder import Builder, idiom

MEET = "__syncthreads();"


def accesses(g: Builder) -> tuple[str, str]:
    pair = "s[t] = t;", "acc += s[(t + 1) % T];"
    return g.pick(pair, pair[::-1])


def loop(trips: str, *body: str, counter: str = "k") -> str:
    head = f"for (int {counter} = 0; {counter} < {trips}; {counter}++)"
    return f"{head} {{ acc += r[t]; {' '.join(body)} }}"


@idiom(5, "few")
def ends_of_loops(g: Builder) -> None:
    """No trip comes before the first or after the last, and there may be none at all."""
    one, other = accesses(g)
    n = g.pick("u + 1", "u + 1", "2 * u + 2", "5")
    inner = loop("v + 1", MEET, counter="j"), loop("v", MEET, counter="j")
    meet, jump = g.pick(MEET, MEET, inner[0]), g.pick("break;", "continue;")
    forms = g.pick(
        ([loop(n, one, meet), other], [loop(n, meet, one), other]),
        ([one, loop(n, meet, other)], [one, loop(n, other, meet)]),
        ([one, inner[0], other], [one, inner[1], other]),
        ([loop(n, one, meet), loop(n, other, meet)], [loop(n, meet, one), loop(n, other, meet)]),
        ([loop(n, one, MEET, other, inner[0])], [loop(n, one, MEET, other, inner[1])]),
        ([loop(n, one, meet), other], [loop(n, one, f"if (k + 1 < {n}) {meet}"), other]),
        ([one, loop(n, meet, other)], [one, loop(n, f"if (k) {meet}", other)]),
        (
            [loop(n, f"if (k == 2) {jump}", one, meet), other],
            [loop(n, one, f"if (k == 2) {jump}", meet), other],
        ),
    )
    g.emit(*g.slip(*forms))


@idiom(3, "few")
def distant_trips(g: Builder) -> None:
    """The accesses are one, two or three trips apart, in any order in the body."""
    one, other = accesses(g)
    first, apart = g.pick("0", "1", "v"), g.pick(1, 2, 2, 3)
    order = g.random.sample(["one", "other", "meet"], 3)
    earliest = int(order.index("meet") < order.index("one"))
    latest = apart - (order.index("meet") > order.index("other"))
    met = g.slip(g.pick(earliest, latest), earliest - 1, latest + 1)
    steps = {"one": (0, one), "other": (apart, other), "meet": (met, MEET)}
    body = (f"if (k == {first} + {steps[name][0]}) {steps[name][1]}" for name in order)
    g.emit(loop(g.pick("3 * u", "9"), *body))


@idiom(2, "few")
def barriers_in_some_trips(g: Builder) -> None:
    """Each of a loop's two barriers is needed in all but perhaps its first or last trip."""
    trips = g.pick("u", "3 * u + v", "40", "7")
    before = g.pick("k > 0", "k != 0"), g.pick("k > 1", "k & 1", "k > 0 && k != 5", "k < 30 && k")
    after = f"k + 1 < {trips}", g.pick(f"k + 2 < {trips}", "k != 5", "k % 8 != 7", "k < 6")
    early = g.chance(0.5)
    meet = f"if ({g.slip(*before if early else after)}) __syncthreads();"
    if g.chance(0.25):
        meet = (
            f"for (int q = {g.slip(0, 1)}; q <= {g.pick('k', 'v', 'k % 3')}; q++) __syncthreads();"
        )
    with g.block(f"for (int k = 0; k < {trips}; k++)"):
        g.emit(meet if early else "", "s[t] = k;")
        g.barrier()
        g.emit("acc += s[(t + 1) % T];", "" if early else meet)


@idiom(1, "few")
def one_barrier_between(g: Builder) -> None:
    """A write, a read and a barrier each happen in one trip, or outside the loops."""
    trips = g.pick("u + 1", "u + 2", "v + 3", "5", "u")
    last = f"{trips} - 1"
    written_in = g.pick("0", "0", "1", last)
    read_in = g.pick(written_in, f"{written_in} + 1", f"{written_in} + 2", "3", last)
    met_in = g.pick(written_in, read_in, f"{written_in} + 1", f"{read_in} - 1", f"{read_in} + 1")
    met_in = g.pick(met_in, met_in, met_in, f"{written_in} - 1", trips)
    steps = [
        (written_in, "s[t] = t;"),
        (read_in, "acc += s[(t + 1) % T];"),
        (met_in, g.pick(*["__syncthreads();"] * 4, "__syncwarp();")),
    ]
    g.random.shuffle(steps)
    loop = f"for (int k = 0; k < {trips}; k++)"
    first, end = g.pick((0, 3), (0, 3), (0, 3), (1, 3), (0, 2), (1, 2))
    g.emit(*(statement for _, statement in steps[:first]))
    for group in g.pick([steps[first:end]], [steps[first:end]], [steps[first:2], steps[2:end]]):
        with g.block(loop):
            g.emit("acc += r[t];", *(f"if (k == {trip}) {statement}" for trip, statement in group))
    g.emit(*(statement for _, statement in steps[end:]))
