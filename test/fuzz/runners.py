"""Runs a batch of kernels through the plugin, and through the watcher."""

import bisect
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from generator import TYPES, Kernel

HERE = Path(__file__).resolve().parent
STAND_IN = HERE.parent / "lit" / "Inputs" / "cuda.h"
PRELUDE = HERE / "gpu_cuda.h"
SECONDS_FOR_A_KERNEL = 20

Findings = dict[str, str]  # a tag or an event, and the first message about it


class ToolError(Exception):
    """A compile or a run failed."""


@dataclass
class Observation:
    launches: int
    events: Findings


def run(command: list[str], seconds: float) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired as error:
        raise ToolError(f"no end after {seconds} s") from error
    errors = [line for line in done.stderr.splitlines() if "error:" in line]
    found_faults = done.returncode == 1 and errors and all("[smem-" in line for line in errors)
    if done.returncode and not found_faults:
        errors = [line for line in errors if "[smem-" not in line]
        raise ToolError(f"exit status {done.returncode}: " + "\n".join(errors[:5]))
    return done


def cuda_source(kernels: list[Kernel]) -> str:
    return TYPES + "".join(line + "\n" for kernel in kernels for line in kernel.lines)


def cpu_source(kernels: list[Kernel]) -> str:
    """The same text, but for the declarations of shared memory and the launch brackets."""
    text = cuda_source(kernels).replace("SMEM_SHARED", "__shared__ __align__(16)")
    text = re.sub(r"extern [^;]* (\w+) (\w+)\[\];", r"\1 *\2 = (\1 *)watch_dynamic();", text)
    text = re.sub(
        r"__shared__ __align__\(16\) (\w+) (\w+)\[(\d+)\];",
        r"auto &\2 = *(\1(*)[\3])watch_static(__LINE__, sizeof(\1[\3]));",
        text,
    )
    text = re.sub(r"(\w+)<<<(.*)>>>", r"Launch(\1, \2)", text)
    cases = ""
    for kernel in kernels:
        first, last = (", ".join(map(str, ends)) for ends in zip(*kernel.ranges, strict=True))
        cases += f"  {{launch_{kernel.name}, {{{first}}}, {{{last}}}, {kernel.data_runs}}},\n"
    return (
        f'#include "cpu_cuda.h"\n{text}const watch_case watch_cases[] = {{\n{cases}}};\n'
        f"const int watch_case_count = {len(kernels)};\n"
    )


class Watcher:
    def __init__(self, clang: str, folder: Path) -> None:
        self.clang, self.folder = clang, folder
        self.library = str(folder / "watcher.o")
        self.program = str(folder / "watched")
        run([clang, "-x", "c", "-O2", "-c", str(HERE / "watcher.c"), "-o", self.library], 300)

    def observe(self, kernels: list[Kernel]) -> list[Observation]:
        source, code = self.folder / "watched.cpp", str(self.folder / "watched.o")
        source.write_text(cpu_source(kernels))
        hooks = ["-tsan-instrument-func-entry-exit=0", "-tsan-instrument-read-before-write"]
        flags = ["-std=c++17", "-O0", "-w", "-fno-exceptions", "-fsanitize=thread", f"-I{HERE}"]
        flags += [word for hook in hooks for word in ("-mllvm", hook)]
        run([self.clang, *flags, "-c", str(source), "-o", code], 600)
        run([self.clang, code, self.library, "-o", self.program], 300)
        return self.execute([], len(kernels))

    def look_harder(self, position: int) -> Observation:
        """Runs one kernel of the last batch on many more data and schedules."""
        return self.execute([str(position), "50"], 10)[0]

    def execute(self, arguments: list[str], size: int) -> list[Observation]:
        observations = []
        for line in run(
            [self.program, *arguments], SECONDS_FOR_A_KERNEL * size
        ).stdout.splitlines():
            _, launches, *events = line.split("\t")
            observations.append(Observation(int(launches), {e.split()[0]: e for e in events}))
        return observations


class Checker:
    def __init__(self, clang: str, plugin: str, flags: list[str], folder: Path) -> None:
        self.source = folder / "checked.cu"
        self.command = [
            clang, "-x", "cuda", "-std=c++17", "-nocudainc", "-nocudalib", "--cuda-device-only",
            "--cuda-gpu-arch=sm_80", "--cuda-path=/nonexistent", "--cuda-feature=+ptx80",
            "-include", str(STAND_IN), "-include", str(PRELUDE), "-ferror-limit=0",
            "-fsyntax-only", "-fno-caret-diagnostics",
            "-fno-crash-diagnostics", f"-fplugin={plugin}", "-fplugin-arg-smem-audit",
            "-fplugin-arg-smem-remarks", "-fplugin-arg-smem-self-check", *flags, str(self.source),
        ]  # fmt: skip

    def check(self, kernels: list[Kernel]) -> list[Findings]:
        """A kernel on which the compiler fails gets the tag "crash"."""
        self.source.write_text(cuda_source(kernels))
        try:
            output = run(self.command, SECONDS_FOR_A_KERNEL + 2 * len(kernels)).stderr
        except ToolError as error:
            if len(kernels) == 1:
                return [{"crash": str(error)}]
            half = len(kernels) // 2
            return self.check(kernels[:half]) + self.check(kernels[half:])
        starts = [cuda_source([]).count("\n") + 1]
        for kernel in kernels:
            starts.append(starts[-1] + len(kernel.lines))
        findings: list[Findings] = [{} for _ in kernels]
        last: tuple[Findings, str] | None = None
        for path, line, kind, message in re.findall(
            r"^(.*?):(\d+):\d+: (\w+): (.*)$", output, re.M
        ):
            tag = re.search(r"\[smem-([a-z-]+)\]$", message)
            if kind == "note" and last:
                last[0][last[1]] += f"\n  note: {message}"
            elif tag and path == str(self.source):
                found = findings[bisect.bisect_right(starts, int(line)) - 1]
                last = None if tag[1] in found else (found, tag[1])
                found.setdefault(tag[1], message)
            elif tag:  # inside the stand-in header; alone, a kernel gets all that is said
                if len(kernels) > 1:
                    return [self.check([kernel])[0] for kernel in kernels]
                findings[0].setdefault(tag[1], message)
            else:
                last = None
        return findings
