#!/usr/bin/env python3
"""Plants each of mistakes.py in turn, and sees whether generated kernels and the self-checks
catch it. No written test takes part. The source is edited in place, and put back.

Exits with 1 if too few are caught, or if the build without a mistake fails too.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from mistakes import CHECKS, MISTAKES, Mistake

HERE = Path(__file__).resolve().parent
CORE = HERE.parents[1] / "core"


def failure(options: argparse.Namespace, scripts: list[str]) -> str | None:
    """The first failing outcome of a fresh build."""
    build = ["cmake", "--build", options.build, "--target", "smem_plugin"]
    subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
    counts = {"fuzz.py": options.count, "emitted.py": options.count // 2}
    for script in scripts:
        command = [sys.executable, "-B", HERE / script, "--plugin", options.build / "libsmem.so"]
        command += ["--stop", "--batch", "50", "--seed", options.seed, "--count", counts[script]]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
        if done.returncode:
            outcome = re.search(r"^// ([A-Z-]+): (.*)", done.stdout, re.MULTILINE)
            if not outcome:
                sys.exit(done.stdout + done.stderr)
            return f"{script} {outcome[1]} {outcome[2]}"
    return None


def with_mistake(mistake: Mistake) -> str:
    pattern = r"\s+".join(map(re.escape, mistake.right.split()))
    planted, places = re.subn(pattern, lambda _: mistake.wrong, (CORE / mistake.file).read_text())
    if places != 1:
        sys.exit(f"{mistake.file} has {places} places for '{mistake.what}'")
    return planted


def caught(options: argparse.Namespace, mistake: Mistake) -> str | None:
    path = CORE / mistake.file
    source, planted = path.read_text(), with_mistake(mistake)
    scripts = ["fuzz.py", "emitted.py"]
    try:
        path.write_text(planted)
        return failure(options, scripts[::-1] if mistake in CHECKS else scripts[:1])
    finally:
        path.write_text(source)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=2000, help="most kernels for one mistake")
    parser.add_argument("--only", default="", help="a pattern for the mistake's description")
    parser.add_argument("--may-miss", type=int, default=0)
    parser.add_argument("--no-control", action="store_true", help="skip the run without a mistake")
    parser.add_argument("--dry-run", action="store_true", help="only see that each has its place")
    options = parser.parse_args()
    chosen = [mistake for mistake in MISTAKES if re.search(options.only, mistake.what)]
    for mistake in chosen:
        with_mistake(mistake)
    if options.dry_run:
        return 0
    missed = 0
    for mistake in chosen:
        how = caught(options, mistake)
        missed += not how
        print(f"{mistake.what:56}{how or 'MISSED'}", flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} caught")
    if how := failure(options, [] if options.no_control else ["fuzz.py", "emitted.py"]):
        sys.exit(f"without a mistake: {how}")
    return int(missed > options.may_miss)


if __name__ == "__main__":
    sys.exit(main())
