"""Variables of the device that the host sets: sizes, tables of pointers, and constant structs."""

from builder import Builder, idiom
from hazards import unless_equal, unless_uniform

# Both have the lowest bit set, which changes the parity of an integer that they land on.
FLOAT, DOUBLE = "1.0000001f", "1.0000000000000002"
FLOAT_BITS, DOUBLE_BITS = "__builtin_bit_cast(int, f)", "__builtin_bit_cast(long long, d)"

OF_FLOATS = [
    "*(float *)to = f;",
    "*(Floats *)to = Floats{d, d};",
    "atomicAdd((float *)to, f);",
    "atomicAdd((double *)to, d);",
    f"atomicExch((long long *)to, {DOUBLE_BITS});",
    f"atomicCAS((long long *)to, 0, {DOUBLE_BITS});",
]
OF_INTEGERS = [
    "*(int *)to = 1;",
    f"*(int *)to = {FLOAT_BITS};",
    "*(Mixed *)to = Mixed{1, d};",
    "atomicAdd((int *)to, 1);",
    f"atomicExch((int *)to, {FLOAT_BITS});",
    f"atomicAdd((int *)to, {FLOAT_BITS});",
    "atomicCAS((long long *)to, 0, 1);",
]


def variable(g: Builder, declaration: str, value: str) -> str:
    """Only the CPU's host code sets it, so the plugin has to allow for any contents."""
    g.uses |= {"data", "no emulation"}
    name = g.name(f"{g.kernel}_variable")
    g.helpers.append(f"{declaration} {name};")
    g.host.append(f"ON_CPU({name} = {value};)")
    return name


@idiom(0.7, "small")
def sizes_beside_floats(g: Builder) -> None:
    """A loaded pointer may lead to a size, unless what is written through it is a float."""
    sizes, spare = (variable(g, "__device__ int4", "{in[1] & 1}") for _ in range(2))
    write = g.slip(g.pick(*OF_FLOATS), *OF_INTEGERS)
    kind = g.slip(g.pick("int", "int", "address"), "char", "long long")
    # Only audit may take it that nobody does this, and its verdict has to say so.
    punned = g.slip(False, True, True) or (kind == "address" and write in OF_INTEGERS)
    is_legal = kind == "char" or f"({kind} *)" in write or write in OF_INTEGERS
    if punned:
        g.uses.add("punned")
    row = variable(g, "__device__ void *", f"&{sizes if is_legal or punned else spare}")
    to = g.slip(g.pick(row, f"(char *){row} + 16 * (u / 4)"), f"u == 3 ? &{sizes} : {row}")
    g.emit(f"const float f = {FLOAT} + 2 * (u > 3);", f"const double d = {DOUBLE} + 2 * (u > 3);")
    g.emit(f"void *const to = {to};", f"if (t == {g.pick('1', 'T - 1', 'T / 2')}) {write}")
    g.emit("typedef void *address;", f"const int x = (size_t)*(const {kind} *)&{sizes} & 3;")
    unless_uniform(g, "x")


@idiom(0.5, "small")
def end_of_a_row(g: Builder) -> None:
    """Threads agree on how far their pointers have to go, wherever those start."""
    g.uses.add("guarded barrier")
    rows = variable(g, "__device__ Rows", "{{in, in + 64}}")
    length = g.slip("2 * u", "2 * u + (t & 1)", "2 * u + (t == T - 1)")
    start = g.slip("at", f"{rows}.of[1]")
    g.emit(f"const int *at = {rows}.of[t & 1];", f"const int *const end = {start} + ({length});")
    with g.block("do", f"}} while ((at += {g.pick(1, 2, 16)}) {g.pick('<', '<=')} end);"):
        g.emit("s[t] = t;", "__syncthreads();", "acc += s[T - 1 - t];")
        g.barrier()
    g.emit("__syncthreads();", "s[t] = 1;")


@idiom(0.4, "small")
def constant_struct(g: Builder) -> None:
    """No pointer can write to constant memory, so each load of a field gives the same."""
    space = g.slip("__constant__", "__device__", "__device__")
    frame = variable(g, f"{space} Frame", "{in[1] & 3, 1}")
    cells = f"&{frame}.number" if space == "__device__" else "(int *)out + 2045"
    g.host.append(f"ON_CPU({frame}.cells = {cells};)")
    g.emit(f"const int first = {frame}.number;")
    write = f"if (t == {g.pick('1', 'T - 1')}) {frame}.cells[0] = first ^ 1;"
    if g.chance(0.5):
        g.emit(write, f"const int x = {frame}.number + {g.slip('0', f'(t & {frame}.other)')};")
        unless_uniform(g, "x")
        return
    g.emit("__syncthreads();", write, "__syncthreads();")
    g.emit(f"const int second = {frame}.{g.slip('number', 'other')};")
    unless_equal(g, "first", "second")
