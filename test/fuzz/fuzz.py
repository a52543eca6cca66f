#!/usr/bin/env python3
"""Compares the plugin's verdicts on random kernels with running those kernels on the CPU.

Exits with 1 if a fault got no finding, a finding was not real, a check that smem makes of itself
failed, or the compiler did.
"""

import sys
from collections import Counter

from campaign import Bench, Result, argument_parser, parse_options, results_of
from generator import Recipe, generate
from judge import FAILURES

COLUMNS = {
    "proved": "safe, proved",
    "undecided": "safe, undecided",
    "named": "faulty, named",
    "flagged": "faulty, flagged",
    "checked": "overrun, checked",
    "not judged": "not judged",
}


def compare(bench: Bench, numbers: range) -> list[Result]:
    options = bench.options
    kernels = [generate(Recipe(options.seed, options.only), number) for number in numbers]
    results = bench.check(bench.watcher.observe(kernels))
    kept = {*FAILURES, *options.also} if options.reduce else set()
    return [bench.reduce(result) if result.outcome in kept else result for result in results]


def print_details(by_idiom: Counter[tuple[str, str]], reasons: Counter[str]) -> None:
    print(" " * 36 + "".join(f"{title:>11}" for title in COLUMNS))
    for idiom in sorted({idiom for idiom, _ in by_idiom}):
        print(f"{idiom:36}" + "".join(f"{by_idiom[idiom, one]:11}" for one in COLUMNS.values()))
    for reason, count in reasons.most_common(12):
        print(f"{count:6} {reason}")


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--proved", type=float, default=0, help="fail below this share")
    parser.add_argument("--named", type=float, default=0, help="fail below this share")
    parser.add_argument("--reduce", action="store_true", help="shrink the kernels that are kept")
    parser.add_argument("--details", action="store_true", help="count by idiom and by reason")
    options = parse_options(parser)

    outcomes, annotated, by_idiom, reasons = Counter(), Counter(), Counter(), Counter()
    for result in results_of(compare, options):
        is_apart = "hidden launch" in result.kernel.uses and not result.outcome.isupper()
        outcome = f"hidden launch, {result.outcome}" if is_apart else result.outcome
        outcomes[outcome] += 1
        annotated[outcome] += result.kernel.annotated
        by_idiom[result.kernel.idioms[0], result.outcome] += 1
        reasons[result.reason] += result.outcome == "safe, undecided"

    def share(part: str, other: str) -> float:
        return outcomes[part] / max(outcomes[part] + outcomes[other], 1)

    if options.details:
        print_details(by_idiom, +reasons)
    for outcome in sorted({*outcomes, *FAILURES}):
        print(f"{outcome:36}{outcomes[outcome]:7}, {annotated[outcome]:6} annotated")
    proved = share("safe, proved", "safe, undecided")
    named = share("faulty, named", "faulty, flagged")
    print(f"{proved:.1%} of the safe kernels proved, {named:.1%} of the faults named")
    clean = not any(outcomes[failure] for failure in FAILURES)
    return 0 if clean and proved >= options.proved and named >= options.named else 1


if __name__ == "__main__":
    sys.exit(main())
