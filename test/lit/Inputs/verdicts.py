"""Compile a file of kernel templates, and compare the verdicts with their first argument.

    verdicts.py REPORT COMMAND...

An instantiation with 0 is free of races and must be proved. Any other must not be.
Overruns are silenced, so that they cannot stand in for a race.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

report = Path(sys.argv[1])
report.unlink(missing_ok=True)
run = subprocess.run(
    [*sys.argv[2:], "-fplugin-arg-smem-allow=bounds", f"-fplugin-arg-smem-report={report}"],
    capture_output=True,
    text=True,
    check=False,
)
if not report.exists() or re.search(r"error: .*[^]]$", run.stderr, re.MULTILINE):
    sys.exit(run.stderr)
kernels = json.loads(report.read_text())["units"][0]["kernels"]
wrong = []
for kernel in kernels:
    is_safe = re.search(r"<0[,>]", kernel["name"]) is not None
    allowed = ("proved", "silenced") if is_safe else ("faulty", "unproven")
    if kernel["verdict"] not in allowed:
        wrong.append(f"{kernel['name']} is {kernel['verdict']}")
if wrong or not kernels:
    sys.exit("\n".join([run.stderr, *wrong]))
