#!/usr/bin/env python3
"""Compares the plugin's verdicts on random kernels with running those kernels on the CPU.

Exits with 1 if a faulty kernel was proved, a finding was not real, or the compiler failed.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

from generator import Kernel, generate
from runners import Checker, Findings, Observation, ToolError, Watcher, cuda_source

RACES = {"race", "same-value", "lockstep"}
FAILURES = ("MISSED", "FALSE-ALARM", "CRASH")


def admits(verdict: str, event: str) -> bool:
    """Whether the block of the faulty run has a shape that the verdict is given for."""
    extents = re.findall(r"shape=(\d+),(\d+),(\d+)", event)[0]
    x, y, z = map(int, extents)
    shape = {"x": x, "y": y, "z": z}
    for conjunction in re.split(", or ", verdict.splitlines()[0]):
        tests = [
            "one-dimensional" not in conjunction or y * z == 1,
            "multiple of 32" not in conjunction or x % 32 == 0,
            "power of two" not in conjunction or x & (x - 1) == 0,
            "block is (" not in conjunction or f"({x},{y},{z})" in conjunction,
        ]
        for axis, relation, first, last in re.findall(
            r"blockDim\.(.) (==|<=|is from) (\d+)(?: to (\d+))?", conjunction
        ):
            least = 1 if relation == "<=" else int(first)
            tests.append(least <= shape[axis] <= int(last or first))
        if all(tests):
            return True
    return False


def judge(kernel: Kernel, seen: Observation, said: Findings) -> str:
    if "crash" in said:
        return "CRASH"
    events = seen.events.keys()
    alarms = said.keys() & (RACES | {"divergence", "uniform", "map", "launch"})
    if fault := seen.events.get("race") or seen.events.get("divergence"):
        # A condition on the shape is a claim too. For annotated objects, other shapes trap.
        if "proved" in said and (not kernel.annotated or admits(said["proved"], fault)):
            return "MISSED"
        if said.keys() == {"assumes"} and admits(said["assumes"], fault):
            return "MISSED"
        return "faulty, named" if alarms else "faulty, flagged" if said else "MISSED"
    if "undefined" in events or not seen.launches:
        return "not judged"
    if "bounds" in events:  # the run stopped there, so it cannot refute anything
        if "bounds" in said:
            return "overrun, named"
        checked = kernel.annotated and "no run-time checks" not in said.get("proved", "")
        return (
            "overrun, checked"
            if checked
            else "MISSED"
            if kernel.annotated
            else "overrun, not named"
        )
    # The watcher cannot tell skipping a barrier from returning before it.
    if alarms == {"divergence"} and kernel.guarded_barrier:
        return "not judged"
    if alarms or "bounds" in said or ("uninit" in said and "uninit" not in events):
        return "FALSE-ALARM"
    return "safe, proved" if "proved" in said else "safe, undecided"


def spans(lines: list[str]) -> list[tuple[int, int]]:
    """The statements of the kernel's body, as ranges of lines, largest first."""
    found, open_blocks = [], []
    for number, line in enumerate(lines[1 : lines.index("}")], 1):
        if line.endswith("{"):
            open_blocks.append(number)
        elif line.lstrip().startswith("}"):
            found.append((open_blocks.pop(), number + 1))
        elif not re.search(
            r"\b(const|__shared__|SMEM_SHARED|SMEM_REQUIRES|assert|__builtin_assume|[ab] >= 0)\b",
            line,
        ):
            found.append((number, number + 1))
    return sorted(found, key=lambda span: (span[0] - span[1], -span[0]))


class Campaign:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.watcher = Watcher(options.clang, folder)
        self.checker = Checker(options.clang, options.plugin, options.flag, folder)
        self.outcomes: Counter[str] = Counter()
        self.annotated: Counter[str] = Counter()
        self.by_idiom: Counter[tuple[str, str]] = Counter()
        self.reasons: Counter[str] = Counter()

    def compare(self, kernels: list[Kernel]) -> list[tuple[str, Observation, Findings]]:
        results = []
        pairs = zip(self.watcher.observe(kernels), self.checker.check(kernels), strict=True)
        for position, (seen, said) in enumerate(pairs):
            if judge(kernels[position], seen, said) == "FALSE-ALARM":
                seen = self.watcher.look_harder(position)
            results.append((judge(kernels[position], seen, said), seen, said))
        return results

    def reduce(self, kernel: Kernel, outcome: str) -> Kernel:
        """Deletes statements for as long as the outcome stays."""
        kept: set[tuple[str, ...]] = set()
        while True:
            for first, end in spans(kernel.lines):
                statement = tuple(kernel.lines[first:end])
                if statement in kept and "__syncthreads();" not in statement[0]:
                    continue
                kept.add(statement)
                smaller = replace(kernel, lines=kernel.lines[:first] + kernel.lines[end:])
                try:
                    if self.compare([smaller])[0][0] == outcome:
                        kernel = smaller
                        break
                except ToolError:
                    continue
            else:
                return kernel

    def keep(self, kernel: Kernel, outcome: str, seen: Observation, said: Findings) -> None:
        if self.options.reduce:
            kernel = self.reduce(kernel, outcome)
            _, seen, said = self.compare([kernel])[0]
        notes = [f"{outcome}: --seed {self.options.seed} --first {kernel.name[1:]} --count 1"]
        notes += [f"run: {event}" for event in seen.events.values()]
        notes += [line for message in said.values() for line in f"plugin: {message}".splitlines()]
        text = "".join(f"// {note}\n" for note in notes) + cuda_source([kernel])
        if not self.options.keep:
            print(text)
            return
        self.options.keep.mkdir(parents=True, exist_ok=True)
        stem = re.sub(r"\W+", "-", outcome.lower())
        (self.options.keep / f"{stem}-{self.options.seed}-{kernel.name}.cu").write_text(text)

    def run_batch(self, numbers: range) -> None:
        kernels = [generate(self.options.seed, number) for number in numbers]
        for kernel, (outcome, seen, said) in zip(kernels, self.compare(kernels), strict=True):
            self.outcomes[outcome] += 1
            self.annotated[outcome] += kernel.annotated
            self.by_idiom.update((idiom, outcome) for idiom in set(kernel.idioms))
            if outcome == "safe, undecided":
                first = next(iter(said.values()), "nothing").splitlines()[0]
                self.reasons[re.sub(r"'[^']*'|\d+", "_", first)] += 1
            if outcome in FAILURES or outcome in self.options.also:
                self.keep(kernel, outcome, seen, said)

    def share(self, part: str, other: str) -> float:
        return self.outcomes[part] / max(self.outcomes[part] + self.outcomes[other], 1)

    def report(self) -> bool:
        if self.options.details:
            for idiom in sorted({idiom for idiom, _ in self.by_idiom}):
                counts = (
                    self.by_idiom[idiom, outcome]
                    for outcome in (
                        "safe, proved",
                        "safe, undecided",
                        "faulty, named",
                        "faulty, flagged",
                    )
                )
                print(
                    "{:18} proved {:5} undecided {:5} named {:5} flagged {:5}".format(
                        idiom, *counts
                    )
                )
            for reason, count in self.reasons.most_common(12):
                print(f"{count:6} {reason}")
        for outcome in sorted({*self.outcomes, *FAILURES}):
            print(f"{outcome:20}{self.outcomes[outcome]:7}, {self.annotated[outcome]:6} annotated")
        proved = self.share("safe, proved", "safe, undecided")
        named = self.share("faulty, named", "faulty, flagged")
        print(f"{proved:.1%} of the safe kernels proved, {named:.1%} of the faults named")
        clean = not any(self.outcomes[failure] for failure in FAILURES)
        return bool(clean and proved >= self.options.proved and named >= self.options.named)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugin", default="build/libsmem.so")
    parser.add_argument("--clang", default="clang++-22")
    parser.add_argument("--flag", action="append", default=[], help="for the checking compile")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0, help="the number of the first kernel")
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--batch", type=int, default=100, help="kernels in a file")
    parser.add_argument("--proved", type=float, default=0, help="fail below this share")
    parser.add_argument("--named", type=float, default=0, help="fail below this share")
    parser.add_argument("--keep", type=Path, help="write failing kernels here, not to the output")
    parser.add_argument("--also", action="append", default=[], help="keep this outcome too")
    parser.add_argument("--reduce", action="store_true", help="shrink the kernels that are kept")
    parser.add_argument("--details", action="store_true", help="count by idiom and by reason")
    options = parser.parse_args()
    if not Path(options.plugin).is_file():
        parser.error(f"there is no plugin at {options.plugin}")
    options.plugin = str(Path(options.plugin).resolve())
    end = options.first + options.count
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign(options, Path(folder))
        for first in range(options.first, end, options.batch):
            campaign.run_batch(range(first, min(first + options.batch, end)))
    return 0 if campaign.report() else 1


if __name__ == "__main__":
    sys.exit(main())
