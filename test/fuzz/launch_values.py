"""Evaluates a launch that the plugin describes, for many inputs at once."""

import operator
from collections.abc import Callable

from launch_dump import Launch

Column = list[int | None]  # a value for each run; None is what depends on an unknown
Guess = tuple[int | None, ...]  # the condition, block.x, block.y, bytes and the arguments


def divide(a: int, b: int) -> int:
    """A zero divides only on the side of a choice that is not taken."""
    return b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "udiv": divide, "sdiv": divide,
    "urem": operator.mod, "srem": lambda a, b: a - divide(a, b) * b, "shl": operator.lshift,
    "lshr": operator.rshift, "ashr": operator.rshift, "and": operator.and_, "or": operator.or_,
    "xor": operator.xor, "eq": operator.eq, "ne": operator.ne, "ult": operator.lt,
    "ule": operator.le, "slt": operator.lt, "sle": operator.le,
}  # fmt: skip
SIGNED = {"sdiv", "srem", "ashr", "slt", "sle", "sext"}


def evaluate(launch: Launch, inputs: dict[str, Column]) -> list[Guess]:
    """An input without a column counts as an unknown."""
    runs = len(next(iter(inputs.values())))
    unknown: Column = [None] * runs
    known: dict[str, Column] = {}

    def get(value: str, bits: int) -> Column:
        return known.get(value) or [int(value) % (1 << bits)] * runs

    for key, inst in launch.code.items():
        op, bits, mask = inst.op, inst.bits, (1 << inst.bits) - 1
        if op != "select":
            bits = next((launch.code[o].bits for o in inst.operands if o in known), bits)
        parts = [get(operand, bits) for operand in inst.operands]
        if op in SIGNED:
            parts = [[x and x - (x >> (bits - 1) << bits) for x in part] for part in parts]
        if op == "select":
            known[key] = [
                None if test is None else x if test else y
                for test, x, y in zip(*parts, strict=True)
            ]
        elif op in OPERATIONS:
            operation, absorbs = OPERATIONS[op], op == "and"
            known[key] = [
                operation(x, y) & mask
                if x is not None and y is not None
                else (0 if absorbs and 0 in (x, y) else None)
                for x, y in zip(*parts, strict=True)
            ]
        else:
            whole = unknown if op == "unknown" else parts[0] if parts else inputs.get(inst.name)
            known[key] = [x and x & mask for x in whole or unknown]
    values = [*launch.block[:2], launch.dynamic_bytes, *launch.arguments]
    return list(zip(get(launch.condition, 1), *(get(value, 32) for value in values), strict=True))
