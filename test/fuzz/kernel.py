"""A generated kernel, and its text for each compiler."""

import re
from dataclasses import dataclass, field, replace

from builder import Shape

TYPES = """\
struct Pair { int low, high; };
struct Bits { unsigned low : 4, high : 4; };
struct Floats { double re, im; };
struct Mixed { long long count; double sum; };
struct Rows { const int *of[2]; };
struct Frame { int number, other, *cells; };
"""
PARAMETERS = "const int *in, unsigned *out, int a, int b, long long wide, const unsigned *peek"
HOST_PARAMETERS = "const int *in, unsigned *out, int a, int b, int c, long long wide"
RELATIONS = {"HIGHEST": ">=", "LOWEST": "<=", "ABOVE": ">", "BELOW": "<"}


def literal(value: int) -> str:
    if value == -(2**63):
        return "(-9223372036854775807 - 1)"
    return f"{value}ull" if value >= 2**63 else f"({value})" if value < 0 else str(value)


def annotate(line: str) -> str:
    if line.endswith("// plain"):
        return line
    line = re.sub(r"__shared__( __align__\(16\))?", "SMEM_SHARED", line)
    return re.sub(r"(?<!\) )(?<!const )\b(int|char) \*(?=\w)", r"SMEM_VIEW \1 *", line)


@dataclass
class Kernel:
    """`uses` may hold:

    guarded barrier  some threads may skip a barrier without returning
    samples          the inputs that are tried do not show all that it can do
    hidden launch    its block or arguments come from code that the plugin does not see
    plain            it breaks the type rules for annotated objects
    no emulation     its device code cannot be run on the CPU
    punned           it stores a float where it loads an integer, which audit may rule out
    stray enumerator the host is also given values that its enumeration does not name
    unreached        the host is meant never to launch it
    """

    name: str
    lines: list[str]  # helpers, the kernel, and the host function that launches it
    ranges: list[tuple[int, int]]  # of a, b and c: other values add no behaviour
    wide_values: list[int] = field(default_factory=list)
    data_runs: int = 1
    idioms: list[str] = field(default_factory=list)
    uses: set[str] = field(default_factory=set)
    annotated: bool = False
    shape: Shape | None = None

    @property
    def body(self) -> range:
        """The numbers of the lines between the kernel's braces."""
        head = next(number for number, line in enumerate(self.lines) if "__global__" in line)
        return range(head + 1, self.lines.index("}", head))

    def renamed(self, name: str) -> "Kernel":
        old = re.compile(rf"(?<![a-z0-9]){self.name}(?![a-z0-9])")
        return replace(self, name=name, lines=[old.sub(name, line) for line in self.lines])

    def with_edges(self, constants: dict[int, int]) -> "Kernel":
        """Writes each edge as a comparison with the constant that the watcher chose."""

        def test(edge: re.Match[str]) -> str:
            constant = literal(constants.get(int(edge[1]), 0))
            return f"{edge[3]} {RELATIONS.get(edge[2], '==')} {constant}"

        lines = [re.sub(r"EDGE\((\d+), (\w+), (\w+)\)", test, line) for line in self.lines]
        return replace(self, lines=lines)


def cuda_source(kernels: list[Kernel]) -> str:
    return TYPES + "".join(line + "\n" for kernel in kernels for line in kernel.lines)


# What the CPU needs otherwise: declarations of shared memory, claims, silencing and launches.
FOR_THE_CPU = [
    (r"SMEM_SHARED", "__shared__ __align__(16)"),
    (r"extern [^;]* (\w+) (\w+)\[\];", r"\1 *\2 = (\1 *)watch_dynamic();"),
    (
        r"__shared__ __align__\(16\) (\w+) (\w+)\[(\d+)\];",
        r"\1 *const \2 = (\1 *)watch_static(__LINE__, sizeof(\1[\3]));",
    ),
    (r"SMEM_CHUNK\((\d+)\) int \*(\w+)(?=[,)])", r"ClaimOf<\1> \2"),
    (r"SMEM_CHUNK\((.*)\) int \*(\w+) =", r"auto \2 = Claim(\1); \2 ="),
    (r"__syncthreads\(\); // NOLINT\(smem-divergence\)", "watch_accepted_barrier(__LINE__);"),
    (r"// NOLINTBEGIN.*", "watch_accept(1);"),
    (r"// NOLINTEND.*", "watch_accept(0);"),
    (r"(?m)^(.*)// NOLINT\(.*", r"watch_accept(1); \1 watch_accept(0);"),
    (r"\b(\w+)<<<(.*)>>>", r"Launch(\1, \2)"),
]


def cpu_source(kernels: list[Kernel]) -> str:
    text = cuda_source(kernels)
    for pattern, replacement in FOR_THE_CPU:
        text = re.sub(pattern, replacement, text)
    cases = ""
    for kernel in kernels:
        first, last = (", ".join(map(str, ends)) for ends in zip(*kernel.ranges, strict=True))
        wide = kernel.wide_values or [0]
        cases += (
            f'  {{"{kernel.name}", launch_{kernel.name}, {{{first}}}, {{{last}}}, '
            f"{kernel.data_runs}, {len(wide)}, {{{', '.join(map(literal, wide))}}}}},\n"
        )
    return (
        f'#include "cpu_smem.h"\n{text}const watch_case watch_cases[] = {{\n{cases}}};\n'
        f"const int watch_case_count = {len(kernels)};\n"
    )
