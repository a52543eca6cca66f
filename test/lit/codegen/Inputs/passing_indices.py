"""Run each kernel of an LLVM file as one thread on the CPU, and list the indices that do not trap.

passing_indices.py CLANG FILE.ll

Each kernel is `void name(int *memory, long index, int which)`.
"""

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

INDICES = [-(1 << 30), *range(-12, 13), 1 << 30, 1 << 32]
TRAPPED = 7


def for_the_cpu(code: str) -> str:
    code = re.sub(r"(?m)^(target |!nvvm\.|declare .*@llvm\.(nvvm\.|trap)).*$", "", code)
    code = re.sub(r"(?m)^.*call void @llvm\.nvvm\.bar.*$", "", code)
    code = re.sub(r"(?m)^(attributes #\d+ = ).*$", r"\1{ nounwind }", code)
    code = code.replace("@llvm.trap()", f"@_exit(i32 {TRAPPED})").replace("ptx_kernel ", "")
    return code + "declare void @_exit(i32)\n"


def passes(library: ctypes.CDLL, kernel: str, index: int, which: int) -> bool:
    child = os.fork()
    if child == 0:
        library[kernel]((ctypes.c_int * 64)(), ctypes.c_long(index), which)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status not in (0, TRAPPED):
        sys.exit(f"{kernel} ends with {status} at index {index}")
    return status == 0


def main() -> None:
    clang, name = sys.argv[1:]
    code = for_the_cpu(Path(name).read_text(encoding="utf-8"))
    command = [clang, "-w", "-x", "ir", "-", "-shared", "-fPIC", "-o", f"{name}.so"]
    subprocess.run(command, input=code, text=True, check=True)
    library = ctypes.CDLL(os.path.abspath(f"{name}.so"))
    for kernel in re.findall(r"(?m)^define .*void @([a-z]\w*)\(", code):
        for which in range(3):
            passing = [index for index in INDICES if passes(library, kernel, index, which)]
            print(f"{kernel} {which}:", *(["all"] if passing == INDICES else passing))


if __name__ == "__main__":
    main()
