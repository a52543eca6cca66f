"""Print SOURCE with the insertions that -fdiagnostics-parseable-fixits wrote to standard input."""

import re
import sys
from pathlib import Path

INSERTION = re.compile(rb'^fix-it:".*":\{(\d+):(\d+)-\1:\2\}:"(.*)"$', re.MULTILINE)


def main() -> None:
    lines = Path(sys.argv[1]).read_bytes().split(b"\n")
    found = INSERTION.findall(sys.stdin.buffer.read())
    insertions = {(int(line) - 1, int(column) - 1, text) for line, column, text in found}
    for line, column, text in sorted(insertions, reverse=True):
        inserted = text.decode("unicode_escape").encode("latin-1")
        lines[line] = lines[line][:column] + inserted + lines[line][column:]
    sys.stdout.buffer.write(b"\n".join(lines))


if __name__ == "__main__":
    main()
