"""Accesses at the ends of an object. Each that can leave an annotated one needs a check."""

from builder import Builder, idiom

FAR = (2**30, 2**31, 2**32 + 1, 2**62, -(2**63))
NEAR = (2**16,)  # for assembly, whose addresses wrap at 32 bits where those of its twin do not


def index_up_to(g: Builder, last: int, far: tuple[int, ...] = FAR) -> str:
    """Reaches element `last`, unless it slips a little further, or below 0."""
    top = g.slip(last, last + 1)
    if g.chance(0.25):
        x = g.wide(0, last, last + 1, -1, 255, *far)
        return g.pick(
            x,
            f"(int){x}",
            f"(unsigned){x}",
            f"(unsigned char){x}",
            f"{g.slip('(unsigned)', '(int)')}{x} % {top + 1}",
            f"min({g.slip(f'max((int){x}, 0)', f'(int){x}')}, {top})",
            f"({g.slip('(size_t)', '')}{x} <= {top} ? {x} : 0)",
            f"({g.slip('(size_t)', '(unsigned)')}{x} <= {top} ? {x} : 0)",
        )
    return g.pick(
        f"{top} - 3 + u",
        f"{top} - u * (t & 1)",
        f"u - {g.slip(0, 1)}",
        f"(t + u + {last} - 2) % {top + 1}",
        f"min(t + u + {last} - 3, {top})",
        f"(unsigned char)(u + {g.slip(256, 255)})",
        f"(int)((u + 0.5f) * {top + 0.5} / 3.5f)",
        f"(u == 3 && t == T - 1 ? {top} : 0)",
    )


@idiom(3, "small", "annotated")
def object_ends(g: Builder) -> None:
    size = g.pick(8, 12, 13, 16, 64)
    g.declare("cells", size, filled=True)
    form = g.pick(*["element"] * 3, "vector", "bytes", "atomic", "assembly", "copy", "two", "write")
    if form == "element":
        g.emit(f"acc += cells[{index_up_to(g, size - 1)}];")
    elif form == "write":
        g.emit(f"if (t == T - 1) cells[{index_up_to(g, size - 1)}] = 5;")
        g.emit("__syncthreads();", f"acc += cells[{size - 1}];")
    elif form == "vector":
        g.emit(f"const Pair two = *(const Pair *)(cells + ({index_up_to(g, size - 2)}));")
        g.emit("acc += two.low ^ two.high;")
    elif form == "bytes":
        length = g.pick(f"4 * u + {g.slip(4, 5)}", f"{g.slip(16, 17)} - u")
        g.emit("int part[5] = {};", f"memcpy(part, cells + {size - 4}, ({length}) % 20u);")
        g.emit("acc += part[0] + part[3];")
    elif form == "atomic":
        g.emit(f"atomicAdd(&cells[{index_up_to(g, size - 1)}], 1);")
    elif form == "assembly":
        ahead = g.pick(0, 1, 2)
        load = f"acc += LOAD(cells + ({index_up_to(g, size - 1 - ahead, NEAR)}), {4 * ahead});"
        g.emit(g.pick(load, f"STORE_IF(t == 0, cells, {index_up_to(g, size - 1, NEAR)}, 3);"))
    elif form == "copy":
        g.emit(
            f"if (t == 0) COPY(cells + ({index_up_to(g, size - 1, NEAR)}));",
            "COMMIT();",
            "WAIT(0);",
        )
    else:
        g.declare("more", size + 4, filled=True)
        pair = g.pick("cells : more", "more : cells", "cells : in")
        g.emit(f"const int *p = v & 1 ? {pair};", f"acc += p[{index_up_to(g, size - 1)}];")


@idiom(1.5, "few", "annotated")
def loops_to_the_end(g: Builder) -> None:
    size = g.pick(9, 12, 16)
    g.declare("cells", size, filled=True)
    kind, end = g.pick("int", "unsigned", "size_t", "unsigned char"), g.slip(size, size + 1)
    bound = g.pick(f"{end} - 3 + u", "") or f"({kind}){g.wide(0, size, size + 1, 40)}"
    head = g.pick(
        f"{kind} i = t; i < {bound}; i += T",
        f"{kind} i = 0; i < {bound}; i++",
        f"{kind} i = 0; i != {bound}; i++",
        f"{kind} i = 0; i < {bound} && i != t; i += 2",
        f"{kind} i = {bound}; i-- > 0;",
        f"{kind} i = 0; i + 2 <= {bound} + 1; i += {g.pick(1, 2)}",
        f"{kind} i = u; i != ({kind})-1; i -= {g.slip(1, 2)}",
    )
    g.emit(f"for ({head}) acc += cells[i];")


@idiom(1, "small", "annotated", "dynamic")
def end_of_dynamic_memory(g: Builder) -> None:
    at = g.pick(f"4 * T - {g.slip(4, 3)} + u", f"3 * T + t + {g.slip('0', 'u / 3')}")
    g.emit(f"acc += r[{at}];")


@idiom(0.5, "few", "annotated", "lead")
def wrapping_address(g: Builder) -> None:
    """A huge stride brings every thread back to the first element, where a check lets it pass."""
    kind = g.slip("unsigned char", "size_t", "unsigned")
    g.emit(f"const {kind} stride = {g.wide(1, 2, 300, 2**31, 2**62)};")
    g.emit("SMEM_REQUIRES(stride >= 1);", "s[t * stride] = t;")
