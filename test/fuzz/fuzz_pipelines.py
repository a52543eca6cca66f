#!/usr/bin/env python3
"""Compares the plugin's verdicts on random pipelines with runs of their interleavings."""

import argparse
import json
import multiprocessing
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from interleavings import find_fault
from pipelines import Pipeline
from runners import HERE, Checker, ToolError, run

BATCH = 25
RUNS_BY_VERDICT = {"proved": 24, "undecided": 300, "faulty": 5000}
HEADER = f'#include "{HERE.parent / "lit/Inputs/signals.h"}"\n'
FAULTS = {f"smem-{tag}" for tag in ("race", "lockstep", "same-value", "proxy", "deadlock")}
FAULTS |= {"smem-divergence", "smem-mask"}


def verdicts(options: argparse.Namespace, pipelines: list[Pipeline]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        flags = [
            "--no-cuda-gpu-arch=sm_80",
            "--cuda-gpu-arch=sm_90",
            "-w",
            f"-fplugin-arg-smem-report={report}",
        ]
        checker = Checker(options.clang, options.plugin, flags, Path(folder), options.self_check)
        checker.source.write_text(HEADER + "".join(pipeline.source() for pipeline in pipelines))
        try:
            run(checker.command, 600)
        except ToolError:
            if len(pipelines) == 1:
                return ["crash"]
            return [verdict for one in pipelines for verdict in verdicts(options, [one])]
        kernels = {k["name"]: k for k in json.loads(report.read_text())["units"][0]["kernels"]}
    return [
        "faulty"
        if FAULTS & {finding["tag"] for finding in kernel["findings"]}
        else "proved"
        if kernel["verdict"] == "proved"
        else "undecided"
        for kernel in (kernels[pipeline.name] for pipeline in pipelines)
    ]


def outcome_of(pipeline: Pipeline, verdict: str) -> tuple[str, str | None]:
    """One in capitals is a failure."""
    fault = find_fault(pipeline, RUNS_BY_VERDICT.get(verdict, 0))
    if verdict == "crash":
        return "CRASH", fault
    if fault and pipeline.change == "none":
        return "WRONG GENERATOR", fault
    if fault and fault.startswith("undefined") and verdict == "undecided":
        return "refused", fault
    if fault:
        return {"proved": "WRONG PROOF", "faulty": "named"}.get(verdict, "not named"), fault
    return {"proved": "proved", "faulty": "FALSE ALARM"}.get(verdict, "not proved"), fault


def check_batch(options: argparse.Namespace, numbers: range) -> Counter[str]:
    pipelines = [Pipeline(options.seed, number) for number in numbers]
    tally: Counter[str] = Counter()
    for pipeline, verdict in zip(pipelines, verdicts(options, pipelines), strict=True):
        outcome, fault = outcome_of(pipeline, verdict)
        tally[outcome] += 1
        if outcome.isupper() or outcome in options.show:
            where = f"--seed {options.seed} --first {pipeline.number} --count 1"
            print(f"// {where}: {outcome}, {fault}\n{pipeline.source()}", flush=True)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plugin", default="build/libsmem.so")
    parser.add_argument("--clang", default="clang++-22")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=BATCH)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--self-check", action="store_true")
    parser.add_argument("--show", nargs="*", default=[], help="print these outcomes too")
    parser.add_argument("--settled", type=float, default=0, help="the least share proved or named")
    options = parser.parse_args()
    numbers = range(options.first, options.first + options.count)
    batches = [numbers[start : start + BATCH] for start in range(0, options.count, BATCH)]
    with multiprocessing.Pool(options.jobs) as pool:
        tally = sum(pool.imap_unordered(partial(check_batch, options), batches), Counter[str]())
    for outcome, count in sorted(tally.items()):
        print(f"{outcome:16}{count:8}")
    is_enough = (
        tally["proved"] + tally["named"] + tally["refused"] >= options.settled * options.count
    )
    return 0 if is_enough and not any(outcome.isupper() for outcome in tally) else 1


if __name__ == "__main__":
    sys.exit(main())
