#!/usr/bin/env python3
"""Compares the launches that the plugin reads from random host code with running that code.

Each launch that happens must be one that the plugin describes. Where the code has no loop and no
opaque call, each launch that the plugin describes without unknowns must also happen.
"""

import argparse
import itertools
import operator
import random
import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from launch_dump import Launch, Launches, parse
from runners import Checker, run

INPUTS = range(-2, 5)
Values = tuple[int, ...]  # block.x, block.y, bytes and the two arguments

HELPERS = """\
struct Config {
  int width = 2; unsigned char depth = 3; dim3 block;
  void widen(int by) { width += by; }
};
struct Guard { int &value; ~Guard() { value ^= 1; } };
extern int global;
void hide(int *at);
void poke();
static int ceil_div(int x, int y) { return (x + y - 1) / y; }
template <class T> static const T &least(const T &x, const T &y) { return y < x ? y : x; }
static void exchange(int &x, int &y) { int was = x; x = y; y = was; }
static int checked(int x) { if (x == 3) throw x; return x; }
"""
CPU_START = """\
#include <cstdio>
struct dim3 { unsigned x, y, z; dim3(unsigned x = 1, unsigned y = 1) : x(x), y(y), z(1) {} };
int global, *hidden, a_now, b_now;
void hide(int *at) { hidden = at; }
void poke() { global++; if (hidden) *hidden += 2; }
struct Launch {
  const char *kernel; int grid; dim3 block; unsigned bytes;
  void operator()(int first, int second) {
    printf("%s %d %d %u %u %u %u %u\\n", kernel, a_now, b_now,
           block.x, block.y, bytes, first, second);
  }
};
using Kernel = const char *;
"""


class Program:
    """One host function, with two kernels of its own."""

    def __init__(self, seed: int, number: int) -> None:
        self.random = random.Random(f"{seed} {number}")
        self.name = f"host{number}"
        self.kernels = [f"first{number}", f"second{number}"]
        self.exact = self.random.random() < 0.4
        self.names = itertools.count()
        self.source = (
            f"void {self.name}(int a, int b) {{\n"
            "  int x = a, y = 1, z = b, table[3] = {4, 8, a}, *p = &x;\n"
            f"  Config config, other; Kernel kernel = {self.kernels[0]};\n"
            f"{self.statements(3, False, 6)}  {self.launch()}\ndone:;\n}}\n"
        )

    def pick(self, *makers: str | Callable[[], str]) -> str:
        maker = self.random.choice(makers)
        return maker if isinstance(maker, str) else maker()

    def place(self) -> str:
        return self.pick(
            "x", "y", "z", "x", "y", "*p", "config.width", "config.depth", "config.block.x",
            "other.width", "table[1]", "table[z & 1]", "(a > 0 ? x : y)",
            "y" if self.exact else "global",
        )  # fmt: skip

    def value(self, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.3:
            return self.pick("a", "b", "1", "2", "7", "32", self.place, self.place)
        left, right = self.value(depth - 1), self.value(depth - 1)
        return self.pick(
            f"({left} {self.pick('+', '-', '*', '&', '|', '^', '<', '==', '&&', '||')} {right})",
            f"({left} {self.pick('+', '-', '>=', '!=')} {right})",
            f"({left} {self.pick('/ 3', '% 4', '>> 1', '<< 2', '/ -2', '% 5u')})",
            f"{self.pick('(short)', '(unsigned char)', '(signed char)', '(bool)', '!', '~')}{left}",
            f"({self.test()} ? {left} : {right})",
            f"ceil_div({left}, 4)",
            f"least<int>({left}, {right})",
        )

    def test(self) -> str:
        return f"{self.value(1)} {self.pick('<', '>', '==', '!=', '<=')} {self.value(0)}"

    def launch(self) -> str:
        block = self.pick("config.block", lambda: f"dim3({self.value()}, {self.value(0)})",
                          lambda: f"(unsigned){self.value()}")  # fmt: skip
        kernel = self.pick(*self.kernels, "kernel")
        return (
            f"{kernel}<<<1, {block}, (unsigned){self.value(1)}>>>({self.value()}, {self.place()});"
        )

    def statement(self, depth: int, in_loop: bool) -> str:
        def body(looping: bool = in_loop) -> str:
            return f"{{\n{self.statements(depth - 1, looping, 3)}  }}"

        i = f"i{next(self.names)}"
        makers: list[str | Callable[[], str]] = [
            lambda: f"{self.place()} = {self.value()};",
            lambda: f"{self.place()} {self.pick('+=', '-=', '*=', '^=')} {self.value(1)};",
            lambda: self.pick("x++;", "--y;", "config.depth += 200;", "exchange(x, *p);"),
            lambda: self.pick("other = config;", "config = other;", "config.block = dim3(x, 2);"),
            lambda: f"config.widen({self.value(1)});",
            lambda: f"p = {self.pick('&y', '&z', 'table + 1', '&config.width', 'b < 1 ? p : &y')};",
            lambda: f"kernel = {self.test()} ? kernel : {self.kernels[1]};",
            lambda: f"[&, x](int by) {{ y += x + by; }}({self.value(1)});",
            lambda: f"if ({self.test()}) {self.pick('return', 'goto done')};",
            lambda: f"if ({self.test()} && (z = {self.value(1)})) y++;",
            self.launch,
        ]
        if in_loop:
            makers.append(lambda: f"if ({self.test()}) {self.pick('break', 'continue')};")
        if depth:
            makers += [
                lambda: f"if ({self.test()}) {body()}",
                lambda: f"if ({self.test()}) {body()} else {body()}",
                lambda: (
                    f"switch ((int){self.value(1)}) {{ case 0: {body()} case 2: {body()} break;"
                    f" default: {body()} case -1: {body()} }}"
                ),
            ]
        if not self.exact:
            makers += [
                lambda: self.pick("hide(&x);", "hide(p);", "hide(&config.width);", "hide(table);"),
                "poke();",
                lambda: f"{{ Guard guard{{{self.pick('x', 'y', '*p')}}}; z++; }}",
            ]
        if depth and not self.exact:
            makers += [
                lambda: (
                    f"for (int {i} = 0; {i} < {self.pick('3', 'a', 'b')}; {i}++)"
                    f" {{ y += {i}; {body(True)} }}"
                ),
                lambda: f"for (int {i} = 1; {i} < a && {i} < 8; {i} *= 2) {body(True)}",
                lambda: f"for (int {i} : table) {{ z = {i}; {body(True)} }}",
                lambda: f"{{ int {i} = b; do {body(True)} while (--{i} > 0); }}",
                lambda: f"try {{ {body()} y = checked(x); {body()} }} catch (int) {body()}",
            ]
        return self.pick(*makers)

    def statements(self, depth: int, in_loop: bool, most: int) -> str:
        count = self.random.randint(1, most)
        return "".join(f"  {self.statement(depth, in_loop)}\n" for _ in range(count))


def signed(value: int, bits: int) -> int:
    return value - (value >> (bits - 1) << bits)


def divide(a: int, b: int) -> int:
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul, "udiv": divide, "sdiv": divide,
    "urem": operator.mod, "srem": lambda a, b: a - divide(a, b) * b, "shl": operator.lshift,
    "lshr": operator.rshift, "ashr": operator.rshift, "and": operator.and_, "or": operator.or_,
    "xor": operator.xor, "eq": operator.eq, "ne": operator.ne, "ult": operator.lt,
    "ule": operator.le, "slt": operator.lt, "sle": operator.le,
}  # fmt: skip


def evaluate(launch: Launch, inputs: dict[str, int]) -> tuple[int | None, list[int | None]]:
    """The condition and the Values; None is what depends on an unknown."""
    known: dict[str, int | None] = {}

    def get(value: str, bits: int) -> int | None:
        return known[value] if value in known else int(value) % (1 << bits)

    for key, inst in launch.code.items():
        bits = next((launch.code[o].bits for o in inst.operands if o in launch.code), inst.bits)
        parts = [
            get(operand, inst.bits if inst.op == "select" else bits) for operand in inst.operands
        ]
        numbers = [part for part in parts if part is not None]
        if inst.op in ("sdiv", "srem", "ashr", "slt", "sle", "sext"):
            numbers = [signed(number, bits) for number in numbers]
        result = None
        if inst.op == "input":
            result = inputs[inst.name]
        elif inst.op == "select":
            result = None if parts[0] is None else parts[2 - parts[0]]
        elif inst.op == "and" and 0 in numbers:
            result = 0
        elif inst.op != "unknown" and None not in parts:
            result = OPERATIONS[inst.op](*numbers) if inst.op in OPERATIONS else numbers[0]
        known[key] = None if result is None else result % (1 << inst.bits)
    values = [*launch.block[:2], launch.dynamic_bytes, *launch.arguments]
    return get(launch.condition, 1), [get(value, 32) for value in values]


def can_start(values: Values) -> bool:
    return all(1 <= extent <= 1024 for extent in values[:2])


def compare(launches: Launches, real: set[Values], inputs: dict[str, int], exact: bool,
            tally: Counter[str]) -> str | None:  # fmt: skip
    described = [evaluate(launch, inputs) for launch in launches.known]
    for values in filter(can_start, real):
        fits = [
            guess
            for condition, guess in described
            if condition != 0 and all(g in (None, v) for g, v in zip(guess, values, strict=True))
        ]
        tally["exactly" if list(values) in fits else "with unknowns" if fits else "as unseen"] += 1
        if not fits and not launches.unseen:
            return f"the launch {values} is not described"
    for condition, guess in described:
        if exact and condition == 1 and None not in guess and tuple(guess) not in real:
            return f"the launch {guess} does not happen"
    return None


def run_natively(
    clang: str, programs: list[Program], folder: Path
) -> dict[tuple[str, int, int], set[Values]]:
    text = CPU_START + HELPERS
    for program in programs:
        text += "".join(f'const Kernel {name} = "{name}";\n' for name in program.kernels)
        text += re.sub(r"(\w+)<<<(.*?)>>>\(", r"Launch{\1, \2}(", program.source)
    text += f"""int main() {{
  void (*hosts[])(int, int) = {{{", ".join(program.name for program in programs)}}};
  for (auto host : hosts)
    for (a_now = {INPUTS.start}; a_now < {INPUTS.stop}; a_now++)
      for (b_now = {INPUTS.start}; b_now < {INPUTS.stop}; b_now++) hidden = 0, host(a_now, b_now);
}}
"""
    (folder / "host.cpp").write_text(text)
    run(
        [
            clang,
            "-std=c++17",
            "-w",
            "-fwrapv",
            str(folder / "host.cpp"),
            "-o",
            str(folder / "host"),
        ],
        600,
    )
    real = defaultdict(set)
    for line in run([str(folder / "host")], 600).stdout.splitlines():
        kernel, a, b, *values = line.split()
        real[kernel, int(a), int(b)].add(tuple(map(int, values)))
    return real


def check_batch(
    options: argparse.Namespace, programs: list[Program], folder: Path, tally: Counter[str]
) -> None:
    real = run_natively(options.clang, programs, folder)
    checker = Checker(
        options.clang, options.plugin, ["-fwrapv", "-fplugin-arg-smem-dump-ir"], folder
    )
    text = HELPERS + "using Kernel = void (*)(int, int);\n"
    for program in programs:
        for name in program.kernels:
            text += f"__global__ void {name}(int, int) {{ __shared__ int s; atomicExch(&s, 0); }}\n"
        text += program.source
    checker.source.write_text(text)
    done = run(checker.command, 600)
    described = parse(done.stdout + done.stderr)
    for program in programs:
        for kernel, a, b in itertools.product(program.kernels, INPUTS, INPUTS):
            inputs = {"a": a, "b": b}
            fault = compare(described[kernel], real[kernel, a, b], inputs, program.exact, tally)
            if fault:
                tally["WRONG"] += 1
                print(f"// {kernel} with {inputs}: {fault}\n{program.source}")
                break


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugin", default="build/libsmem.so")
    parser.add_argument("--clang", default="clang++-22")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100)
    options = parser.parse_args()
    tally: Counter[str] = Counter(WRONG=0)
    with tempfile.TemporaryDirectory() as folder:
        for first in range(0, options.count, 100):
            numbers = range(first, min(first + 100, options.count))
            check_batch(options, [Program(options.seed, n) for n in numbers], Path(folder), tally)
    for outcome, count in sorted(tally.items()):
        print(f"{outcome:16}{count:8}")
    return 1 if tally["WRONG"] or tally["exactly"] <= tally["as unseen"] else 0


if __name__ == "__main__":
    sys.exit(main())
