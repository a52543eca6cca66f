#!/usr/bin/env python3
"""Compares the launches that the plugin reads from random host code with running that code.

Each launch that happens must be one that the plugin describes. Where the code has no loop and no
opaque call, each launch that the plugin describes without unknowns must also happen.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from host_programs import Program
from launch_dump import Launches, parse
from launch_values import Column, Guess, evaluate
from runners import HERE, Checker, ToolError, run

BATCH = 100
HELPERS = f'#include "{HERE / "host_helpers.h"}"\n'
Values = tuple[int, ...]  # block.x, block.y, bytes and the two arguments
Runs = dict[int, set[Values]]  # the launches of a kernel, for each pair of inputs


def kernels_and_launches(programs: list[Program]) -> str:
    return "".join(
        "".join(f"KERNEL({name})\n" for name in program.kernels) + program.source
        for program in programs
    )


def run_natively(clang: str, programs: list[Program], folder: Path) -> dict[str, Runs]:
    text = HELPERS + kernels_and_launches(programs) + "".join(p.caller for p in programs)
    text = re.sub(r"(\w+)<<<(.*?)>>>\(", r"configure(\2), \1(", text) + "int main() {\n"
    for program in programs:
        inputs = ", ".join(f"{a}, {b}" for a, b in program.inputs)
        text += f"  run_all({program.name}, (const int[]){{{inputs}}}, {len(program.inputs)});\n"
    source, binary = folder / "host.cpp", str(folder / "host")
    source.write_text(text + "}\n")
    run(
        [clang, "-std=c++17", "-w", "-fwrapv", "-fno-pic", "-no-pie", str(source), "-o", binary],
        600,
    )
    real: dict[str, Runs] = defaultdict(lambda: defaultdict(set))
    for line in set(run([binary], 600).stdout.splitlines()):
        kernel, number, *values = line.split()
        real[kernel][int(number)].add(tuple(map(int, values)))
    return real


def read(options: argparse.Namespace, programs: list[Program], folder: Path) -> dict[str, Launches]:
    """Hands the calls in the callers' file to the kernels' file, as `smem check` does."""
    links = folder / "links.json"
    flags = ["-w", "-fwrapv", "-fplugin-arg-smem-dump-ir", f"-fplugin-arg-smem-links={links}"]
    checker = Checker(options.clang, options.plugin, flags, folder, self_check=False)
    links.write_text(json.dumps({"wanted": {p.wrapper: True for p in programs if p.wrapper}}))
    checker.source.write_text(HELPERS + "".join(program.caller for program in programs))
    run(checker.command, 600)
    calls = json.loads(links.read_text())["calls"]
    links.write_text(json.dumps({"calls": {name: [made] for name, made in calls.items()}}))
    checker.source.write_text(HELPERS + kernels_and_launches(programs))
    return parse(run(checker.command, 600).stderr)


def admits(guess: Guess, values: Values) -> bool:
    return guess[0] != 0 and all(g in (None, v) for g, v in zip(guess[1:], values, strict=True))


def compare(program: Program, launches: Launches, real: Runs, tally: Counter[str]) -> str | None:
    # A kernel that is never reached is still checked for the launches that name it.
    if not real:
        tally["never reached"] += launches.unreached
        return None
    if launches.unreached and any(
        all(1 <= extent <= 1024 for extent in values[:2]) for run in real.values() for values in run
    ):
        return "it is launched, but was read as never reached"
    a: Column = [pair[0] for pair in program.inputs]
    b: Column = [pair[1] for pair in program.inputs]
    described = [evaluate(launch, {"a": a, "b": b}) for launch in launches.known]
    for number, inputs in enumerate(program.inputs):
        guesses = [runs[number] for runs in described if runs[number][0] != 0]
        for values in real[number]:
            if not all(1 <= extent <= 1024 for extent in values[:2]):
                continue
            if any(guess[1:] == values for guess in guesses):
                tally["exactly"] += 1
            elif any(admits(guess, values) for guess in guesses):
                tally["with unknowns"] += 1
            elif launches.unseen:
                tally["as unseen"] += 1
            # Of two launches that differ only in the names of their inputs, one is kept.
            elif not any(
                admits(evaluate(launch, {"a": b, "b": a})[number], values)
                for launch in launches.known
            ):
                return f"with (a, b) = {inputs} the launch {values} is not described"
        for guess in guesses:
            if program.exact and None not in guess and guess[1:] not in real[number]:
                return f"with (a, b) = {inputs} the launch {guess[1:]} does not happen"
    return None


def check_batch(
    options: argparse.Namespace, programs: list[Program], folder: Path, tally: Counter[str]
) -> None:
    def fail(program: Program, fault: str) -> None:
        tally["WRONG"] += 1
        print(f"// --seed {options.seed} --first {program.number} --count 1: {fault}")
        print(program.source + program.caller, flush=True)

    try:
        real = run_natively(options.clang, programs, folder)
        described = read(options, programs, folder)
    except ToolError as error:
        if len(programs) == 1:
            fail(programs[0], str(error))
            sys.exit(1)  # to narrow each batch down would take hours
        check_batch(options, programs[: len(programs) // 2], folder, tally)
        check_batch(options, programs[len(programs) // 2 :], folder, tally)
        return
    for program in programs:
        for kernel in program.kernels:
            if fault := compare(program, described[kernel], real[kernel], tally):
                fail(program, f"{kernel}: {fault}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugin", default="build/libsmem.so")
    parser.add_argument("--clang", default="clang++-22")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=BATCH)
    options = parser.parse_args()
    tally: Counter[str] = Counter(WRONG=0)
    numbers = range(options.first, options.first + options.count)
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, options.count, BATCH):
            programs = [Program(options.seed, n) for n in numbers[start : start + BATCH]]
            check_batch(options, programs, Path(folder), tally)
    for outcome, count in sorted(tally.items()):
        print(f"{outcome:16}{count:8}")
    reads_little = options.count >= BATCH and tally["exactly"] <= tally["as unseen"]
    return 1 if tally["WRONG"] or reads_little else 0


if __name__ == "__main__":
    sys.exit(main())
