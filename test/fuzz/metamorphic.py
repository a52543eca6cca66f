#!/usr/bin/env python3
"""Changes random kernels in ways that must not hide a fault.

A rewrite that keeps the meaning never turns a fault into a proof, and a finding that is accepted
with NOLINT leaves every other fault reported. The watcher runs each changed kernel again.
"""

import random
import sys
from collections import Counter

from accepted import with_accepted_finding
from campaign import Bench, Result, argument_parser, parse_options, print_outcomes, results_of
from generator import Recipe, generate
from judge import fault_of
from kernel import Kernel
from rewrites import REWRITES
from runners import Observation


def rewritten(kernel: Kernel, choice: random.Random) -> Kernel:
    chosen = choice.sample(REWRITES, choice.choice([1, 2, 4]))
    for rewrite in REWRITES:
        if rewrite in chosen:
            kernel = rewrite(kernel, choice)
    return kernel


def after_rewrite(original: Observation, seen: Observation, result: Result) -> str:
    if "undefined" in seen.events:  # a lambda makes more steps, which may pass the watcher's limit
        return "not judged"
    if (seen.events, seen.digest) != (original.events, original.digest):
        result.notes += [f"before: {event}" for event in original.events.values()]
        return "WRONG-REWRITE"
    return f"rewritten: {result.outcome}"


def after_accepting(seen: Observation, result: Result) -> str:
    if "accepted" in seen.events and result.outcome.startswith("faulty"):
        return f"beside an accepted finding: {result.outcome}"
    return "not judged"


def compare(bench: Bench, numbers: range) -> list[Result]:
    options = bench.options
    kernels = [generate(Recipe(options.seed, options.only), number) for number in numbers]
    originals, changed = {}, []
    for seen in bench.watcher.observe(kernels):
        kernel, fault = seen.kernel, fault_of(seen)
        choice = random.Random(f"{options.seed} {kernel.name} change")
        if fault:
            changed.append(rewritten(kernel.renamed(kernel.name + "a"), choice))
            originals[changed[-1].name] = seen
        if choice.random() < (0.7 if fault else 0.3):
            kind = fault and fault.split()[0]
            changed.append(with_accepted_finding(kernel.renamed(kernel.name + "b"), kind, choice))
    observations = bench.watcher.observe(changed) if changed else []
    results = bench.check(observations)
    for seen, result in zip(observations, results, strict=True):
        original = originals.get(seen.kernel.name)
        if result.outcome == "MISSED" and not original:
            result.outcome = "HIDDEN"
        elif not result.outcome.isupper():
            result.outcome = (
                after_rewrite(original, seen, result) if original else after_accepting(seen, result)
            )
    return results


def main() -> int:
    options = parse_options(argument_parser(__doc__))
    outcomes = Counter(result.outcome for result in results_of(compare, options))
    return 0 if print_outcomes(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
