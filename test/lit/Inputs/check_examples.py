"""Compile the examples in docs/diagnostics.md, and compare the compiler's output with the page's.

    check_examples.py [--update] PAGE COMPILER [FLAG...]

An example is a `diff` block followed by a `text` block. Without its `+` lines it must print that
text, whose tag is the section's heading; without its `-` lines it must print nothing. `--update`
writes the compiler's output into the page.
"""

import difflib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = re.compile(r"```diff\n(?P<code>.*?)```\n\n```text\n(?P<output>.*?)```", re.DOTALL)
HEADING = re.compile(r"^## (smem-[a-z-]+)$", re.MULTILINE)
OPTION = re.compile(r"-fplugin-arg-smem-\S+")


def compile_without(sign: str, code: str, command: list[str]) -> str:
    source = "".join(line[1:] + "\n" for line in code.splitlines() if not line.startswith(sign))
    flags = ["-fsyntax-only", "-fno-caret-diagnostics", "-fno-diagnostics-fixit-info"]
    flags += ["-include", "smem/smem.cuh", *OPTION.findall(source)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cu").write_text(source, encoding="utf-8")
        run = subprocess.run(
            [*command, *flags, "k.cu"], cwd=folder, capture_output=True, text=True, check=False
        )
    return run.stderr


def main() -> int:
    update = sys.argv[1] == "--update"
    name, *command = sys.argv[1 + update :]
    page = Path(name).read_text(encoding="utf-8")
    faults: list[str] = []
    without_example = set(HEADING.findall(page))

    def with_real_output(example: re.Match[str]) -> str:
        tag = HEADING.findall(page[: example.start()])[-1]
        without_example.discard(tag)
        output = compile_without("+", example["code"], command)
        if set(re.findall(r"\[(smem-[a-z-]+)\]", output)) != {tag}:
            faults.append(f"{tag}: the example prints\n{output}")
        has_cure = re.search(r"^[-+]", example["code"], re.MULTILINE)
        if has_cure and (left := compile_without("-", example["code"], command)):
            faults.append(f"{tag}: the cure leaves\n{left}")
        return f"```diff\n{example['code']}```\n\n```text\n{output}```"

    real = EXAMPLE.sub(with_real_output, page)
    faults += [f"{tag}: no example" for tag in sorted(without_example)]
    if update:
        Path(name).write_text(real, encoding="utf-8")
    elif real != page:
        faults += difflib.unified_diff(page.splitlines(), real.splitlines(), lineterm="", n=0)
        faults.append("The page is out of date: run this command again with --update before it.")
    print("\n".join(faults))
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
