"""Each form of PTX instruction that has an exact model, with the types of its operands."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

UNSIGNED = ["u16", "u32", "u64"]
SIGNED = ["s16", "s32", "s64"]
INTEGERS = UNSIGNED + SIGNED
BITS = ["b16", "b32", "b64"]


class Form(NamedTuple):
    opcode: str
    result: str
    sources: list[str]  # "byte" is a .u32 that a literal must keep below 256; "table" is a literal
    text: str = "{opcode} {d}, {sources}"


def width(kind: str) -> int:
    return {"pred": 1, "byte": 32, "table": 32}.get(kind) or int(kind[1:])


def arithmetic() -> Iterator[Form]:
    for t in INTEGERS:
        for name in ["add", "sub", "div", "rem", "min", "max", "mul.lo", "mul.hi"]:
            yield Form(f"{name}.{t}", t, [t] * 2)
        for name in ["mad.lo", "mad.hi", "sad"]:
            yield Form(f"{name}.{t}", t, [t] * 3)
        if width(t) < 64:
            wide = f"{t[0]}{2 * width(t)}"
            yield Form(f"mul.wide.{t}", wide, [t] * 2)
            yield Form(f"mad.wide.{t}", wide, [t, t, wide])
        if width(t) > 16:
            yield from (Form(f"{name}.cc.{t}", t, [t] * 2) for name in ["add", "sub"])
            yield from (Form(f"mad.{half}.cc.{t}", t, [t] * 3) for half in ["lo", "hi"])
            yield from (Form(f"{name}.{t}", "u32", [t]) for name in ["bfind", "bfind.shiftamt"])
            yield Form(f"bfe.{t}", t, [t, "byte", "byte"])
    for t, half in product(["u32", "s32"], ["lo", "hi"]):
        yield Form(f"mul24.{half}.{t}", t, [t] * 2)
        yield Form(f"mad24.{half}.{t}", t, [t] * 3)
    for name, t in product(["neg", "abs"], SIGNED):
        yield Form(f"{name}.{t}", t, [t])


def logic() -> Iterator[Form]:
    for t in [*BITS, "pred"]:
        yield from (Form(f"{name}.{t}", t, [t] * 2) for name in ["and", "or", "xor"])
        yield Form(f"not.{t}", t, [t])
    for t in BITS:
        yield Form(f"cnot.{t}", t, [t])
        yield Form(f"shl.{t}", t, [t, "u32"])
    for t in BITS + INTEGERS:
        yield Form(f"shr.{t}", t, [t, "u32"])
    for t in ["b32", "b64"]:
        yield from (Form(f"{name}.{t}", "u32", [t]) for name in ["popc", "clz"])
        yield Form(f"brev.{t}", t, [t])
        yield Form(f"bfi.{t}", t, [t, t, "byte", "byte"])
    for mode in ["clamp", "wrap"]:
        yield from (Form(f"shf.{way}.{mode}.b32", "b32", ["b32", "b32", "u32"]) for way in "lr")
        yield Form(f"bmsk.{mode}.b32", "b32", ["u32"] * 2)
    yield Form("prmt.b32", "b32", ["b32"] * 3)
    yield Form("lop3.b32", "b32", ["b32", "b32", "b32", "table"])


def comparisons() -> Iterator[Form]:
    for t in BITS + INTEGERS:
        relations = {"b": "eq ne", "s": "eq ne lt le gt ge", "u": "eq ne lt le gt ge lo ls hi hs"}
        for relation in relations[t[0]].split():
            yield Form(f"setp.{relation}.{t}", "pred", [t] * 2)
            if width(t) == 32:
                yield Form(f"set.{relation}.u32.{t}", "u32", [t] * 2)
        yield Form(f"set.ne.s32.{t}", "s32", [t] * 2)
        yield Form(f"selp.{t}", t, [t, t, "pred"])
        yield Form(f"slct.{t}.s32", t, [t, t, "s32"])
    yield Form("setp.lt.s32", "pred", ["s32"] * 2, "{opcode} other|{d}, {sources}")
    for joint in ["and", "or", "xor"]:
        sources = ["s32", "s32", "pred"]
        yield Form(f"set.lt.{joint}.u32.s32", "u32", sources)
        yield Form(f"setp.lt.{joint}.s32", "pred", sources)
        yield Form(f"setp.lt.{joint}.s32", "pred", sources, "{opcode} other|{d}, {0}, {1}, !{2}")


def moves() -> Iterator[Form]:
    for t in [*BITS, *INTEGERS, "pred"]:
        yield Form(f"mov.{t}", t, [t])
    for to, source in product(["u8", "s8", *INTEGERS], repeat=2):
        # A register may be wider than the type.
        held = [f"b{max(width(t), 32)}" for t in (to, source)]
        yield Form(f"cvt.{to}.{source}", held[0], [held[1]])
    for whole, part in [("b32", "b16"), ("b64", "b32"), ("b64", "b16")]:
        count = width(whole) // width(part)
        yield Form(f"mov.{whole}", whole, [part] * count, "{opcode} {d}, {{{sources}}}")
        for at in range(count):
            targets = ", ".join("{d}" if i == at else "_" for i in range(count))
            text = f".reg .{whole} w; mov.{whole} w, {{0}}; {{opcode}} {{{{{targets}}}}}, w"
            yield Form(f"mov.{whole}", part, [whole], text)
    for text in [
        "mov.b32 {d}, {0}; mov.pred other, {2}; @other {opcode} {d}, {1}",
        "mov.b32 {d}, {0}; mov.pred other, {2}; @!other bra END; {opcode} {d}, {1}; END:",
    ]:
        yield Form("mov.b32", "b32", ["b32", "b32", "pred"], text)


def literals() -> Iterator[Form]:
    for text in ["017", "0b101U", "0XfF", "-~7", "!0 + 1", "!5 - 3", "2 + 3 * -4 - 1", "WARP_SZ"]:
        yield Form("mov.b64", "b64", [], f"{{opcode}} {{d}}, {text}")
    yield Form("mov.b32", "b32", [], "{opcode} {d}, 0fBF800000")
    yield Form("mov.b64", "b64", [], "{opcode} {d}, 0d3FF0000000000001")


FORMS = [*arithmetic(), *logic(), *comparisons(), *moves(), *literals()]


def quotient(a: int, b: int) -> int:
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def permute(a: int, b: int, selectors: int) -> int:
    result = 0
    for i in range(4):
        selector = selectors >> 4 * i
        byte = (b << 32 | a) >> 8 * (selector & 7) & 0xFF
        result |= (0xFF * (byte >> 7) if selector & 8 else byte) << 8 * i
    return result


def look_up(a: int, b: int, c: int, table: int) -> int:
    rows = [(a >> i & 1) << 2 | (b >> i & 1) << 1 | c >> i & 1 for i in range(32)]
    return sum((table >> row & 1) << i for i, row in enumerate(rows))


# What ptxas does not fold, by the start of the opcode, with the meaning that the ISA gives it. The
# first argument is the width, and the sources have the sign of their types.
NOT_FOLDED: dict[str, Callable[..., int]] = {
    "div": lambda _, a, b: quotient(a, b),
    "rem": lambda _, a, b: a - b * quotient(a, b),
    "mul.hi": lambda bits, a, b: a * b >> bits,
    "mad.hi": lambda bits, a, b, c: (a * b >> bits) + c,
    "sad": lambda _, a, b, c: abs(a - b) + c,
    "bmsk.clamp": lambda _, a, b: (1 << min(b, 32)) - 1 << min(a, 32),
    "bmsk.wrap": lambda _, a, b: (1 << b % 32) - 1 << a % 32,
    "prmt": lambda _, a, b, c: permute(a, b, c),
    "lop3": lambda _, a, b, c, table: look_up(a, b, c, table),
}
# Nor these, whose values are addresses or opaque. accesses.cu and spaces.cu test the first.
OF_ADDRESSES = ["cvta", "isspacep", "clusterlaunchcontrol.query_cancel"]


def is_disputed(form: Form, values: list[int]) -> bool:
    """Whether ptxas is known to depart from the ISA here, so that the model may give no value."""
    if form.opcode[:3] in ("shl", "shr") and width(form.result) == 16:
        return values[1] > 0xFFFF
    if form.opcode[:3] in ("bfe", "bfi") and width(form.result) == 64:
        return max(values[-2:]) > 0xFF
    return any(kind == "pred" and values[i] == 1 << 32 for i, kind in enumerate(form.sources))
