"""`release`: uses after it, and objects that may or may not take over the released bytes."""

from builder import Builder, idiom


@idiom(1.5, "annotated", "small", "once")
def uses_after_release(g: Builder) -> None:
    g.declare("early", max(g.shape.counts))
    release = f"smem::release({g.pick('early', 'early', 'early + 1')});"
    use = "acc += early[t];"
    g.emit("early[t] = t + u;")
    form = g.pick("straight", "branches", "loop", "some")
    if form == "straight":
        g.emit(use, release, g.slip("", use, f"if (u == 3) {use}", f"if (t == T - 1) {use}"))
    elif form == "branches":
        g.emit(f"if (u > 1) {release}", f"if (u {g.slip('<', '<=')} 2) {use}")
    elif form == "loop":
        with g.block("for (int k = 0; k <= u; k++)"):
            g.emit(use, f"if (k == {g.slip('u', 'u - 1', '2')}) {release}")
            g.emit(g.pick("", "__syncthreads();"))
    else:
        g.emit(use, f"if ({g.slip('u < 3', 't < T - 1', 't / 32 == 0', 't > u')}) {release}")
    g.emit("__syncthreads();", "s[t] = 1;")


@idiom(2.5, "annotated", "small", "once")
def successors(g: Builder) -> None:
    """All forms are safe. If bytes are shared in the wrong one, the results change."""
    for name in ("early", "late"):
        g.declare(name, max(g.shape.counts))
    write, read = "late[t] = 1000 + t;", "acc = acc * 3 + early[T - 1 - t];"
    release, meet = "smem::release(early);", "__syncthreads();"
    some = g.pick("if (u) ", "if (u != 3) ", "for (int k = 0; k < u; k++) ")
    g.emit("early[t] = t + u;", meet)
    g.emit(
        *g.pick(
            [read, release, meet, write],
            [read, meet, release, write],
            [read, release, write],
            [read, release, "__syncwarp();", write],
            [read, release, some + meet, write],
            [write, read, release, meet],
            [write, meet, read, release, meet],
            [read, f"if (u) {release}", meet, write, meet, f"if (!u) {read}"],
            [f"for (int k = 0; k <= u; k++) {{ {read} if (k == u) {release} {meet} {write} }}"],
            [f"for (int k = 0; k <= u; k++) {{ {read} {write} }}", release, meet],
            [meet, "COPY(early + t);", "COMMIT();", release, meet, write, "WAIT(0);"],
            [meet, "COPY(early + t);", "COMMIT();", "WAIT(0);", release, meet, write],
        )
    )
    g.barrier()
    g.emit("acc = acc * 5 + late[(t + 1) % T];")
    if g.pick(False, False, True):
        g.emit("acc += (u & 1 ? &early[0] : &late[0]) == &early[0];")
