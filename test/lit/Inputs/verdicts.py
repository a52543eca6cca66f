"""Compile a file of kernel templates, and compare the findings with their first argument.

    verdicts.py REPORT COMMAND...

An instantiation with 0 is free of races and must be proved. Any other must get `smem-race`, unless
a comment on the template's line names its tag: `// 1: divergence, 3: unproven`.
Overruns are silenced, so that they cannot stand in for a race.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def problem(kernel):
    twin = re.search(r"<(\d+)", kernel["name"])[1]
    if twin == "0":
        return None if kernel["verdict"] in ("proved", "silenced") else f"is {kernel['verdict']}"
    line = Path(kernel["place"]["file"]).read_text().splitlines()[kernel["place"]["line"] - 1]
    wanted = dict(re.findall(r"(\d+): ([a-z-]+)", line.partition("//")[2])).get(twin, "race")
    shown = [f for f in kernel["findings"] if not f["silenced"] and not f["folded"]]
    tags = sorted({finding["tag"].removeprefix("smem-") for finding in shown})
    return None if wanted in tags else f"lacks {wanted}: it is {kernel['verdict']}, with {tags}"


report = Path(sys.argv[1])
report.unlink(missing_ok=True)
run = subprocess.run(
    [*sys.argv[2:], "-fplugin-arg-smem-allow=bounds", f"-fplugin-arg-smem-report={report}"],
    capture_output=True,
    text=True,
    check=False,
)
if not report.exists() or re.search(r"error: .*[^]]$|check of its own", run.stderr, re.MULTILINE):
    sys.exit(run.stderr)
kernels = json.loads(report.read_text())["units"][0]["kernels"]
wrong = [f"{kernel['name']} {problem(kernel)}" for kernel in kernels if problem(kernel)]
if wrong or not kernels:
    sys.exit("\n".join([*wrong, run.stderr]))
