"""What smem adds to a user's compiler or program has no name that could clash with theirs."""

import os
import subprocess
import unittest


def names(variable: str, *options: str) -> set[str]:
    command = [os.environ["SMEM_TEST_NM"], "--portability", *options, os.environ[variable]]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return {line.split()[0] for line in lines if line and not line.endswith(":")}


def unprefixed(found: set[str]) -> list[str]:
    return sorted(name for name in found if not name.startswith("smem_"))


class Names(unittest.TestCase):
    def test_the_plugin_exports_no_unprefixed_name(self):
        self.assertIn("Z3_mk_context", names("SMEM_TEST_PLUGIN", "--dynamic"))
        self.assertEqual(unprefixed(names("SMEM_TEST_PLUGIN", "--dynamic", "--defined-only")), [])

    def test_the_c_api_defines_no_unprefixed_name(self):
        defined = names("SMEM_TEST_API", "--extern-only", "--defined-only")
        self.assertIn("smem_layout_new", defined)
        self.assertEqual(unprefixed(defined), [])

    def test_the_c_api_needs_nothing_else_of_smem_or_its_libraries(self):
        needed = names("SMEM_TEST_API", "--undefined-only")
        needed -= names("SMEM_TEST_API", "--extern-only", "--defined-only")
        self.assertEqual([n for n in needed if n.startswith(("smem_", "Z3_", "json_"))], [])
