#!/usr/bin/env python3
"""Runs the device code of random annotated kernels on the CPU, optimised, and compares.

With the plugin, a launch gives the results that it gives without. It traps exactly if the watcher
sees it leave an object or a claim, or break a condition. A launch that the host code does not make
may trap as well, and has to if the watcher sees a fault in it.
"""

import re
import sys
from collections import Counter
from pathlib import Path

from campaign import Bench, Result, argument_parser, parse_options, print_outcomes, results_of
from generator import Recipe, generate
from judge import fault_of
from kernel import Kernel, cuda_source
from runners import HERE, SECONDS_FOR_A_KERNEL, ToolError, device_compile, run

sys.path.append(str(HERE.parent / "gpu"))
from translate import translate


def compile_for_cpu(bench: Bench, source: Path, variant: str, flags: list[str]) -> str:
    """Gives an object file whose only public symbol is the table VARIANT_kernels."""
    clang = bench.options.clang
    ir, code = bench.folder / f"{variant}.ll", str(bench.folder / f"{variant}.o")
    optimise = ["-O2", "-w", "-S", "-emit-llvm", "-o", str(ir), str(source)]
    if run([*device_compile(clang), *flags, *optimise], 600).returncode:
        raise ToolError("kernels that were proved do not compile")
    text = translate(ir.read_text()).replace("@cpu_kernels =", f"@{variant}_kernels =")
    text = re.sub(r"(?m)^define void ", "define internal void ", text)
    text = re.sub(r'(?m)^(@"name\.\w+"|@cpu_shared_objects) = ', r"\1 = internal ", text)
    ir.write_text(text)
    run([clang, "-w", "-fno-pic", "-c", str(ir), "-o", code], 600)
    return code


def build(bench: Bench, kernels: list[Kernel]) -> None:
    options, source = bench.options, bench.folder / "emitted.cu"
    source.write_text(cuda_source(kernels))
    checked = compile_for_cpu(
        bench, source, "checked", [f"-fplugin={options.plugin}", *options.flag]
    )
    plain = compile_for_cpu(bench, source, "plain", [f"-I{HERE.parent.parent / 'include'}"])
    bench.watcher.link(kernels, ["compare", "intrinsics"], checked, plain)


def read(kernel: Kernel, line: str) -> Result:
    *counts, wrong = (line + "\t").split("\t")[:4]
    if wrong:
        return Result(wrong.split()[0], kernel, [wrong])
    names = ("equal results", "traps", "traps other launches")
    compared = [name for name, count in zip(names, counts, strict=True) if int(count)]
    return Result(", ".join(compared) or "not judged", kernel)


def execute(bench: Bench, kernels: list[Kernel]) -> list[Result]:
    """A missing check can let a kernel wreck the program, so after a failure each runs alone."""
    program, seconds = bench.watcher.program, SECONDS_FOR_A_KERNEL
    try:
        lines = run([program], seconds + len(kernels)).stdout.splitlines()
        results = [read(kernel, line) for kernel, line in zip(kernels, lines, strict=True)]
        if not any(result.outcome.isupper() for result in results):
            return results
    except ToolError:
        pass
    results = []
    for position, kernel in enumerate(kernels):
        try:
            results.append(read(kernel, run([program, str(position)], seconds).stdout.strip()))
        except ToolError as error:
            results.append(Result("WILD", kernel, [f"the run failed: {error}"]))
    return results


def build_and_execute(bench: Bench, kernels: list[Kernel]) -> list[Result]:
    try:
        build(bench, kernels)
    except ToolError as error:
        if len(kernels) == 1:
            return [Result("CRASH", kernels[0], str(error).splitlines())]
        half = len(kernels) // 2
        return build_and_execute(bench, kernels[:half]) + build_and_execute(bench, kernels[half:])
    return execute(bench, kernels)


def compare(bench: Bench, numbers: range) -> list[Result]:
    recipe = Recipe(bench.options.seed, bench.options.only, annotated=True, race_free=True)
    kernels = [generate(recipe, number) for number in numbers]
    kernels = [kernel for kernel in kernels if "no emulation" not in kernel.uses]
    observations = [seen for seen in bench.watcher.observe(kernels) if not fault_of(seen)]
    results = bench.check(observations)
    accepted = [result.kernel for result in results if result.compiles]
    failures = [result for result in results if result.outcome.isupper()]
    return failures + (build_and_execute(bench, accepted) if accepted else [])


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--run", type=float, default=0, help="fail if a smaller share is run")
    options = parse_options(parser)
    outcomes = Counter(result.outcome for result in results_of(compare, options))
    passed = print_outcomes(outcomes)
    share = (outcomes.total() - outcomes["not judged"]) / max(options.count, 1)
    print(f"{share:.1%} of the kernels were run; the others have a fault, or cannot be")
    return 0 if passed and share >= options.run else 1


if __name__ == "__main__":
    sys.exit(main())
