"""The files in Inputs/release are as smem 0.1.0 wrote them for the kernels.cu there."""

import json
import shutil

from harness import SOURCE, Case

RELEASE = SOURCE / "test/tool/Inputs/release"
KERNELS = (RELEASE / "kernels.cu").read_text()
FRESH = "__global__ void fresh(float *data) { *data = flip(1); }\n"


class Release(Case):
    def compare(self, source, status):
        self.write("kernels.cu", source)
        for baseline in "baseline.json", "check.json":
            done = self.quick(
                "check", "kernels.cu", "--baseline", RELEASE / baseline, status=status
            )
        return done.stdout

    def test_a_baseline_accepts_all_that_it_held(self):
        self.assertIn("(0 new)", self.compare("\n\n" + KERNELS, status=0))
        self.compare(KERNELS + "void more(float *p) { shift<96><<<1, 96>>>(p); }", status=0)

    def test_a_baseline_accepts_nothing_else(self):
        out = self.compare(KERNELS + FRESH + "void go() { fresh<<<1, 64>>>(0); }", status=1)
        self.assertIn("  in fresh, for", out)
        out = self.compare(KERNELS.replace("__syncthreads();", "", 1), status=1)
        self.assertIn("'reverse' is no longer proved", out)

    def test_a_page_holds_every_kernel_and_finding(self):
        expected = json.loads((RELEASE / "check.json").read_text())
        for stored in "report.json", "check.json":
            done = self.smem("report", RELEASE / stored, "-o", "-")
            data = done.stdout.partition('type="application/json">')[2].partition("</script>")[0]
            for part, key in ("kernels", "name"), ("kernels", "verdict"), ("findings", "message"):
                found = [item[key] for item in json.loads(data)[part]]
                self.assertEqual(found, [item[key] for item in expected[part]])

    def test_a_compile_keeps_the_other_units_of_a_report_and_replaces_its_own(self):
        options = ["--cuda-gpu-arch=sm_90", "-fplugin-arg-smem-report=report.json"]
        path = self.write("kernels.cu", "")
        shutil.copy(RELEASE / "report.json", self.home)
        (old,) = json.loads(self.read("report.json"))["units"]
        self.run_program(*self.plugin_command("kernels.cu", *options))
        self.assertIn(old, json.loads(self.read("report.json"))["units"])

        self.write(
            "report.json", (RELEASE / "report.json").read_text().replace(old["file"], str(path))
        )
        self.run_program(*self.plugin_command("kernels.cu", *options))
        (unit,) = json.loads(self.read("report.json"))["units"]
        self.assertEqual(unit["kernels"], [])
