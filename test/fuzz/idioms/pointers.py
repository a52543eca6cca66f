"""Shared addresses on their way through integers, tables, branches, loops and helpers."""

from builder import Builder, idiom


def use(g: Builder, pointer: str) -> None:
    """Safe if the pointer keeps clear of the first T elements of `s`."""
    g.emit("s[t] = t;", g.pick(f"acc += {pointer}[T - 1 - t];", f"{pointer}[T - 1 - t] = 1;"))


@idiom(2, "small")
def through_integers(g: Builder) -> None:
    start = g.slip("T", "(T - 1)", "0")
    address = g.pick(
        f"(int *)((size_t)s + 4 * {start})",
        f"(int *)(((size_t)(s + {g.slip('T', '(T - 4)')}) + 15) & ~(size_t)15)",
        f"(int *)(((size_t)(s + {g.slip('T + 3', 'T')})) / 16 * 16)",
        f"(int *)((size_t)(s + 2 * T) - 4ull * (2 * T - {start}))",
        f"(int *)((size_t)(s + {start}) ^ (size_t)u ^ (size_t)u)",
        f"(int *)((size_t)r + ((size_t)(s + {start}) - (size_t)r))",
        f"(int *)((size_t)r + (u & 1) * ((size_t)(s + {start}) - (size_t)r))",
        f"(int *)((size_t)r + (u & 1 ? (size_t)(s + {start}) - (size_t)r : 0))",
        f"(int *)(u & 1 ? (size_t)r : (size_t)(s + {start}))",
        f"FROM_WINDOW((unsigned)__cvta_generic_to_shared(s) + 4 * {start})",
        f"FROM_WINDOW((unsigned)__cvta_generic_to_shared(s + 2 * T) + -4u * (2 * T - {start}))",
    )
    if g.annotated or g.chance(0.5):
        g.emit(f"int *p = {address};")
    else:
        g.uses.add("plain")
        g.emit(f"size_t address = (size_t){address};")
        g.emit(g.pick("", "for (int k = 0; k < u; k++) address += 4;"), "int *p = (int *)address;")
    use(g, "p")


@idiom(2.5, "small")
def chosen_pointers(g: Builder) -> None:
    near = g.slip("s + T", "s + T - 1", "s")
    elsewhere = "(int *)out + 2048 + 256 * blockIdx.x"
    other = g.pick("r", "r", elsewhere, "s + 2 * T")
    test = g.pick(g.uniform_test(), "u == 3")
    form = g.pick("branch", "null", "loop", "switch", "table", "stack", "helper", "struct")
    if form == "branch":
        g.emit(f"int *p = {other};", f"if ({test}) p = {near};")
    elif form == "null":
        g.emit("int *p = nullptr;", f"if ({test}) p = {near};", f"if (!p) p = {other};")
    elif form == "loop":
        g.emit(f"int *p = {other};", f"int *next = {g.pick('r', 'r + T')};")
        g.emit(f"for (int k = 0; k < u; k++) p = next, next = {near};")
    elif form == "switch":
        g.emit(
            f"int *p = {other};", f"switch (u) {{ case 1: p = r + T; break; case 2: p = {near}; }}"
        )
    elif form == "table":
        g.emit(f"int *table[3] = {{{other}, r + T, r}};", f"table[(v & 3) % 3] = {near};")
        g.emit("int *p = table[(u & 3) % 3];")
    elif form == "stack":
        entries = g.pick(f"{other}, {near}", f"{near}, {other}")
        g.emit(f"int *stack[2] = {{{entries}}};", "int *p = (&stack[1 + (u & 1)])[-1];")
    elif form == "helper":
        result = "SMEM_VIEW int *" if g.annotated else "int *"
        g.uses.add("plain")
        choose = g.helper(result, "int *x, int *y, bool first", "return first ? x : y;")
        g.emit(f"int *p = {choose}({near}, {other}, {test});")
    else:
        g.emit(f"struct {{ int *base; }} one = {{{other}}}, two = {{{near}}};")
        g.emit(f"if ({test}) one = two;", "int *p = one.base;")
    use(g, "p")


@idiom(1, "small")
def helpers(g: Builder) -> None:
    """A helper with a barrier, or with an object of its own that all its calls share."""
    meet = g.slip("__syncthreads();", "")
    if g.chance(0.5):
        body = ["to[t] = x;", "__syncthreads();", "const int first = to[0];", meet]
        body += ["if (t == 0) to[0] = x + 7;", "__syncthreads();", "return first + to[0];"]
        function = g.helper("int", "int *to, int t, int x", *body)
        g.emit(f"acc += {function}({g.array()}, t, t + u);")
        return
    body = ["__shared__ __align__(16) int cell[1];", "if (t == 0) cell[0] = x;", "__syncthreads();"]
    function = g.helper("int", "int t, int x", *body, "x = cell[0];", meet, "return x;")
    g.emit(f"acc += {function}(t, t + u);", f"acc += {function}(t, t + 1);")


@idiom(0.7)
def vector_accesses(g: Builder) -> None:
    """An access of several elements at once starts at a multiple of their number."""
    width = g.pick(2, 4)
    start = g.slip(f"t * {width}", f"t * {width} + (u == 3 && t == 0)", f"t * {width} / 2")
    g.emit(f"typedef int vector __attribute__((ext_vector_type({width})));")
    g.emit(f"*(vector *)(s + {start}) = t;")
    g.barrier()
    g.emit(f"acc += (*(const vector *)(s + (T - 1 - t) * {width})).y;")


@idiom(1, "once")
def kept_pointers(g: Builder) -> None:
    """Addresses wait in shared memory, where a later store may replace one."""
    if g.annotated:
        g.emit("s[t] = t;")
        return
    g.emit("typedef int *address;", "__shared__ __align__(16) address kept[2];")
    second = g.slip("r", "s", "(u == 3 ? s : r)")
    g.emit(
        g.pick(
            f"if (t < 2) kept[t] = t ? {second} : s;", f"if (!t) kept[0] = s, kept[1] = {second};"
        )
    )
    g.barrier()
    with g.block("for (int j = 0; j <= u; j++)" if g.chance(0.5) else ""):
        g.emit("kept[0][t] = t;", "acc += kept[1][T - 1 - t];")
        g.barrier()
        g.emit(g.slip("", f"if (t == {g.pick(0, 1)} && v == 2) kept[1] = s;"))
        g.barrier()
    g.emit("s[t] = 1;", "acc += kept[1][T - 1 - t];")
