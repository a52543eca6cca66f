#!/usr/bin/env python3
"""Compile a project's CUDA files with nvcc, check them with smem, and compare the CPU times.

For each file it gives nvcc's compile, the time inside the plugin, and the rest of Clang's time,
which is parsing. A file that `smem check` compiles twice has the sum.

Exit status 0: the plugin is within its limits; 1: it is not.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
AS_CLANG = "--as-clang"
SHARE_OF_ALL, SHARE_OF_FILE, SECONDS_FOR_ANY_FILE, MOST_MEGABYTES = 0.10, 0.25, 1.0, 1024


@dataclass
class Compile:
    file: str
    directory: str
    words: list[str]


@dataclass
class Cost:
    plugin: float = 0.0
    parse: float = 0.0
    megabytes: float = 0.0


def run(words: list[str], directory: str | None = None) -> tuple[int, float, float]:
    """The exit status, the CPU seconds and the peak megabytes, those of its children included."""
    child = subprocess.Popen(words, cwd=directory)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return child.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def cuda_compiles(database: Path) -> list[Compile]:
    return [
        Compile(
            os.path.realpath(Path(entry["directory"], entry["file"])),
            entry["directory"],
            entry.get("arguments") or shlex.split(entry["command"]),
        )
        for entry in json.loads(database.read_text())
        if entry["file"].endswith(".cu")
    ]


def time_nvcc(job: Compile) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        words = list(job.words)
        if "-o" in words:
            del words[words.index("-o") : words.index("-o") + 2]
        status, seconds, _ = run([*words, "-w", "-o", f"{scratch}/out.o"], job.directory)
    if status:
        sys.exit(f"nvcc could not compile {job.file}")
    return seconds


def nvcc_times(jobs: list[Compile], kept: Path | None, at_once: int) -> dict[str, float]:
    times: dict[str, float] = json.loads(kept.read_text()) if kept and kept.exists() else {}
    missing = [job for job in jobs if job.file not in times]
    with ThreadPoolExecutor(at_once) as pool:
        for job, seconds in zip(missing, pool.map(time_nvcc, missing), strict=True):
            times[job.file] = seconds
            if kept:
                kept.write_text(json.dumps(times, indent=1))
    return times


def act_as_clang(logs: str, clang: str, *words: str) -> int:
    """Clang's trace is in wall time, so its share of the whole is applied to the CPU time."""
    if "-fsyntax-only" not in words:
        return run([clang, *words])[0]
    trace = Path(logs, f"{os.getpid()}.trace")
    status, seconds, megabytes = run([clang, "-Xclang", f"-ftime-trace={trace}", *words])
    events = json.loads(trace.read_text())["traceEvents"] if trace.exists() else []
    spans = {event["name"]: event.get("dur", 0) for event in events}
    share = spans.get("Total smem", 0) / spans.get("Total ExecuteCompiler", 1)
    files = [os.path.realpath(word) for word in words if not word.startswith("-")]
    entry = [files, seconds * share, seconds * (1 - share), megabytes]
    with Path(logs, "compiles").open("a") as log:
        log.write(json.dumps(entry) + "\n")
    trace.unlink(missing_ok=True)
    return status


def smem_costs(options: argparse.Namespace, files: list[str]) -> dict[str, Cost]:
    costs = {file: Cost() for file in files}
    with tempfile.TemporaryDirectory() as logs:
        clang = Path(logs, "clang++")
        me = [sys.executable, os.path.abspath(__file__), AS_CLANG, logs, options.clang]
        clang.write_text(f'#!/bin/sh\nexec {shlex.join(me)} "$@"\n')
        clang.chmod(0o755)
        check = [options.smem, "check", "-p", str(options.build), "--clang", str(clang)]
        check += ["--cache-dir", f"{logs}/cache", "-j", str(options.jobs)]
        check += ["--format", "json", "-o", options.findings or f"{logs}/findings"]
        if run(check + (files if options.files else []))[0] > 1:
            sys.exit("smem check could not run")
        for line in Path(logs, "compiles").read_text().splitlines():
            named, plugin, parse, megabytes = json.loads(line)
            cost = costs.setdefault(next((f for f in named if f in costs), "other files"), Cost())
            cost.plugin += plugin
            cost.parse += parse
            cost.megabytes = max(cost.megabytes, megabytes)
    return costs


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path, help="the folder of compile_commands.json")
    parser.add_argument("files", nargs="*", help="only the files whose path has one of these")
    parser.add_argument("--smem", default=str(ROOT / "build" / "smem"))
    parser.add_argument("--clang", default="clang++-22")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--nvcc-times", type=Path, help="keep nvcc's times here, and reuse them")
    parser.add_argument("--findings", help="keep the JSON output of smem check here")
    options = parser.parse_args()

    jobs = cuda_compiles(options.build / "compile_commands.json")
    jobs = [job for job in jobs if any(part in job.file for part in options.files or [""])]
    if not jobs:
        sys.exit("the database has no such CUDA file")
    nvcc = nvcc_times(jobs, options.nvcc_times, options.jobs)
    files = sorted({job.file for job in jobs})
    costs = smem_costs(options, files)

    print("| File | nvcc | Parse | Plugin | Share | MiB |\n|---|--:|--:|--:|--:|--:|")
    within = True
    for file, cost in sorted(costs.items(), key=lambda item: -item[1].plugin):
        own = nvcc.get(file, 0.0)
        share = f"{cost.plugin / own:.1%}" if own else ""
        fits = not own or cost.plugin <= max(SHARE_OF_FILE * own, SECONDS_FOR_ANY_FILE)
        fits = fits and cost.megabytes < MOST_MEGABYTES
        within = within and fits
        print(
            f"| {Path(file).name} | {own:.1f} | {cost.parse:.1f} | {cost.plugin:.1f} | {share} "
            f"| {cost.megabytes:.0f}{'' if fits else ' (past a limit)'} |"
        )
    compiled = sum(nvcc[file] for file in files)
    parse, plugin = sum(c.parse for c in costs.values()), sum(c.plugin for c in costs.values())
    print(f"| all | {compiled:.0f} | {parse:.0f} | {plugin:.0f} | {plugin / compiled:.1%} | |")
    return 0 if within and plugin <= SHARE_OF_ALL * compiled else 1


if __name__ == "__main__":
    sys.exit(act_as_clang(*sys.argv[2:]) if sys.argv[1:2] == [AS_CLANG] else main())
