"""What the scripts that generate kernels share: options, batches, parallel jobs and reports."""

import argparse
import multiprocessing
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from idioms import IDIOMS
from judge import judge
from kernel import Kernel, cuda_source
from runners import Checker, Findings, Observation, ToolError, Watcher, build_watcher

KEPT_BY_REDUCTION = re.compile(r"\b(const|__shared__|SMEM_\w+|assert|__builtin_assume|[ab] >= 0)\b")


@dataclass
class Result:
    """An outcome in capitals is a failure."""

    outcome: str
    kernel: Kernel
    notes: list[str] = field(default_factory=list)
    reason: str = ""  # why it is undecided
    compiles: bool = False  # also if it is annotated


def judged(seen: Observation, said: Findings) -> Result:
    notes = [f"run: {event}" for event in seen.events.values()]
    notes += [line for message in said.values() for line in f"plugin: {message}".splitlines()]
    first = next(iter(said.values()), "nothing").splitlines()[0]
    reason, compiles = re.sub(r"'[^']*'|\d+", "_", first), said.keys() - {"uninit"} == {"proved"}
    return Result(judge(seen, said), seen.kernel, notes, reason, compiles)


def statements(kernel: Kernel) -> list[tuple[int, int]]:
    """Those of the kernel's body, as ranges of lines, largest first."""
    found, open_blocks = [], []
    for number in kernel.body:
        line = kernel.lines[number]
        if line.endswith("{"):
            open_blocks.append(number)
        elif line.lstrip().startswith("}"):
            found.append((open_blocks.pop(), number + 1))
        elif not KEPT_BY_REDUCTION.search(line):
            found.append((number, number + 1))
    return sorted(found, key=lambda span: (span[0] - span[1], -span[0]))


class Bench:
    """The tools for one batch, in a folder of its own."""

    def __init__(self, options: argparse.Namespace, library: Path, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.watcher = Watcher(options.clang, library, folder)
        self.checker = Checker(
            options.clang, options.plugin, options.flag, folder, options.self_check
        )

    def check(self, observations: list[Observation]) -> list[Result]:
        """The observations are the watcher's last."""
        results = []
        findings = self.checker.check([seen.kernel for seen in observations])
        for seen, said in zip(observations, findings, strict=True):
            if judge(seen, said) == "FALSE-ALARM":
                names = [kernel.name for kernel in self.watcher.kernels]
                seen = self.watcher.look_harder(names.index(seen.kernel.name))
            results.append(judged(seen, said))
        return results

    def reduce(self, result: Result) -> Result:
        """Deletes statements for as long as the outcome stays."""
        needed: set[tuple[str, ...]] = set()
        while True:
            lines = result.kernel.lines
            for first, end in statements(result.kernel):
                statement = tuple(lines[first:end])
                if statement in needed and "__syncthreads();" not in statement[0]:
                    continue
                needed.add(statement)
                smaller = replace(result.kernel, lines=lines[:first] + lines[end:])
                try:
                    (tried,) = self.check(self.watcher.observe([smaller]))
                except ToolError:
                    continue
                if tried.outcome == result.outcome:
                    result = tried
                    break
            else:
                return result


Test = Callable[[Bench, range], list[Result]]


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("--plugin", default="build/libsmem.so")
    add("--clang", default="clang++-22")
    add("--flag", action="append", default=[], help="for the compiles with the plugin")
    add("--no-self-check", dest="self_check", action="store_false")
    add("--seed", type=int, default=1)
    add("--first", type=int, default=0, help="the number of the first kernel")
    add("--count", type=int, default=200)
    add("--only", default="", help="a pattern for the name of each kernel's first idiom")
    add("--batch", type=int, default=100, help="kernels in a file")
    add("--jobs", type=int, default=1, help="batches at a time")
    add("--stop", action="store_true", help="end after the first batch with a failure")
    add("--keep", type=Path, help="write failing kernels here, not to the output")
    add("--also", action="append", default=[], help="keep this outcome too")
    return parser


def parse_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    options = parser.parse_args()
    if not Path(options.plugin).is_file():
        parser.error(f"there is no plugin at {options.plugin}")
    if not any(re.search(options.only, name) for name in IDIOMS):
        parser.error(f"no idiom matches '{options.only}'; they are {', '.join(IDIOMS)}")
    options.plugin = str(Path(options.plugin).resolve())
    return options


def run_batch(
    test: Test, options: argparse.Namespace, library: Path, numbers: range
) -> list[Result]:
    with tempfile.TemporaryDirectory(dir=library) as folder:
        return test(Bench(options, library, Path(folder)), numbers)


def keep(options: argparse.Namespace, result: Result) -> None:
    number = re.findall(r"\d+", result.kernel.name)[0]
    only = f" --only '{options.only}'" if options.only else ""
    notes = [f"{result.outcome}: --seed {options.seed}{only} --first {number} --count 1"]
    notes += [f"idioms: {', '.join(result.kernel.idioms)}", *result.notes]
    text = "".join(f"// {note}\n" for note in notes) + cuda_source([result.kernel])
    if not options.keep:
        print(text, flush=True)
        return
    options.keep.mkdir(parents=True, exist_ok=True)
    stem = re.sub(r"\W+", "-", result.outcome.lower())
    (options.keep / f"{stem}-{options.seed}-{result.kernel.name}.cu").write_text(text)


def results_of(test: Test, options: argparse.Namespace) -> Iterator[Result]:
    """In the order of the kernels' numbers, however many jobs there are."""
    end = options.first + options.count
    batches = [
        range(at, min(at + options.batch, end)) for at in range(options.first, end, options.batch)
    ]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        work = partial(run_batch, test, options, build_watcher(options.clang, Path(folder)))
        with multiprocessing.Pool(options.jobs) as pool:
            # To stop, no batch may be left running; otherwise all are handed out at once.
            size = options.jobs if options.stop else max(len(batches), 1)
            for first in range(0, len(batches), size):
                failed = False
                for results in pool.imap(work, batches[first : first + size]):
                    for result in results:
                        failed |= result.outcome.isupper()
                        if result.outcome.isupper() or result.outcome in options.also:
                            keep(options, result)
                        yield result
                if failed and options.stop:
                    break
            pool.close()
            pool.join()


def print_outcomes(outcomes: Counter[str]) -> bool:
    """Returns whether none is a failure."""
    for outcome, count in sorted(outcomes.items()):
        print(f"{outcome:40}{count:7}")
    return not any(outcome.isupper() and count for outcome, count in outcomes.items())
