"""Warp barriers, shuffles and votes."""

from builder import Builder, idiom
from hazards import at_edge, unless_uniform

FULL = "0xffffffffu"


@idiom(1.5)
def warp_barriers(g: Builder) -> None:
    s = g.array()
    width = g.pick(32, 32, 16, 8)
    ones = hex((1 << width) - 1) + "u"
    mask = f"{ones} << (t & 31 & ~{width - 1})" if width < 32 else g.pick("", FULL)
    guard = g.pick("", "", f"if (t < {width})", f"if (t / {width} == u)", "if (u > 1)")
    if guard == f"if (t < {width})":
        mask = ones
    narrower = "0xfu << (t & 28)"

    def meet() -> None:
        g.emit(g.slip(f"__syncwarp({mask});", "", f"__syncwarp({narrower});"))

    near = g.pick(
        f"t ^ {g.slip(width // 2, width)}",
        f"t / {width} * {width}",
        f"(t & ~{width - 1}) + (t + 1) % {g.slip(width, 2 * width)}",
    )
    with g.block(guard), g.block("for (int j = 0; j <= u; j++)" if g.chance(0.4) else ""):
        g.emit(f"{s}[t] = {g.value()};")
        meet()
        g.emit(f"acc += {s}[min({near}, T - 1)];")
        meet()


@idiom(2.5, "warps")
def warp_masks(g: Builder) -> None:
    """A warp barrier orders two lanes only if both take it, and its mask names both."""
    form = g.pick("residues", "all but one", "ballot", "sometimes", "no barrier")
    g.emit("s[t] = t + u;")
    if form == "residues":
        g.emit("__syncwarp(0x55555555u << (t & 1));", f"acc += s[t ^ {g.slip(2, 1, 32 + 2)}];")
    elif form == "all but one":
        lane = g.pick(0, 31)
        g.emit(f"if (t % 32 != {lane}) __syncwarp({hex(2**32 - 1 - 2**lane)}u);")
        reader, writer = g.slip((5, 6), (lane, 6), (5, lane))
        g.emit(f"if (t % 32 == {reader}) acc += s[t - {reader} + {writer}];")
    elif form == "ballot":
        g.emit("const bool joins = t % 32 < 8 * (u + 1);")
        g.emit(
            f"const unsigned mask = __ballot_sync({FULL}, joins);", "if (joins) __syncwarp(mask);"
        )
        g.emit(f"if ({g.slip('joins', 'true')}) acc += s[t ^ {g.slip(7, 8)}];")
    elif form == "sometimes":
        test = g.pick("t / 32 == 0", "u < 3", "t / 32 != u")
        g.emit(f"if ({test}) __syncwarp();", f"if ({g.slip(test, 'true')}) acc += s[t ^ 1];")
    else:
        others = (
            f"acc += SHUFFLE(bfly, {FULL}, t, 1, 31);",
            f"acc += __ballot_sync({FULL}, t & 1);",
        )
        g.emit(g.slip("__syncwarp();", *others), f"acc += s[t ^ {g.slip(31, 63)} % T];")


@idiom(2.5, "warps")
def shuffled_values(g: Builder) -> None:
    width, mode = g.pick(32, 32, 16, 4), g.pick(*["idx"] * 9, "up", "down", "bfly")
    control = (32 - width) << 8 | (0 if mode == "up" else 31)
    by = g.pick("0", "1", "5", "31", "u", "37", "t + 1")
    offered = g.pick("t", "t", "t % 32", "t * 2 + u", "t / 32")
    if g.chance(0.2):
        mask = "0xffffu << (t & 16)"
        g.emit(f"const int x = SHUFFLE(idx, {mask}, {offered}, {by}, 0x101f);")
    else:
        g.emit(f"const int x = SHUFFLE({mode}, {FULL}, {offered}, {by}, {control});")
    g.emit(f"const int y = x - {g.pick('0', 't', 't / 32 * 32')};")
    at_edge(g, "y")


@idiom(2.5, "warps")
def agreeing_lanes(g: Builder) -> None:
    """What a vote or a shuffle gives is the same within one warp and one mask, and no further."""
    mask = g.slip(FULL, "0xffffu << (t & 16)")
    vote = g.pick("t == 3 * u", "t % 32 < 9", "t == 40", "in[t + 1] % 32 == 0")
    source = g.slip("0", "t / 16", "t & 1")
    control = "0x101f" if mask != FULL else g.slip("31", "0x101f")
    if "in[" in vote:
        g.uses.add("data")
    value = g.pick(
        f"ANY({mask}, {vote})",
        f"ALL({mask}, !({vote}))",
        f"__ballot_sync({mask}, {vote}) != 0",
        f"SHUFFLE(idx, {mask}, {vote}, {source}, {control})",
        f"SHUFFLE({g.slip('idx', 'bfly', 'down')}, {mask}, t / 16 + t, 1, {control})",
        f"MATCH({mask}, {g.slip('u', 't & 1')}) & 1",
    )
    g.emit(f"const int x = {value};")
    if g.chance(0.3):
        unless_uniform(g, "x")
    else:
        g.emit(f"s[t / 32 * {g.slip(33, 32)} + t % 32 + (x & 1)] = t;")


@idiom(3, "warps")
def ballot_ranks(g: Builder) -> None:
    """The lanes that vote yes are numbered without gaps."""
    keeps = g.pick(f"{g.datum()} & 1", "t % 3 != u", "t % 32 >= u")
    g.emit(f"const bool keeps = {keeps};", "const int lane = t % 32;")
    g.emit(f"const unsigned votes = __ballot_sync({FULL}, {g.slip('keeps', 'keeps && t != 5')});")
    lower = g.slip(
        g.pick("(1u << lane) - 1", "~(~0u << lane)"),
        "(1u << lane >> 1) - (lane > 0)",
        "(1u << (lane & 15)) - 1",
        "((1u << lane) - 1) & ~1u",
        "(2u << lane) - 1",
    )
    g.emit(f"const int rank = __popc(votes & ({lower}));")
    guard = g.slip("if (keeps) ", "", "if (keeps || lane == 1) ")
    if g.chance(0.5):
        g.emit(f"{guard}s[t / 32 * {g.slip(32, 31, 0)} + rank] = t;")
        if g.chance(0.4):
            g.emit(f"if (lane == 0) s[t / 32 * 32 + min(__popc(votes) - {g.slip(0, 1)}, 31)] = 0;")
        return
    g.uses.add("schedule")
    g.declare("counter", 1)
    g.emit("if (t == 0) counter[0] = 0;", "__syncthreads();", "int base = 0;")
    amount = g.slip("__popc(votes)", "__popc(votes >> 1)", "1")
    g.emit(f"if (lane == 0) base = atomicAdd(counter, {amount});")
    g.emit(f"base = SHUFFLE(idx, {FULL}, base, {g.slip(0, 1)}, 31);", f"{guard}s[base + rank] = t;")


@idiom(0.7, "warps", "lead")
def lanes_that_left(g: Builder) -> None:
    """They give a 0 to a ballot, and are missing from a match."""
    if not g.in_lambda:
        g.emit(f"if (t >= T - {g.pick('16', 'u', '1')}) return;")
    value = g.pick(f"__ballot_sync({FULL}, true)", f"MATCH({FULL}, u)", f"ALL({FULL}, t < T - 1)")
    g.emit(f"const unsigned x = {value};")
    at_edge(g, "x")


@idiom(0.7, "warps")
def partial_masks(g: Builder) -> None:
    """A mask names the lanes that make the call, and no others."""
    width = g.pick(8, 16, 24)
    ones = g.slip(2**width - 1, 2 ** (width - 1) - 1)
    with g.block(f"if (t % 32 < {width})"):
        g.emit("s[t] = t;", f"__syncwarp({hex(ones)}u);")
        g.emit(f"acc += s[t ^ 1] + __ballot_sync({hex(2**width - 1)}u, t & 1);")
