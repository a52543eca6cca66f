"""Paste the annotation that each `smem-assumes` suggests into its kernel.

    paste_advice.py SOURCE MESSAGES > RESULT

The head of each kernel, up to its brace, must be on one line.
"""

import re
import sys
from pathlib import Path

lines = Path(sys.argv[1]).read_text().splitlines()
notes = re.findall(r":(\d+):\d+: note: state that with '(.*)'", Path(sys.argv[2]).read_text())
for number, annotation in set(notes):
    head = lines[int(number) - 1]
    is_statement = annotation.endswith(";")
    lines[int(number) - 1] = f"{head} {annotation}" if is_statement else f"{annotation} {head}"
print("#include <smem/macros.h>", *lines, sep="\n")
sys.exit(0 if notes else "there is no advice to paste")
