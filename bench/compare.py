#!/usr/bin/env python3
"""Compare the machine code of bench.cu's kernels, and their times if there is a GPU.

plain      `direct`, under Clang alone
annotated  `direct`, with the plugin: it must have the same machine code as plain
chunks     `chunked`, with the plugin: at most 2% more instructions, no more registers, and no
           local memory
nvcc       both, under nvcc, for comparison

On a GPU, annotated and chunks must take at most 1% longer than plain. Exit status 0: all of this
holds; 1: something does not; 77: a tool is missing.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().with_name("bench.cu")
INCLUDE = SOURCE.parent.parent / "include"
SKIPPED = 77
INSTRUCTION_RATIO, TIME_RATIO = 1.02, 1.01


@dataclass
class Code:
    instructions: list[str]
    registers: int
    shared: int
    local: int

    def __str__(self) -> str:
        return f"{len(self.instructions)} / {self.registers} / {self.shared}"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def instructions_of(listing: str) -> list[str]:
    """Without the NOPs that pad the end."""
    instructions = re.findall(r"^\s+/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;", listing, re.M)
    while instructions[-1] == "NOP":
        instructions.pop()
    return instructions


def machine_code(cubin: Path) -> dict[tuple[str, str], Code]:
    """Each kernel by its namespace and name."""
    usage = output_of("cuobjdump", "-res-usage", cubin)
    kernels = {}
    for listing in output_of("cuobjdump", "-sass", cubin).split("Function : ")[1:]:
        symbol = listing.split()[0]
        name = re.match(r"_ZN\d+([a-z]+)\d(direct|chunked)", symbol)
        line = re.search(rf"Function {symbol}:\n(.*)", usage)
        if not name or not line:
            raise ValueError(f"unexpected kernel {symbol}")
        used = {key: int(value) for key, value in re.findall(r"([A-Z]+):(\d+)", line[1])}
        kernels[name[1], name[2]] = Code(
            instructions_of(listing), used["REG"], used["SHARED"], used["LOCAL"] + used["STACK"]
        )
    return kernels


def compile_source(options: argparse.Namespace, compiler: str, suffix: str, *flags: str) -> Path:
    cuda = Path(options.cuda)
    output: Path = options.folder.resolve() / f"bench-{compiler}{suffix}"
    if compiler == "nvcc":
        command = [str(cuda / "bin/nvcc"), f"-arch={options.architecture}"]
    else:
        command = [options.clang, "-x", "cuda", f"--cuda-path={cuda}", "-Wno-unknown-cuda-version"]
        command += [f"--cuda-gpu-arch={options.architecture}", f"-isystem{cuda / 'include/cccl'}"]
    command.append(f"-fplugin={options.plugin}" if compiler == "plugin" else f"-I{INCLUDE}")
    output_of(*command, "-std=c++17", "-O3", SOURCE, *flags, "-o", output)
    return output


def with_blocks_of(annotated: str, plain: str) -> str:
    """Clang alone can bound a block but not fix it, so plain PTX borrows the plugin's .reqntid."""
    entry = r"(\.entry (\w+)\([^{]*)"
    blocks = {name: block for _, name, block in re.findall(entry + r"(\.reqntid.*)", annotated)}
    return re.sub(entry + r"\.maxntid.*", lambda found: found[1] + blocks[found[2]], plain)


def build_cubins(options: argparse.Namespace) -> dict[str, Path]:
    ptx = {
        name: compile_source(options, name, ".ptx", "--cuda-device-only", "-S")
        for name in ("plain", "plugin")
    }
    ptx["plain"].write_text(with_blocks_of(ptx["plugin"].read_text(), ptx["plain"].read_text()))
    cubins = {name: path.with_suffix(".cubin") for name, path in ptx.items()}
    for name, cubin in cubins.items():
        output_of("ptxas", f"-arch={options.architecture}", ptx[name], "-o", cubin)
    return {**cubins, "nvcc": compile_source(options, "nvcc", ".cubin", "-cubin")}


def build_programs(options: argparse.Namespace) -> dict[str, Path]:
    flags = [f"-L{options.cuda}/lib64", f"-L{options.cuda}/lib", "-lcudart_static", "-ldl", "-lrt"]
    return {
        name: compile_source(options, name, "", *flags, "-lpthread")
        for name in ("plain", "plugin", "nvcc")
    }


def print_row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|")


def print_head(*titles: str) -> None:
    print_row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def compare_code(cubins: dict[str, Path]) -> list[str]:
    code = {name: machine_code(cubin) for name, cubin in cubins.items()}
    print("Instructions / registers / shared bytes\n")
    print_head("Kernel", "Plain", "Annotated", "Chunks", "Chunks to plain", "nvcc", "Chunks, nvcc")
    misses = []
    for name in sorted({name for name, _ in code["plain"]}):
        plain, annotated = code["plain"][name, "direct"], code["plugin"][name, "direct"]
        chunks = code["plugin"][name, "chunked"]
        ratio = len(chunks.instructions) / len(plain.instructions)
        print_row(
            *(name, plain, "identical" if annotated == plain else annotated),
            *("identical" if chunks == plain else chunks, f"{ratio - 1:+.1%}"),
            *(code["nvcc"][name, "direct"], code["nvcc"][name, "chunked"]),
        )
        faults = {
            "annotated code differs": annotated != plain,
            "chunks take more instructions": ratio > INSTRUCTION_RATIO,
            "chunks take more registers": chunks.registers > plain.registers,
            "chunks take local memory": chunks.local > 0,
        }
        misses += [f"{name}: {fault}" for fault, found in faults.items() if found]
    return misses


def timings(program: Path) -> dict[str, tuple[str, float, float]]:
    rows = [line.split() for line in output_of(program, "--time").splitlines()]
    return {name: (checksum, float(a), float(b)) for name, checksum, a, b in rows}


def compare_times(programs: dict[str, Path]) -> list[str]:
    if subprocess.run(programs["plain"], capture_output=True, check=False).returncode == SKIPPED:
        print("\nNo GPU: nothing was timed.")
        return []
    times = {name: timings(program) for name, program in programs.items()}
    print("\nMicroseconds\n")
    print_head("Kernel", "Plain", "Annotated", "Chunks", "nvcc", "Chunks, nvcc")
    misses = []
    for name, (wanted, plain, _) in sorted(times["plain"].items()):
        checksum, annotated, chunks = times["plugin"][name]
        print_row(name, plain, annotated, chunks, *times["nvcc"][name][1:])
        if checksum != wanted:
            misses.append(f"{name}: the plugin changes the output")
        if max(annotated, chunks) > plain * TIME_RATIO:
            misses.append(f"{name}: slower than plain")
    return misses


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--folder", type=Path, required=True, help="for what is built")
    parser.add_argument("--clang", required=True)
    parser.add_argument("--cuda", required=True, help="the toolkit")
    parser.add_argument("--plugin", type=Path, required=True)
    parser.add_argument("--architecture", default="sm_90")
    parser.add_argument("--no-times", action="store_true", help="leave a GPU unused")
    options = parser.parse_args()
    if options.cuda:
        os.environ["PATH"] = f"{options.cuda}/bin{os.pathsep}{os.environ['PATH']}"
    if not (options.cuda and shutil.which("cuobjdump") and shutil.which("nvdisasm")):
        print("skipped: this needs a CUDA toolkit, with cuobjdump and nvdisasm in it or on PATH")
        return SKIPPED
    try:
        options.folder.mkdir(parents=True, exist_ok=True)
        misses = compare_code(build_cubins(options))
        if not options.no_times:
            misses += compare_times(build_programs(options))
    except subprocess.CalledProcessError as error:
        misses = [f"{error.cmd[0]} failed with status {error.returncode}"]
    for miss in misses:
        print(miss, file=sys.stderr)
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
