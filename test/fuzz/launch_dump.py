#!/usr/bin/env python3
"""Reads the launches in the output of the plugin's `dump-ir` option.

As a filter, it prints each on one line, much as it would be written in CUDA.
"""

import re
import sys
from dataclasses import dataclass, field

SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "udiv": "/", "sdiv": "/", "urem": "%", "srem": "%",
    "shl": "<<", "lshr": ">>", "ashr": ">>", "and": "&", "or": "|", "xor": "^", "eq": "==",
    "ne": "!=", "ult": "<", "ule": "<=", "slt": "<", "sle": "<=",
}  # fmt: skip
INSTRUCTION = re.compile(r'  (%\d+) = (\w+)\S* i(\d+)(?: "(.*)")?(.*)')
SUMMARY = re.compile(r"  if (\S+): grid (.*); block (.*); bytes ([^;]*)(.*)")


@dataclass
class Instruction:
    op: str
    bits: int
    name: str
    operands: list[str]  # "%7", or a number


@dataclass
class Launch:
    code: dict[str, Instruction] = field(default_factory=dict)
    condition: str = ""
    grid: list[str] = field(default_factory=list)
    block: list[str] = field(default_factory=list)
    dynamic_bytes: str = ""
    arguments: list[str] = field(default_factory=list)

    def show(self, value: str, outermost: bool = True) -> str:
        if value not in self.code:
            return value
        inst = self.code[value]
        if inst.op in ("zext", "sext", "trunc"):
            return self.show(inst.operands[0], outermost)
        if inst.op == "input":
            return inst.name
        if inst.op == "unknown":
            unknowns = [key for key, other in self.code.items() if other.op == "unknown"]
            return f"?{unknowns.index(value) + 1}"
        parts = [self.show(operand, False) for operand in inst.operands]
        text = (
            f" {SYMBOLS[inst.op]} ".join(parts)
            if inst.op in SYMBOLS
            else "{} ? {} : {}".format(*parts)
        )
        return text if outermost else f"({text})"

    def __str__(self) -> str:
        def shape(axes: list[str]) -> str:
            if axes[1:] == ["1", "1"]:
                return self.show(axes[0])
            return f"dim3({', '.join(map(self.show, axes))})"

        text = f"<<<{shape(self.grid)}, {shape(self.block)}, {self.show(self.dynamic_bytes)}>>>"
        text += f"({', '.join(map(self.show, self.arguments))})"
        return text if self.condition == "1" else f"{text} if {self.show(self.condition)}"


@dataclass
class Launches:
    unseen: bool
    unreached: bool = False
    known: list[Launch] = field(default_factory=list)


def parse(dump: str) -> dict[str, Launches]:
    kernels: dict[str, Launches] = {}
    kernel, launch = Launches(False), None
    for line in dump.splitlines():
        if start := re.search(r"\bkernel (.*) for sm_", line):
            kernel = kernels[start[1]] = Launches("launched unseen" in line, ", unreached" in line)
        elif line.startswith("launch "):
            launch = Launch()
        elif launch and (inst := INSTRUCTION.match(line)):
            operands = inst[5].replace(",", " ").split()
            launch.code[inst[1]] = Instruction(inst[2], int(inst[3]), inst[4] or "", operands)
        elif launch and (summary := SUMMARY.match(line)):
            launch.condition, launch.dynamic_bytes = summary[1], summary[4]
            launch.grid, launch.block = summary[2].split(", "), summary[3].split(", ")
            launch.arguments = re.findall(r"= ([^;]+)", summary[5])
            kernel.known.append(launch)
            launch = None
    return kernels


if __name__ == "__main__":
    for name, launches in parse(sys.stdin.read()).items():
        print(f"{name}: {len(launches.known)}{' and unseen' if launches.unseen else ''}")
        for known in launches.known:
            print(f"  {known}")
