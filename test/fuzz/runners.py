"""Runs a batch of kernels through the plugin, and through the watcher."""

import bisect
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from kernel import TYPES, Kernel, cpu_source, cuda_source

HERE = Path(__file__).resolve().parent
STAND_IN = HERE.parent / "lit" / "Inputs" / "cuda.h"
PRELUDE = HERE / "gpu_cuda.h"
SECONDS_FOR_A_KERNEL = 20
FAILED_CHECK = "smem failed a check of its own"
TYPE_RULES = {"attribute", "deref-mut"}

Findings = dict[str, str]  # a tag or an event, and the first message about it


class ToolError(Exception):
    """A compile or a run failed."""


@dataclass
class Observation:
    kernel: Kernel  # with the constants of its edges
    launches: int
    digest: str  # of the results
    events: Findings


def run(command: list[str], seconds: float) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired as error:
        raise ToolError(f"no end after {seconds} s") from error
    errors = [line for line in done.stderr.splitlines() if "error:" in line]
    found_faults = done.returncode == 1 and errors and all("[smem-" in line for line in errors)
    if done.returncode and not found_faults:
        errors = [line for line in errors if "[smem-" not in line] or done.stderr.splitlines()
        raise ToolError(f"exit status {done.returncode}: " + "\n".join(errors[:5]))
    return done


def build_watcher(clang: str, folder: Path) -> Path:
    """Leaves an object file for each of its sources in the folder."""
    sources = sorted((HERE / "watcher").glob("*.c"))
    subprocess.run([clang, "-x", "c", "-O2", "-c", *sources], cwd=folder, check=True)
    return folder


class Watcher:
    PARTS = ("threads", "barriers", "signals", "tiles", "memory", "inputs", "edges")
    UNDEFINED = (
        "signed-integer-overflow,shift,integer-divide-by-zero,float-cast-overflow,array-bounds,"
        "alignment"
    )
    FLAGS = (
        "-std=c++17", "-O0", "-w", "-fno-exceptions", "-fno-pic", "-ffp-contract=off", f"-I{HERE}",
        f"-fsanitize=thread,{UNDEFINED}", f"-fsanitize-trap={UNDEFINED}",
        "-ftrap-function=watch_undefined", "-mllvm", "-tsan-instrument-func-entry-exit=0",
        "-mllvm", "-tsan-instrument-read-before-write",
    )  # fmt: skip

    def __init__(self, clang: str, library: Path, folder: Path) -> None:
        self.clang, self.library, self.folder = clang, library, folder
        self.program = str(folder / "watched")
        self.kernels: list[Kernel] = []

    def link(self, kernels: list[Kernel], parts: list[str], *objects: str) -> None:
        """At a fixed low address, so that shared addresses fit 32 bits as they do on a GPU."""
        source, code = self.folder / "watched.cpp", str(self.folder / "watched.o")
        source.write_text(cpu_source(kernels))
        run([self.clang, *self.FLAGS, "-c", str(source), "-o", code], 600)
        library = [str(self.library / f"{part}.o") for part in (*self.PARTS, *parts)]
        flags = ["-no-pie", "-nostdlib++", "-o", self.program]
        run([self.clang, code, *library, *objects, *flags], 300)
        self.kernels = kernels

    def observe(self, kernels: list[Kernel]) -> list[Observation]:
        self.link(kernels, ["observe"])
        return self.execute([], kernels)

    def look_harder(self, position: int) -> Observation:
        """Runs one kernel of the last batch on many more data and schedules."""
        return self.execute([str(position), "50"], [self.kernels[position]])[0]

    def execute(self, arguments: list[str], kernels: list[Kernel]) -> list[Observation]:
        output = run([self.program, *arguments], SECONDS_FOR_A_KERNEL * (len(kernels) + 10)).stdout
        observations = []
        for kernel, line in zip(kernels, output.splitlines(), strict=True):
            launches, digest, *fields = line.split("\t")
            edges = {int(n): int(value) for n, value in re.findall(r"\tedge (\d+) (-?\d+)", line)}
            events = {text.split()[0]: text for text in fields if not text.startswith("edge")}
            observations.append(
                Observation(kernel.with_edges(edges), int(launches), digest, events)
            )
        return observations


def device_compile(clang: str) -> list[str]:
    return [
        clang, "-x", "cuda", "-std=c++17", "-nocudainc", "-nocudalib", "--cuda-device-only",
        "--cuda-gpu-arch=sm_80", "--cuda-path=/nonexistent", "--cuda-feature=+ptx80",
        "-include", str(STAND_IN), "-include", str(PRELUDE), "-ferror-limit=0",
        "-fno-caret-diagnostics", "-fno-crash-diagnostics", "-fno-strict-aliasing",
    ]  # fmt: skip


class Checker:
    def __init__(
        self, clang: str, plugin: str, flags: list[str], folder: Path, self_check: bool = True
    ) -> None:
        self.source = folder / "checked.cu"
        self.command = [
            *device_compile(clang), f"-fplugin={plugin}", *flags, "-fplugin-arg-smem-audit",
            "-fplugin-arg-smem-remarks", *["-fplugin-arg-smem-self-check"] * self_check,
            "-fsyntax-only", str(self.source),
        ]  # fmt: skip

    def check(self, kernels: list[Kernel]) -> list[Findings]:
        """Besides the plugin's tags there are "crash" and "self-check"."""
        self.source.write_text(cuda_source(kernels))
        try:
            output = run(self.command, 3 * SECONDS_FOR_A_KERNEL + 2 * len(kernels)).stderr
            return self.read(output, kernels)
        except ToolError as error:
            if len(kernels) == 1:
                return [{"crash": str(error)}]
            half = len(kernels) // 2
            return self.check(kernels[:half]) + self.check(kernels[half:])

    def read(self, output: str, kernels: list[Kernel]) -> list[Findings]:
        starts = [TYPES.count("\n") + 1]
        for kernel in kernels:
            starts.append(starts[-1] + len(kernel.lines))
        findings: list[Findings] = [{} for _ in kernels]
        last: tuple[Findings, str] | None = None
        for path, line, kind, message in re.findall(
            r"^(.*?):(\d+):\d+: (\w+): (.*)$", output, re.M
        ):
            tagged = re.search(r"\[smem-([a-z-]+)\]$", message)
            tag = "self-check" if FAILED_CHECK in message else tagged and tagged[1]
            if tag and path != str(self.source) and len(kernels) > 1:
                raise ToolError("a finding in a header belongs to no one kernel")
            if tag in TYPE_RULES and len(kernels) > 1:
                raise ToolError("after such an error no kernel of the file is proved")
            if tag:
                number = bisect.bisect_right(starts, int(line)) - 1 if len(kernels) > 1 else 0
                found = findings[number]
                last = None if tag in found else (found, tag)
                found.setdefault(tag, message)
            elif kind == "note" and last:
                last[0][last[1]] += f"\n  note: {message}"
            else:
                last = None
        return findings
