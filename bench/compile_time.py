#!/usr/bin/env python3
"""Measure what the plugin adds to a device compile, beside the same Clang without it.

files    the examples, the benchmark's kernels and a generated plain file, at -O2
scaling  generated files of two sizes, one ten times the other, to LLVM IR at -O0 without CUDA's
         headers, so that little of the time is Clang's own

Exit status 0: every figure is within its limit; 1: one is not.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
AUDIT = "-fplugin-arg-smem-audit"
IDLE_RATIO, GROWTH = 1.02, 15

PRELUDE = """
#ifndef __shared__
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
struct dim3 { unsigned x, y, z; dim3(unsigned x) : x(x), y(1), z(1) {} };
extern "C" int cudaConfigureCall(dim3, dim3, unsigned long = 0, void * = 0);
extern "C" int __cudaPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = 0);
#endif
"""


def kernel(name: str, floats: int, body: str, shared: str = "__shared__") -> str:
    return (
        f"__global__ void {name}(float *io, const int *at) {{\n"
        f"  {shared} float s[{floats}];\n  const unsigned t = threadIdx.x;\n{body}}}\n"
        f"void launch_{name}(float *io, const int *at) {{ {name}<<<1, 32>>>(io, at); }}\n"
    )


def kernels(count: int) -> str:
    """Reductions, no two alike."""
    return "".join(
        kernel(
            f"k{i}",
            32 + i,
            f"  s[t + {i}] = io[t];\n  __syncthreads();\n"
            "  for (unsigned half = 16; half; half /= 2) {\n"
            f"    if (t < half) s[t + {i}] += s[t + half + {i}];\n    __syncthreads();\n  }}\n"
            f"  io[t] = s[{i}];\n",
        )
        for i in range(count)
    )


def phases(count: int) -> str:
    """A barrier after each access."""
    step = "  s[t] = io[{0}]; __syncthreads(); io[t] += s[(t + {0}) % 32]; __syncthreads();\n"
    return kernel("k", 32, "".join(step.format(i) for i in range(count // 2)))


def rows(count: int) -> str:
    """No barrier between the writes, each to a row of its own."""
    writes = "".join(f"  s[{32 * i} + t] = io[{i}];\n" for i in range(count // 2))
    reads = "".join(f"  io[t] += s[{32 * i + 31} - t];\n" for i in range(count // 2))
    return kernel("k", 16 * count, writes + "  __syncthreads();\n" + reads)


def branches(count: int) -> str:
    """Each access under a condition of its own."""
    updates = "".join(f"  if (at[{i}] > t) s[t] += io[{i}];\n" for i in range(count // 2))
    return kernel("k", 32, "  s[t] = 0;\n" + updates)


def loops(count: int) -> str:
    """Each access in a loop of its own."""
    step = (
        "  for (unsigned i = t; i < 64; i += 32) s[i] = io[i + {0}];\n  __syncthreads();\n"
        "  for (int i = 0; i < at[{0}]; i++) io[t] += s[i & 63];\n  __syncthreads();\n"
    )
    return kernel("k", 64, "".join(step.format(i) for i in range(count // 2)))


def checked(count: int) -> str:
    """Annotated, with a run-time check on each access."""
    reads = "".join(f"  io[t] += s[at[{i}]];\n" for i in range(count))
    return kernel("k", 32, "  s[t] = 0;\n  __syncthreads();\n" + reads, "[[smem::shared]]")


SERIES: list[tuple[Callable[[int], str], int]] = [
    (kernels, 50),
    (phases, 200),
    (rows, 76),  # ten times as many fill the 48 KiB
    (branches, 200),
    (loops, 100),
    (checked, 200),
]


@dataclass
class Cost:
    time: float  # milliseconds of CPU, or millions of instructions
    megabytes: float


def run_once(command: list[str]) -> tuple[Cost, str]:
    with tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        messages.seek(0)
        text = messages.read()
    if process.returncode or "[smem-" in text:
        sys.exit(f"{' '.join(command)}\n{text}")
    return Cost(1000 * (usage.ru_utime + usage.ru_stime), usage.ru_maxrss / 1024), text


def instructions_of(command: list[str]) -> float:
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    text = run_once([*counter, "--trace-children=yes", *command])[1]
    return sum(int(n.replace(",", "")) for n in re.findall(r"I +refs: +([\d,]+)", text)) / 1e6


def measure(options: argparse.Namespace, *commands: list[str]) -> list[Cost]:
    """The commands take turns, and each one's best run counts, since noise only adds."""
    if options.instructions:
        return [Cost(instructions_of(c), run_once(c)[0].megabytes) for c in commands]
    rounds = [[run_once(command)[0] for command in commands] for _ in range(options.runs)]
    return [min(costs, key=lambda cost: cost.time) for costs in zip(*rounds, strict=True)]


def clang(options: argparse.Namespace, *flags: str | Path) -> list[str]:
    device = ["-x", "cuda", "-std=c++17", "--cuda-gpu-arch=sm_90", "--cuda-device-only"]
    quiet = ["-Wno-unknown-cuda-version", "-Wno-unknown-attributes", "-fno-crash-diagnostics"]
    return [options.clang, *device, *quiet, "-S", "-o", "-", *map(str, flags)]


def compare_files(options: argparse.Namespace, folder: Path) -> bool:
    def compare(name: str, source: Path, *flags: str) -> float:
        toolkit = [f"--cuda-path={options.cuda}", f"-isystem{options.cuda}/include/cccl"]
        command = clang(options, *toolkit, f"-I{ROOT / 'include'}", "-O2", source)
        without, added = measure(options, command, [*command, f"-fplugin={options.plugin}", *flags])
        ratio = added.time / without.time
        print(f"| {name} | {without.time:.0f} | {added.time:.0f} | {ratio:.3f} |", flush=True)
        return ratio

    print("| File | Without | With | Ratio |\n|---|--:|--:|--:|")
    plain = folder / "plain.cu"
    plain.write_text(kernels(3))
    idle = compare("three plain kernels", plain)
    compare("the same, in audit", plain, AUDIT)
    for source in [*sorted((ROOT / "examples").glob("*.cu")), ROOT / "bench/bench.cu"]:
        if re.search(options.only, source.name):
            compare(str(source.relative_to(ROOT)), source)
    return idle <= IDLE_RATIO


def compare_sizes(options: argparse.Namespace, folder: Path) -> bool:
    def added_by_plugin(text: str) -> Cost:
        source = folder / "generated.cu"
        source.write_text(PRELUDE + text)
        command = clang(options, "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent", source)
        command += ["--cuda-feature=+ptx80", "-O0", "-emit-llvm"]
        without, added = measure(options, command, [*command, f"-fplugin={options.plugin}", AUDIT])
        return Cost(added.time - without.time, added.megabytes - without.megabytes)

    print(
        "| Series | Sizes | Time added | Growth | MiB added | Growth |\n|---|--:|--:|--:|--:|--:|"
    )
    holds = True
    for generate, size in SERIES:
        if not re.search(options.only, generate.__name__):
            continue
        small, large = (added_by_plugin(generate(n)) for n in (size, 10 * size))
        time, memory = large.time / small.time, large.megabytes / small.megabytes
        print(
            f"| {generate.__name__} | {size}, {10 * size} | {small.time:.0f}, {large.time:.0f} "
            f"| {time:.1f} | {small.megabytes:.0f}, {large.megabytes:.0f} | {memory:.1f} |",
            flush=True,
        )
        holds &= max(time, memory) <= GROWTH
    return holds


def main() -> int:
    parts = {"files": compare_files, "scaling": compare_sizes}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--part", choices=parts, help="run only this one")
    parser.add_argument("--only", default="", help="a pattern for the files' or series' names")
    parser.add_argument("--plugin", default=ROOT / "build/libsmem.so")
    parser.add_argument("--clang", default="clang++-22")
    parser.add_argument("--cuda", default=os.environ.get("CUDA_PATH", "/usr/local/cuda"))
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--instructions", action="store_true", help="count them with Valgrind: slow, but exact"
    )
    options = parser.parse_args()
    print("Times are in", "millions of instructions." if options.instructions else "CPU ms.")
    holds = True
    with tempfile.TemporaryDirectory() as folder:
        for name, part in parts.items():
            if options.part in (None, name):
                print()
                holds &= part(options, Path(folder))
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
