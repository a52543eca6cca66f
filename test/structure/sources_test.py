"""Rules on the layout of the sources that no compiler enforces."""

import re
import unittest
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parents[2]

# A folder of core/ may include itself and those before it.
LAYERS = [
    "base",
    "ir",
    "import",
    "launch",
    "term",
    "solver",
    "trace",
    "order",
    "pipeline",
    "proof",
    "run",
    "witness",
    "replay",
    "rules",
    "layout",
    "report",
    "check",
]
NOT_FOR_THE_CORE = {"core", "plugin", "tools", "test", "clang", "clang-c", "llvm", "llvm-c"}

INCLUDE = re.compile(r"^[ \t]*#[ \t]*include\b[ \t]*(\S*)", re.M)
COMMENT_OR_TEXT = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.S)
# clang-format sets operators between spaces, which tells them from `->` and from templates.
ORDER = r"\s(?:[<>]=?|[-+]|\.\.\.)\s+"
BY_ORDER = re.compile(
    rf"{ORDER}(?:\(\w+\))?SMEM_OP_[A-Z]|\bSMEM_OP_\w+{ORDER}"
    r"|\b[oO]p\s+[<>]=?\s+(?!\s|smem_op_count)"
)


def sources(*folders: str) -> dict[str, str]:
    paths = (path for folder in folders for path in sorted((ROOT / folder).rglob("*")))
    return {
        path.relative_to(ROOT).as_posix(): path.read_text()
        for path in paths
        if path.suffix in {".c", ".h", ".cpp", ".def", ".inc"}
    }


def may_include(layer: str, header: str) -> bool:
    parts = PurePosixPath(header[1:-1]).parts
    if not header.startswith(("<", '"')) or not parts or ".." in parts or parts[0] == "/":
        return False
    if parts[0] in LAYERS:
        return LAYERS.index(parts[0]) <= LAYERS.index(layer)
    return parts[0] == "smem" or (header[0] == "<" and parts[0] not in NOT_FOR_THE_CORE)


def layer_faults(path: str, text: str) -> list[str]:
    layer = PurePosixPath(path).parts[1]
    if layer not in LAYERS:
        return [f"{path} is in no layer"]
    return [f"{path} includes {h}" for h in INCLUDE.findall(text) if not may_include(layer, h)]


def order_faults(path: str, text: str) -> list[str]:
    code = COMMENT_OR_TEXT.sub(lambda found: "\n" * found[0].count("\n"), text)
    lines = (code.count("\n", 0, found.end()) + 1 for found in BY_ORDER.finditer(code))
    return [f"{path}:{line}: ask ir/opcodes.def, not the order of opcodes" for line in lines]


class Layers(unittest.TestCase):
    def test_a_folder_of_the_core_includes_only_those_before_it(self):
        core = sources("core")
        self.assertIn("core/base/arena.c", core)
        self.assertEqual([fault for file in core.items() for fault in layer_faults(*file)], [])

    def test_the_rule_admits(self):
        for header in '"term/term.h"', '"base/arena.h"', '"smem/map.h"', "<z3.h>", "<sys/stat.h>":
            self.assertEqual(layer_faults("core/term/a.c", f"#include {header}\n"), [])

    def test_the_rule_refuses(self):
        for header in (
            '"solver/solver.h"',
            "<solver/solver.h>",
            '"base/../solver/solver.h"',
            '"../../plugin/Compat.h"',
            '"tools/command.h"',
            "<llvm-c/Core.h>",
            '"term.h"',
            "HEADER",
        ):
            self.assertTrue(layer_faults("core/term/a.c", f" # include {header}\n"), header)
        self.assertTrue(layer_faults("core/new/a.c", ""))
        self.assertTrue(layer_faults("core/a.c", ""))


class Opcodes(unittest.TestCase):
    def test_no_source_compares_them_by_order(self):
        files = sources("core", "plugin", "tools")
        self.assertIn("core/ir/opcodes.c", files)
        self.assertEqual([fault for file in files.items() for fault in order_faults(*file)], [])

    def test_the_rule_admits(self):
        for code in (
            "inst->op == SMEM_OP_ADD || op != SMEM_OP_SUB",
            "op < smem_op_count",
            "emit<SMEM_OP_ADD>(A) // op > SMEM_OP_ADD",
        ):
            self.assertEqual(order_faults("a.c", code), [])

    def test_the_rule_refuses(self):
        for code in (
            "kind >= SMEM_OP_ADD",
            "SMEM_OP_ADD <\n    kind",
            "inst->op <= last",
            "(smem_op)(SMEM_OP_ADD + i)",
            "table[code - (int)SMEM_OP_ADD]",
            "case SMEM_OP_ADD ... SMEM_OP_MUL:",
        ):
            self.assertTrue(order_faults("a.c", code), code)
