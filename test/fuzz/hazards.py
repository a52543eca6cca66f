"""Statements that are safe only if something is true of a value: so the proof has to know that."""

from builder import SLOTS, Builder


def at_edge(g: Builder, variable: str, uniform: bool = False) -> None:
    """Goes wrong at one value that the variable takes, or at one that it just fails to take."""
    traps = g.annotated and g.chance(0.8 if g.race_free else 0.4)
    kind = g.pick("ABOVE", "ABOVE", "BELOW")
    if (traps or not g.race_free) and g.chance(0.7):
        kind = g.pick("HIGHEST", "HIGHEST", "HIGHEST", "LOWEST", "SOME", "SOME", "BESIDE")
    g.edges += 1
    test = f"EDGE({g.edges}, {kind}, {variable})"
    if traps:
        trap_if(g, test)
    else:
        race_if(g, test, uniform)


def race_if(g: Builder, test: str, uniform: bool = False) -> None:
    form = g.pick("read", "read", "write", "barrier" if uniform else "read")
    if form == "write":
        g.emit(f"s[({test}) ? (t + 1) % T : t] = t;", "acc += s[t];")
    elif form == "read":
        g.emit("s[t] = t;", f"if ({test}) acc += s[t ? t - 1 : 1];")
    else:
        g.emit("s[t] = t;", f"if (!({test})) __syncthreads();", "acc += s[(t + 1) % T];")
        g.emit("__syncthreads();")


def trap_if(g: Builder, test: str) -> None:
    end = f"{SLOTS} * T" if g.dynamic else SLOTS * max(g.shape.counts)
    g.emit(
        g.pick(
            f"acc += r[({test}) ? {end} : t];",
            f"if ({test}) acc += r[{end}];",
            f"acc += s[({test}) ? -1 : T + t];",
            f"SMEM_REQUIRES(!({test}));",
        )
    )


def unless_uniform(g: Builder, value: str) -> None:
    """Goes wrong if the threads disagree on the lowest bit of the value."""
    form = g.pick("index", "index", "barrier", "branch", "trips")
    if form == "index":
        g.emit(f"s[t + ({value} & 1)] = t;")
    elif form == "branch":
        g.emit(f"if ({value} & 1) s[t] = t;", "else acc += s[0] + s[T - 1];")
    else:
        g.uses.add("guarded barrier")
        head = f"if ({value} & 1)" if form == "barrier" else f"for (int z = {value} & 1; z; z--)"
        with g.block(head):
            g.emit("s[t] = t;", "__syncthreads();", "acc += s[T - 1 - t];")
        g.emit("__syncthreads();", "s[t] = 1;")


def unless_equal(g: Builder, first: str, second: str) -> None:
    """Goes wrong if two uniform values differ in their lowest bit."""
    if g.chance(0.5):
        race_if(g, f"{first} != {second}")
    else:
        g.emit(f"s[({first} & 1) * T + t] = t;")
        g.emit(f"acc += s[(1 - ({second} & 1)) * T + (t + 1) % T];")
