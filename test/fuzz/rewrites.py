"""Rewrites of a kernel's text that keep its meaning."""

import random
import re
from collections.abc import Callable
from dataclasses import replace

from kernel import Kernel, annotate

Rewrite = Callable[[Kernel, random.Random], Kernel]
JUMP = re.compile(r"\b(break|continue|return|goto|else|case|default)\b")


def bracketed(text: str, start: int) -> tuple[list[str], int]:
    """What stands in the brackets that open at `start`, split at semicolons; and where they end."""
    parts, depth = [""], 0
    for at in range(start, len(text)):
        depth += (text[at] in "([{") - (text[at] in ")]}")
        if depth == 0:
            return parts, at + 1
        if text[at] == ";" and depth == 1:
            parts.append("")
        elif at > start:
            parts[-1] += text[at]
    raise ValueError(f"no closing bracket in {text}")


def last_line(lines: list[str], first: int) -> int:
    """Of the statement that starts on that line."""
    if not lines[first].endswith("{"):
        return first
    closing = re.match(" *", lines[first])[0] + "}"
    return next(at for at in range(first, len(lines)) if lines[at].startswith(closing))


def with_body(kernel: Kernel, change: Callable[[str], str], *helpers: str) -> Kernel:
    body = kernel.body
    lines = [change(line) if at in body else line for at, line in enumerate(kernel.lines)]
    return replace(kernel, lines=[*helpers, *lines])


def loop_forms(kernel: Kernel, choice: random.Random) -> Kernel:
    lines = list(kernel.lines)
    for at in kernel.body:
        if not (loop := re.match(r" *(?=for \()", lines[at])) or JUMP.match(lines[at + 1].strip()):
            continue
        (start, test, step), end = bracketed(lines[at], loop.end() + 4)
        test, step = test.strip() or "true", f"(void)({step.strip() or 0})"
        first = f"first{at}"
        head, tail = choice.choice(
            [
                (f"for ({start};; {step}) if (!({test})) break; else", ""),
                (f"{{ {start}; if ({test}) do", f" while ({step}, {test}); }}"),
                (
                    f"{{ {start}; bool {first} = true;"
                    f" while (({first} || ({step}, true)) && ({first} = false, {test}))",
                    " }",
                ),
            ]
        )
        last = last_line(lines, at)
        lines[at] = loop[0] + head + lines[at][end:]
        lines[last] += tail
    return replace(kernel, lines=lines)


def negated_branches(kernel: Kernel, _: random.Random) -> Kernel:
    lines = list(kernel.lines)
    for at in kernel.body:
        if not (branch := re.match(r" *(?=if \()", lines[at])):
            continue
        if "else" not in lines[at] + lines[last_line(lines, at) + 1]:
            (test,), end = bracketed(lines[at], branch.end() + 3)
            lines[at] = f"{branch[0]}if (!({test})) {{}} else{lines[at][end:]}"
    return replace(kernel, lines=lines)


def other_types(kernel: Kernel, choice: random.Random) -> Kernel:
    """The narrow types are promoted to int wherever they are used."""

    def retyped(found: re.Match[str]) -> str:
        name, value = found.groups()
        return choice.choice(
            [
                f"const short {name} = {value};",
                f"const unsigned short {name} = {value};",
                f"const int {name} = (int)((long long)({value}) + 0x100000000);",
                f"const int {name} = (int)(0u - (0u - (unsigned)({value})));",
            ]
        )

    return with_body(kernel, lambda line: re.sub(r"const int ([tTuv]) = (.*);", retyped, line))


def subscripts(kernel: Kernel, choice: random.Random) -> Kernel:
    """Wider indices, pointer arithmetic, pointers through integers, and helpers."""
    same, element = f"{kernel.name}_same", f"{kernel.name}_element"
    view = "SMEM_VIEW " * kernel.annotated
    helpers = [
        f"static __device__ long long {same}(long long x) {{ return x; }}",
        f"{view}static __device__ int &{element}({view}int *p, long long i) {{ return p[i]; }}",
    ]
    forms = [
        "{}[(long long)({})]",
        "(*({} + ({})))",
        "(*(int *)((size_t){} + 4 * (size_t)(long long)({})))",
        f"{{}}[{same}({{}})]",
        f"{element}({{}}, {{}})",
    ]

    def change(line: str) -> str:
        if not (array := re.search(r"(?<!int )\b[sr](?=\[)", line)):
            return line
        (index,), end = bracketed(line, array.end())
        form = choice.choice(forms)
        return line[: array.start()] + form.format(array[0], index) + change(line[end:])

    return with_body(kernel, change, *helpers)


def lambdas(kernel: Kernel, choice: random.Random) -> Kernel:
    lines = list(kernel.lines)
    for at in kernel.body:
        simple = re.fullmatch(r"( *)((?:[sr]\[|acc |if \(|for \(|__sync).*;)", lines[at])
        if simple and not JUMP.search(lines[at] + lines[at + 1]) and choice.random() < 0.7:
            lines[at] = f"{simple[1]}[&] {{ {simple[2]} }}();"
    return replace(kernel, lines=lines)


def barrier_helper(kernel: Kernel, _: random.Random) -> Kernel:
    meet = f"{kernel.name}_meet"
    body = "ON_GPU(__syncthreads();) ON_CPU(watch_barrier(line, 0);)"
    helper = f"static __device__ __attribute__((always_inline)) void {meet}(int line) {{ {body} }}"
    return with_body(kernel, lambda x: x.replace("__syncthreads()", f"{meet}(__LINE__)"), helper)


def declarations(kernel: Kernel, _: random.Random) -> Kernel:
    """Exchanges the order of two pairs of them, and the names of the two arrays."""
    lines = list(kernel.lines)
    for at in kernel.body[:-1]:
        if re.match(r"  (const [a-z ]+ t =|(__shared__|SMEM_SHARED).* s\[)", kernel.lines[at]):
            lines[at : at + 2] = lines[at + 1], lines[at]

    def change(line: str) -> str:
        return re.sub(r'\b[sr]\b(?!")', lambda name: "r" if name[0] == "s" else "s", line)

    return with_body(replace(kernel, lines=lines), change)


def annotations(kernel: Kernel, _: random.Random) -> Kernel:
    if kernel.annotated or "plain" in kernel.uses:
        return kernel
    end = kernel.body.stop
    lines = [*map(annotate, kernel.lines[:end]), *kernel.lines[end:]]
    return replace(kernel, lines=lines, annotated=True)


# In an order in which each can read what those before it wrote.
REWRITES: list[Rewrite] = [
    annotations, declarations, other_types, negated_branches, lambdas, loop_forms, subscripts,
    barrier_helper,
]  # fmt: skip
