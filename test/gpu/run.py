#!/usr/bin/env python3
"""Build and run one self-checking CUDA program, in one of these ways.

plugin   With the plugin, on the CPU. Every kernel must be proved, with the total that ptxas gives.
plain    With Clang alone, on the CPU.
build    Into two programs for a GPU, NAME-plugin and NAME-nvcc, which need no compiler to run.
device   Those two programs, on the GPU; skipped if there is none.
"""

import argparse
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from translate import translate

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent.parent / "include"
CPU_ARCHITECTURE = "sm_90"
SKIPPED = 77


class Failure(Exception):
    pass


def run(*command: str | Path) -> str:
    """Return what the command wrote to both streams."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if done.returncode:
        raise Failure(f"{' '.join(words)}\nexit status {done.returncode}\n{done.stdout}")
    return done.stdout


@dataclass
class Program:
    source: Path
    folder: Path
    clang: str
    cuda: Path
    plugin: Path

    def file(self, suffix: str) -> Path:
        return self.folder / (self.source.stem + suffix)

    def compile(self, architecture: str, with_plugin: bool, *flags: str | Path) -> None:
        run(
            *(self.clang, "-x", "cuda", self.source, "-std=c++17", "-O2"),
            *("-Wall", "-Wextra", "-Werror", "-Wno-unknown-cuda-version"),
            *(f"--cuda-path={self.cuda}", f"--cuda-gpu-arch={architecture}"),
            *("-isystem", self.cuda / "include/cccl"),
            f"-fplugin={self.plugin}" if with_plugin else f"-I{INCLUDE}",
            *flags,
        )


def shared_totals(program: Program, ir: Path) -> dict[str, int]:
    """The static shared bytes of each kernel, as ptxas counts them."""
    ptx = ir.with_suffix(".ptx")
    run(
        *(program.clang, "--target=nvptx64-nvidia-cuda", f"-march={CPU_ARCHITECTURE}"),
        *("-Wno-unknown-cuda-version", f"--cuda-path={program.cuda}", "--cuda-feature=+ptx80"),
        *("-O2", "-Xclang", "-disable-llvm-passes", "-S", ir, "-o", ptx),
    )
    cubin = ir.with_suffix(".cubin")
    log = run(program.cuda / "bin/ptxas", "-v", f"-arch={CPU_ARCHITECTURE}", ptx, "-o", cubin)
    totals = {}
    for entry in log.split("Compiling entry function '")[1:]:
        total = re.search(r"(\d+) bytes smem", entry)
        totals[entry.split("'")[0]] = int(total[1]) if total else 0
    return totals


def check_report(report: Path, totals: dict[str, int]) -> None:
    (unit,) = json.loads(report.read_text())["units"]
    kernels = {kernel["symbol"]: kernel for kernel in unit["kernels"]}
    for symbol, total in totals.items():
        if total and symbol not in kernels:
            raise Failure(f"{symbol} has shared memory and no verdict")
    for symbol, kernel in kernels.items():
        if kernel["verdict"] != "proved":
            raise Failure(f"{symbol} is {kernel['verdict']}")
        if kernel["total"] != totals[symbol]:
            raise Failure(f"{symbol}: {kernel['total']} bytes, but ptxas has {totals[symbol]}")


def check_stated_totals(program: Program, variant: str, totals: dict[str, int]) -> None:
    """A line `// Shared bytes of KERNEL: 100 with the plugin, 300 without.` is an assertion."""
    pattern = r"// Shared bytes of (\w+): (\d+) with the plugin, (\d+) without"
    for name, packed, unpacked in re.findall(pattern, program.source.read_text()):
        stated = int(packed if variant == "plugin" else unpacked)
        actual = [total for symbol, total in totals.items() if f"{len(name)}{name}" in symbol]
        if actual != [stated]:
            raise Failure(f"{name} has {actual} shared bytes, not {stated}")


def run_on_cpu(program: Program, variant: str, runtime: Path, arguments: list[str]) -> None:
    with_plugin = variant == "plugin"
    ir, report = program.file(f"-{variant}.ll"), program.file(".json")
    flags: list[str | Path] = ["--cuda-device-only", "-S", "-emit-llvm", "-o", ir]
    if with_plugin:
        report.unlink(missing_ok=True)
        flags.append(f"-fplugin-arg-smem-report={report}")
    program.compile(CPU_ARCHITECTURE, with_plugin, *flags)
    totals = shared_totals(program, ir)
    check_stated_totals(program, variant, totals)
    if with_plugin:
        check_report(report, totals)

    translated, library = program.file(f"-{variant}-cpu.ll"), program.file(f"-{variant}.so")
    translated.write_text(translate(ir.read_text()))
    run(program.clang, "-w", "-shared", "-fPIC", "-Wl,-Bsymbolic", translated, "-o", library)

    binary, host = program.file(f"-{variant}.path"), program.file(f"-{variant}.o")
    binary.write_bytes(bytes(library) + b"\0")
    embed: list[str | Path] = ["-Xclang", "-fcuda-include-gpubinary", "-Xclang", binary]
    program.compile(
        CPU_ARCHITECTURE, with_plugin, "--cuda-host-only", "-O0", *embed, "-c", "-o", host
    )
    executable = program.file(f"-{variant}-cpu")
    run(program.clang, host, runtime, f"-Wl,-rpath,{runtime.parent}", "-o", executable)
    print(run(executable, *arguments), end="")


def build_for_gpu(program: Program, architecture: str) -> None:
    libraries = [f"-L{program.cuda / folder}" for folder in ("lib64", "lib")]
    program.compile(
        *(architecture, True, "--cuda-include-ptx=all", *libraries),
        *("-lcudart_static", "-ldl", "-lrt", "-pthread", "-o", program.file("-plugin")),
    )
    run(
        *(program.cuda / "bin/nvcc", "-std=c++17", f"-arch={architecture}", f"-I{INCLUDE}"),
        *("-Werror=all-warnings", "-Xcompiler=-Wall,-Wextra,-Werror", *libraries),
        *(program.source, "-o", program.file("-nvcc")),
    )


def run_on_gpu(program: Program, arguments: list[str]) -> int:
    for variant in ("-plugin", "-nvcc"):
        if status := subprocess.run([program.file(variant), *arguments], check=False).returncode:
            return status
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("way", choices=["plugin", "plain", "build", "device"])
    parser.add_argument("source", type=Path)
    parser.add_argument("arguments", nargs="*", help="for the program")
    parser.add_argument("--folder", type=Path, required=True, help="for what is built")
    parser.add_argument("--clang", required=True)
    parser.add_argument("--cuda", required=True, help="the toolkit; empty to skip")
    parser.add_argument("--plugin", type=Path, required=True)
    parser.add_argument("--runtime", type=Path, help="the library built from cpu/")
    parser.add_argument("--architecture", default="sm_75", help="the oldest GPU to build for")
    options = parser.parse_args()
    if not options.cuda:
        print("skipped: no CUDA toolkit suits this Clang")
        return SKIPPED

    folder = options.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    program = Program(options.source, folder, options.clang, Path(options.cuda), options.plugin)
    try:
        if options.way == "device":
            return run_on_gpu(program, options.arguments)
        if options.way == "build":
            build_for_gpu(program, options.architecture)
        else:
            run_on_cpu(program, options.way, options.runtime.resolve(), options.arguments)
    except Failure as failure:
        print(failure, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
