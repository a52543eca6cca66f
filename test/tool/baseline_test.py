"""smem check --baseline."""

import json
import shutil

from harness import RACY, SAFE, Case, kernel


class Baseline(Case):
    def setUp(self):
        super().setUp()
        self.write("a.cu", SAFE + RACY)
        self.quick("check", "a.cu", "--write-baseline", "base.json")

    def compare(self, source, *arguments, status):
        self.write("a.cu", source)
        return self.quick("check", "a.cu", "--baseline", "base.json", *arguments, status=status)

    def test_moved_and_reindented_lines_are_not_new(self):
        moved = "// A new comment.\n\n" + RACY.replace("  ", "\t").replace("\n", "\r\n") + SAFE
        out = self.compare(moved, status=0).stdout
        self.assertNotIn("[smem-race]", out)
        self.assertIn("(0 new)", out)

    def test_another_checkout_is_not_new(self):
        self.assertNotIn(str(self.home), self.read("base.json"))
        elsewhere = shutil.copytree(self.home, self.home.parent / "elsewhere")
        self.quick("check", "a.cu", "--baseline", "base.json", cwd=elsewhere)

    def test_a_copy_of_an_accepted_race_is_new(self):
        out = self.compare(kernel("copy", barrier=False) + SAFE + RACY, status=1).stdout
        self.assertIn("in copy,", out)
        self.assertNotIn("in racy,", out)

    def test_a_race_that_moves_to_a_proved_kernel_fails(self):
        out = self.compare(kernel(barrier=False) + kernel("racy"), status=1).stdout
        self.assertIn("'reverse' is no longer proved: it is faulty", out)

    def test_silencing_does_not_keep_a_proof(self):
        source = kernel(barrier=False) + RACY
        out = self.compare(source, "--allow", "race,uninit", status=1).stdout
        self.assertIn("'reverse' is no longer proved: it is silenced", out)

    def test_mending_passes(self):
        self.compare(SAFE + kernel("racy"), status=0)

    def test_json_results_serve_as_a_baseline(self):
        self.quick("check", "a.cu", "--format", "json", "-o", "base.json", status=1)
        log = json.loads(self.compare("\n" + SAFE + RACY, "--format", "sarif", status=0).stdout)
        self.assertEqual({r["baselineState"] for r in log["runs"][0]["results"]}, {"unchanged"})

    def test_an_incomplete_run_keeps_the_old_baseline(self):
        before = self.read("base.json")
        self.refused(
            "no baseline was written", "check", "a.cu", "b.cu", "--write-baseline=base.json"
        )
        self.assertEqual(self.read("base.json"), before)

    def test_bad_baselines(self):
        good = json.loads(self.read("base.json"))
        self.refused("No such file", "check", "a.cu", "--baseline", "none.json")
        self.refused("Is a directory", "check", "a.cu", "--baseline", ".")
        for content, message in [
            ("", "is empty"),
            (json.dumps(good)[:-9], "is not valid JSON"),
            ("[]", "is not a baseline"),
            (json.dumps({**good, "version": 2}), "has version 2"),
            (json.dumps({**good, "kernels": None}), "is damaged"),
            (json.dumps({**good, "findings": [3]}), "is damaged"),
        ]:
            with self.subTest(message):
                self.write("base.json", content)
                self.refused(message, "check", "a.cu", "--baseline", "base.json")
