"""The integer types, and random expressions in them that are free of undefined behaviour."""

from dataclasses import dataclass

from builder import Builder
from kernel import literal


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    signed: bool

    @property
    def low(self) -> int:
        return -(2 ** (self.bits - 1)) if self.signed else 0

    @property
    def high(self) -> int:
        return self.low + 2**self.bits - 1

    @property
    def wraps(self) -> bool:
        """Whether `x += y` is defined for all values."""
        return not self.signed or self.bits < 32

    def constant(self, value: int) -> str:
        value = (value - self.low) % 2**self.bits + self.low
        plain = self is INT and value != self.low
        return literal(value) if plain else f"({self.name}){literal(value)}"


INT, UNSIGNED = Type("int", 32, True), Type("unsigned", 32, False)
LONG, UNSIGNED_LONG = Type("long long", 64, True), Type("unsigned long long", 64, False)
NARROW = [
    Type("signed char", 8, True),
    Type("unsigned char", 8, False),
    Type("short", 16, True),
    Type("unsigned short", 16, False),
]


def any_type(g: Builder) -> Type:
    return g.pick(INT, INT, UNSIGNED, UNSIGNED, UNSIGNED, LONG, UNSIGNED_LONG, *NARROW)


@dataclass(frozen=True)
class Value:
    """An expression of a promoted type, and bounds on it."""

    text: str
    type: Type
    low: int
    high: int

    def to(self, kind: Type) -> "Value":
        text = self.text if kind is self.type else f"({kind.name}){self.text}"
        return within(text, kind, self.low, self.high)


def within(text: str, kind: Type, low: int, high: int) -> Value:
    if low < kind.low or high > kind.high:
        low, high = kind.low, kind.high
    return Value(text, kind if kind.bits >= 32 else INT, low, high)


def anything(text: str, kind: Type) -> Value:
    return Value(text, kind, kind.low, kind.high)


def number(g: Builder) -> Value:
    if g.chance(0.65):
        value = g.pick(1, 2, 3, 4, 5, 6, 7, 8, 12, 15, 16, 31, 100, -1, -2, -3, -8)
        return Value(literal(value), INT, value, value)
    kind = any_type(g)
    value = g.pick(kind.high, kind.high // 2, kind.high // 3) - g.random.randrange(5)
    if kind.signed and g.chance(0.3):
        value = -value
    return within(kind.constant(value), kind, value, value)


def unsigned_like(kind: Type) -> Type:
    return UNSIGNED if kind.bits == 32 else UNSIGNED_LONG


def balanced(a: Value, b: Value) -> tuple[Value, Value]:
    kind = max(a.type, b.type, key=lambda one: (one.bits, not one.signed))
    return a.to(kind), b.to(kind)


def arithmetic(operator: str, a: Value, b: Value) -> Value:
    a, b = balanced(a, b)
    apply = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__}[operator]
    ends = [apply(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    if a.type.signed and (min(ends) < a.type.low or max(ends) > a.type.high):
        return arithmetic(operator, a.to(unsigned_like(a.type)), b)
    return within(f"({a.text} {operator} {b.text})", a.type, min(ends), max(ends))


def division(g: Builder, a: Value, b: Value) -> Value:
    if g.chance(0.75):
        divisor = g.pick(2, 3, 4, 5, 7, 8, 10, 32, 256, -2, -3)
        b = Value(literal(divisor), INT, divisor, divisor)
    else:
        b = Value(f"(({b.text} & 7) + 1)", b.type, 1, 8)
    a, b = balanced(a, b)
    most = max(abs(a.low), a.high)
    low = 0 if a.low >= 0 and b.low >= 0 else -most
    return within(f"({a.text} {g.pick('/', '%')} {b.text})", a.type, low, most)


def shift(g: Builder, a: Value, b: Value) -> Value:
    most = g.pick(1, 2, 3, 4, 7, a.type.bits - 4, a.type.bits - 2, a.type.bits - 1)
    amount = str(most) if g.chance(0.75) else f"({b.text} & {most})"
    if g.chance(0.5):
        return within(f"({a.text} >> {amount})", a.type, min(a.low, 0), max(a.high, 0))
    if a.low < 0 or a.high << most > a.type.high:
        a = a.to(unsigned_like(a.type))
    return within(f"({a.text} << {amount})", a.type, 0, a.high << most)


def bitwise(g: Builder, a: Value, b: Value) -> Value:
    a, b = balanced(a, b)
    text = f"({a.text} {g.pick('&', '&', '|', '^')} {b.text})"
    if a.low < 0 or b.low < 0:
        return anything(text, a.type)
    return within(text, a.type, 0, 2 ** max(a.high, b.high).bit_length() - 1)


def choice(g: Builder, a: Value, b: Value, c: Value) -> Value:
    test = f"{a.text} {g.pick('<', '<=', '>', '>=', '==', '!=')} {b.text}"
    x, y = balanced(g.pick(a, c), b)
    return within(f"({test} ? {x.text} : {y.text})", x.type, min(x.low, y.low), max(x.high, y.high))


def builtin(g: Builder, a: Value) -> Value:
    x = a.to(UNSIGNED).text
    return g.pick(
        Value(f"__builtin_popcount({x})", INT, 0, 32),
        Value(f"__builtin_clz({x} | 1)", INT, 0, 31),
        Value(f"__builtin_ctz({x} | 256)", INT, 0, 8),
        anything(f"__builtin_bitreverse32({x})", UNSIGNED),
        anything(f"(~{a.text})", a.type),
        Value(f"(int)!{a.text}", INT, 0, 1),
    )


def expression(g: Builder, depth: int, leaves: list[Value]) -> Value:
    if depth == 0:
        return g.pick(*leaves)
    a = expression(g, depth - 1, leaves)
    b = number(g) if g.chance(0.6) else expression(g, g.random.randrange(depth), leaves)
    form = g.pick("+", "-", "-", "*", "cast", "cast", "/", "/", "<<", "&", "?", "builtin")
    if form in "+-*":
        return arithmetic(form, *g.pick((a, b), (a, b), (b, a)))
    if form == "cast":
        return arithmetic(g.pick("+", "-", "*"), a, b).to(any_type(g))
    if form == "?":
        return choice(g, a, b, g.pick(*leaves))
    if form == "builtin":
        return builtin(g, a)
    return {"/": division, "<<": shift, "&": bitwise}[form](g, a, b)


def variables(g: Builder) -> list[Value]:
    """Their bounds leave room for launches that the host code does not make."""
    most = 2 * max(g.shape.counts)
    thread = Value("t", INT, 0, most)
    return [thread, thread, Value("u", INT, 0, 4), Value("v", INT, 0, 4), Value("T", INT, 1, most)]
