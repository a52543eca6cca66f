"""Cooperative groups' tiles of several warps."""

from builder import Builder, idiom
from hazards import at_edge, unless_uniform


def partition(g: Builder) -> int:
    """Defines `tile`, and `narrow` of 64 threads; gives the size of the first."""
    g.uses |= {"schedule", "no emulation"}
    size = g.pick(64, 128) if g.shape.all_divisible_by(128) else 64
    g.emit(f"const Tile<{size}> tile;", "const Tile<64> narrow;", "__syncthreads();")
    return size


def meeting(g: Builder, size: int) -> str:
    """Each collective is a barrier of its tile."""
    source = g.pick(0, 40, size - 1, "16 * u")
    call = g.pick(
        "{}.sync();", "{}.sync();", "acc += {}.sum(t);", f"acc += {{}}.shfl(t, {source});"
    )
    right = call.format("tile")
    sometimes = [f"if (u != 2) {right}", f"if (t / {size} != u) {right}"]
    return g.slip(right, "", "__syncwarp();", "narrow.sync();", *sometimes)


@idiom(1, "tiles")
def tile_barriers(g: Builder) -> None:
    s, size = g.array(), partition(g)
    guard = g.pick("", "", f"if (t / {size} == (u & 1))", "if (u > 1)")
    guard = g.slip(guard, "if (t < T - 32)")
    other = g.pick(
        f"t ^ {g.slip(size // 2, size + 32)}",
        f"t / {size} * {size} + {g.slip(size - 1, size)}",
        f"(t & ~{size - 1}) + (t + 32) % {g.slip(size, 2 * size)}",
    )
    with g.block(guard), g.block("for (int j = 0; j <= u; j++)" if g.chance(0.5) else ""):
        g.emit(f"{s}[t] = {g.value()};", meeting(g, size))
        g.emit(f"acc += {s}[{other}];", meeting(g, size))


@idiom(0.6, "tiles")
def last_warp(g: Builder) -> None:
    """Any warp may be the one that finishes a collective, so it must not matter which."""
    size = partition(g)
    first, lane = f"rank / {size} * {size}", g.pick(0, 0, 3)
    g.emit("const unsigned rank = tile.rank();", "int calls = 0;", "s[t] = t;")
    cell = g.slip(first, "0", f"{first} + rank % {size} / 32")
    source = f"s[{first} + {g.slip(size - 1, size)}]"
    update = f"if (rank % {g.slip(32, 16)} == {lane}) r[{cell}] = {source};"
    # With the first warp in the place of the last, none of these would do any harm.
    spoil = g.slip(
        "",
        "calls = 1;",
        "calls = rank & 32;",
        f"if (rank % {size} >= 32) r[T] = t;",
        "r[T + (rank & 32 ? 0 : rank)] = t;",
        f"r[T + rank % (rank % {size} < 32 ? 128 : 16)] = t;",
    )
    alone, late = g.slip((f"{update} {spoil}", ""), ("", update))
    g.emit(f"acc += tile.sum({g.value()}, [&] {{ {alone} }}, [&] {{ {late} }});")
    reader = g.pick("true", f"t % {size} == {lane}", f"t % {size} < 32")
    g.emit(f"if ({reader}) acc += r[{first}];", f"if (t % {size} >= 32 && calls) r[T] = t;")


@idiom(0.1, "tiles")
def tile_results(g: Builder) -> None:
    """What the warps of a tile exchange is the same within that tile, and no further."""
    size = partition(g)
    value = g.pick("t == u", "t / 32", "t == 70")
    g.emit(f"const int x = tile.{g.pick(f'sum({value})', f'shfl({value}, {size - 1})')};")
    if g.chance(0.5):
        unless_uniform(g, "x")
    else:
        at_edge(g, "x")
