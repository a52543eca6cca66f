"""Prints, for each kernel of a report, how many findings of each tag are shown and how many not."""

import json
import sys
from collections import Counter
from pathlib import Path

STATES = ("printed", "folded", "silenced")

for kernel in json.loads(Path(sys.argv[1]).read_text())["units"][0]["kernels"]:
    counts = Counter(
        (f["tag"], "silenced" if f["silenced"] else "folded" if f["folded"] else "printed")
        for f in kernel["findings"]
    )
    parts = [
        tag.removeprefix("smem-") + " " + ", ".join(f"{counts[tag, s]} {s}" for s in STATES)
        for tag in sorted({tag for tag, _ in counts})
    ]
    print(f"{kernel['name']}: {'; '.join(parts)}")
