"""Inline PTX, each statement with a twin in C++ that follows the PTX ISA."""

from builder import Builder, idiom
from hazards import at_edge

# In a twin, x and y are the unsigned operands, and sx and sy the same as signed.
ARITHMETIC = [
    ("add.s32 %0, %1, {y};", "x + y"),
    ("sub.u32 %0, %1, {y};", "x - y"),
    ("mul.lo.s32 %0, %1, {y};", "x * y"),
    ("mul.hi.u32 %0, %1, {y};", "(size_t)x * y >> 32"),
    ("mul.hi.s32 %0, %1, {y};", "(long long)sx * sy >> 32"),
    ("mad.lo.u32 %0, %1, {y}, %1;", "x * y + x"),
    ("mul24.lo.u32 %0, %1, {y};", "(x & 0xffffff) * (y & 0xffffff)"),
    ("div.s32 %0, %1, 3;", "sx / 3"),
    ("rem.s32 %0, %1, 3;", "sx % 3"),
    ("rem.u32 %0, %1, 7;", "x % 7"),
    ("min.s32 %0, %1, {y};", "sx < sy ? x : y"),
    ("min.u32 %0, %1, {y};", "x < y ? x : y"),
    ("max.s32 %0, %1, {y};", "sx > sy ? x : y"),
    ("neg.s32 %0, %1;", "0 - x"),
    ("abs.s32 %0, %1;", "sx < 0 ? 0 - x : x"),
    ("sad.u32 %0, %1, {y}, 1;", "(x < y ? y - x : x - y) + 1"),
    ("xor.b32 %0, %1, {y};", "x ^ y"),
    ("cnot.b32 %0, %1;", "!x"),
    ("lop3.b32 %0, %1, {y}, 12, 0x6a;", "(x & y) ^ 12"),
    ("shl.b32 %0, %1, {y};", "y > 31 ? 0 : x << y"),
    ("shr.u32 %0, %1, {y};", "y > 31 ? 0 : x >> y"),
    ("shr.s32 %0, %1, {y};", "sx >> (y > 31 ? 31 : y)"),
    ("shf.l.wrap.b32 %0, %1, %1, {y};", "__builtin_rotateleft32(x, y)"),
    ("shf.r.clamp.b32 %0, %1, 5, {y};", "(5ull << 32 | x) >> (y > 32 ? 32 : y)"),
    ("prmt.b32 %0, %1, {y}, 0x4041;", "(x >> 8 & 255) | (y & 255) * 0x1000100 | (x & 255) << 16"),
    ("popc.b32 %0, %1;", "__builtin_popcount(x)"),
    ("clz.b32 %0, %1;", "x ? __builtin_clz(x) : 32"),
    ("brev.b32 %0, %1;", "__builtin_bitreverse32(x)"),
    ("bfind.u32 %0, %1;", "x ? 31 - __builtin_clz(x) : -1"),
    ("bfe.u32 %0, %1, 1, 3;", "x >> 1 & 7"),
    ("bfe.s32 %0, %1, 1, 2;", "(int)(x << 29) >> 30"),
    ("bfi.b32 %0, %1, {y}, 4, 2;", "(y & ~48u) | (x & 3) << 4"),
    ("slct.u32.s32 %0, 9, {y}, %1;", "sx >= 0 ? 9 : y"),
    ("cvt.s32.s8 %0, %1;", "(signed char)x"),
    ("cvt.u32.u16 %0, %1;", "(unsigned short)x"),
    ("set.lt.u32.s32 %0, %1, {y};", "sx < sy ? -1 : 0"),
    ("{{ .reg .pred p; setp.hi.u32 p, %1, {y}; selp.b32 %0, %1, 77, p; }}", "x > y ? x : 77"),
    (
        "{{ .reg .b64 w; mul.wide.s32 w, %1, {y}; shr.u64 w, w, 31; cvt.u32.u64 %0, w; }}",
        "(size_t)((long long)sx * sy) >> 31",
    ),
]
RELATIONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}


def twins(g: Builder, gpu: str, cpu: str) -> None:
    g.uses.add("no emulation")
    g.emit(f"ON_GPU({gpu}) ON_CPU({cpu})")


@idiom(3, "few")
def ptx_arithmetic(g: Builder) -> None:
    text, twin = g.pick(*ARITHMETIC)
    first = g.pick("t", "t - 2", "t * 100 - u", "u - t", "0x7ffffffeu + t", "t * 0x1234567")
    way, constant = g.pick("r", "n", "text"), g.pick(1, 2, 3, 31, 32, 33, 255, -1, -2, -(2**30))
    second = g.pick("u", "u - 2", "30 + u", "t") if way == "r" else str(constant)
    g.emit(f"const unsigned x = {first}, y = {second};", "const int sx = x, sy = y;")
    g.emit(f"{g.pick('unsigned', 'int')} z = 0;")
    operand = '"r"(y)' if way == "r" else f'"n"({constant})'
    text = text.format(y=constant if way == "text" else "%2")
    twins(g, f'asm("{text}" : "=r"(z) : "r"(x), {operand});', f"z = {twin};")
    at_edge(g, "z")


@idiom(2, "few")
def ptx_predicates(g: Builder) -> None:
    """All threads store to one element if their predicate holds, so it may hold for one only."""
    kind, letter, cast = g.pick(
        ("s32", "r", "int"), ("u32", "r", "unsigned"), ("s64", "l", "long long"),
        ("u64", "l", "size_t"), ("s16", "h", "short"),
    )  # fmt: skip
    name = g.pick(*RELATIONS)
    shift = g.pick(0, 1, 2)
    value = f"({cast})({g.pick(f't - {shift}', f'{shift} - t')})"
    constant = g.pick(-2, -1, -1, 0, 1, 2)
    setup, test = f"setp.{name}.{kind} p, %1, %2;", f"{value} {RELATIONS[name]} ({cast}){constant}"
    form = g.pick("plain", "plain", "negated", "and", "constant", "branch")
    store = "st.shared.u32 [%0], 1;"
    text = f"{setup} @p {store}"
    if form == "negated":
        text, test = f"{setup} @!p {store}", f"!({test})"
    elif form == "and":
        operator, flag = g.pick("and", "or", "xor"), g.pick(0, 1)
        text = f"{setup} mov.pred q, {flag}; {operator}.pred p, p, q; @p {store}"
        test = f"({test}) {operator.replace('xor', '^')} {flag}"
    elif form == "constant":
        text, test = f"mov.pred p, %2; @p {store}", f"{constant} != 0"
    elif form == "branch":
        text, test = f"{setup} @p bra SKIP; {store} SKIP:", f"!({test})"
    operands = f'AT(s), "{letter}"({value}), "n"({constant})'
    gpu = f'asm volatile("{{ .reg .pred p, q; {text} }}" ::{operands} : "memory");'
    twins(g, gpu, f"if ({test}) s[0] = 1;")


@idiom(2, "small")
def ptx_accesses(g: Builder) -> None:
    """An access covers the last bytes of a thread's 16, or those just after or before them."""
    suffix, size, data = g.pick(
        ("u8", 1, "1"), ("u16", 2, "1"), ("u32", 4, "1"), ("u64", 8, "1"), ("v2.u16", 4, "{1, 1}"),
        ("v2.u32", 8, "{1, 1}"), ("v%2.u32", 16, "{1, 1, 1, 1}"), ("v4.u8", 4, "{1, 1, 1, 1}"),
    )  # fmt: skip
    offset = g.slip(g.pick(16 - size, 0), 16, -size)
    address = g.pick(f"[%0+{offset}]", "[%0+%1]")
    at = f"(char *)mine + {offset}"
    text, cpu = f"st{g.pick('', '.volatile')}.shared.{suffix} {address}, {data};", ""
    if suffix == "u32" and g.chance(0.7):
        text, cpu = g.pick(
            (f"red.shared.add.u32 {address}, 1;", f"atomicAdd((int *)({at}), 1);"),
            (f"{{ .reg .b32 x; ld.shared.u32 x, {address}; }}", f"acc += *(int *)({at});"),
        )
    g.declare("quads", 4 * max(g.shape.counts) + 8, filled=True)
    g.emit("int *mine = quads + 4 + 4 * t;")
    gpu = f'asm volatile("{text}" ::AT(mine), "n"({offset}), "n"(4) : "memory");'
    twins(g, gpu, cpu or f"memset({at}, 1, {size});")
    own = g.pick(0, 15)
    g.emit(f"((char *)mine)[{own}] = 2;", f"((char *)mine)[{g.slip(15 - own, 31, 16, -1)}] = 2;")
