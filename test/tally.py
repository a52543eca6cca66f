"""Prints the totals of a ctest run, from its JUnit file.

An entry that is itself a suite, of lit or of unittest, counts as the tests in it.
"""

import re
import sys
from collections import Counter
from xml.etree import ElementTree

LIT_OUTCOMES = {
    "Passed": "passed",
    "Expectedly Failed": "passed",
    "Unsupported": "skipped",
    "Skipped": "skipped",
    "Excluded": "skipped",
}


def lit_counts(output: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    totals = output.partition("Total Discovered Tests:")[2]
    for name, count in re.findall(r"^  (\w[\w ]*?) *: +(\d+)", totals, re.M):
        counts[LIT_OUTCOMES.get(name, "failed")] += int(count)
    return counts


def unittest_counts(output: str) -> Counter[str]:
    totals = re.search(r"^Ran (\d+) tests? in .*\n\n(?:OK|FAILED)(.*)", output, re.M)
    if not totals:
        return Counter()
    counts: Counter[str] = Counter()
    for name, count in re.findall(r"(failures|errors|skipped)=(\d+)", totals[2]):
        counts["skipped" if name == "skipped" else "failed"] += int(count)
    return counts + Counter(passed=int(totals[1]) - sum(counts.values()))


def entry_counts(entry: ElementTree.Element) -> Counter[str]:
    output = entry.findtext("system-out") or ""
    counts = lit_counts(output) or unittest_counts(output)
    skip = entry.find("skipped")
    # ctest also calls a test skipped when its program is missing.
    if entry.get("status") == "disabled" or (
        skip is not None and "SKIP" in skip.get("message", "")
    ):
        return Counter(skipped=1)
    if entry.get("status") == "run":
        return counts or Counter(passed=1)
    return counts | Counter(failed=1)


def main() -> None:
    total: Counter[str] = Counter()
    for entry in ElementTree.parse(sys.argv[1]).iter("testcase"):
        total += entry_counts(entry)
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")


if __name__ == "__main__":
    main()
