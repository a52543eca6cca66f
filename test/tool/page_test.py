"""smem report, with the page opened in a real browser."""

import html
import json
import re
import shutil
import unittest
from pathlib import Path

from harness import RACY, SAFE, Case

BROWSER = shutil.which("chromium")
SIGNALS = Path(__file__).resolve().parent.parent / "lit/Inputs/signals.h"
MARKUP = "</script><img src=x onerror=document.title=1><!--"

COLUMNS = """\
__global__ void columns(float *data) {
  __shared__ float tile[32][32];
  tile[threadIdx.x][threadIdx.y] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = tile[threadIdx.y][threadIdx.x];
}
void launch(float *data) { columns<<<1, dim3(32, 32)>>>(data); }
"""

EARLY_RELEASE = """\
#include "signals.h"
__global__ void ring(int *io, int n) {
  __shared__ tile stages[2];
  __shared__ mbarrier full[2], empty[2];
  if (threadIdx.x < 2) init(full + threadIdx.x, 1), init(empty + threadIdx.x, COUNT);
  __syncthreads();
  for (int k = 0; k < n; k++)
    if (threadIdx.x == 64) {
      wait(empty + k % 2, k / 2 % 2 ^ 1);
      expect(full + k % 2, sizeof(tile));
      load(io, stages + k % 2, full + k % 2);
    } else if (threadIdx.x < 64) {
      wait(full + k % 2, k / 2 % 2);
      arrive(empty + k % 2);
      drain(io, stages + k % 2);
    }
}
void launch(int *io, int n) { ring<<<1, 96>>>(io, n); }
"""


@unittest.skipUnless(BROWSER, "no chromium")
class InBrowser(Case):
    def shown(self, fragment=""):
        """The document that the page's script built, without the script and its data."""
        address = (self.home / "smem-report.html").as_uri() + fragment
        # The sandbox cannot start as root, and the page is our own.
        flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
        self.environment.pop("TMPDIR", None)
        done = self.run_program(BROWSER, *flags, f"--user-data-dir={self.home}/profile", address)
        return done.stdout.partition("<style>")[0]

    @staticmethod
    def text(document):
        return html.unescape(re.sub(r"<[^>]*>", "", re.sub(r' title="[^"]*"', "", document)))

    def test_a_race_and_a_bank_conflict(self):
        self.write("a.cu", RACY + COLUMNS)
        self.quick("report", "a.cu")
        race = self.shown()
        for expected in "1 faulty", "1 proved", "smem-race", "256 static bytes", "227 KiB":
            self.assertIn(expected, self.text(race))
        self.assertIn("tile[threadIdx.x] = data[threadIdx.x];", self.text(race))
        self.assertIn("data[threadIdx.x] = tile[63 - threadIdx.x];", self.text(race))
        self.assertRegex(self.text(race), r"tile\[\d+\], at byte \d+")
        self.assertGreaterEqual(race.count("<canvas"), 2)
        self.assertIn("32-way", self.text(self.shown("#1")))

    def timeline(self, count):
        self.write("signals.h", SIGNALS.read_text())
        self.write("a.cu", EARLY_RELEASE.replace("COUNT", count))
        self.quick("report", "a.cu")
        document = self.shown()
        lanes = re.findall(r'class="lane"[^>]*><b>(.*?)</b>', document)
        return lanes, re.findall(r'class="moment fault"[^>]*><span>(.*?)</span>', document)

    def test_a_timeline_marks_the_collision(self):
        lanes, marked = self.timeline("64")
        self.assertCountEqual(lanes, ["warps 0-1", "warp 2"])
        self.assertEqual(
            [text.partition(" 'stages[0]")[0] for text in marked], ["reads", "starts a copy to"]
        )

    def test_a_timeline_marks_the_stuck_wait(self):
        self.assertEqual(self.timeline("65")[1], ["waits for ever on 'empty[0]'"])

    def test_names_and_source_stay_text(self):
        name = "<img src=x onerror=alert(1)>.cu"
        self.write(name, RACY.replace("63 - threadIdx.x];", f"63 - threadIdx.x]; // {MARKUP}"))
        self.quick("report", name)
        document = self.shown()
        self.assertIn("<title>smem report</title>", document)
        self.assertNotIn("<img", re.sub(r' title="[^"]*"', "", document))
        self.assertIn(MARKUP, self.text(document))
        self.assertIn(name, self.text(document))

    def test_what_was_left_out_is_listed(self):
        self.write("a.cu", SAFE + "template <int N> __global__ void unused() {}")
        self.quick("report", "a.cu")
        text = self.text(self.shown("#1"))
        self.assertIn("1 left out", text)
        self.assertIn("a.cu:8 unused nothing instantiates", text)

    def test_a_file_that_does_not_compile_comes_first(self):
        self.write("a.cu", SAFE)
        self.write("b.cu", "nonsense")
        self.quick("report", "a.cu", "b.cu", status=2)
        self.assertIn("unknown type name 'nonsense'", self.text(self.shown()))


class Inputs(Case):
    def test_stored_results_give_a_self_contained_page(self):
        self.write("a.cu", SAFE)
        self.quick("check", "a.cu", "--format=json", "-o", "results.json")
        self.smem("report", "results.json", "-o", "page.html")
        page = self.read("page.html")
        self.assertIn('"name":"reverse"', page)
        self.assertNotRegex(page, r"https?:|src=|<link")

    def test_bad_reports_leave_the_page_alone(self):
        self.write("smem-report.html", "earlier")
        head = {"format": "smem-report", "version": 1}
        for content, message in [
            ([], "use -p"),
            ({**head, "version": 9}, "has version 9"),
            ({**head, "units": [{"kernels": [1], "findings": []}]}, "is damaged"),
        ]:
            self.write("r.json", json.dumps(content))
            self.refused(message, "report", "r.json")
        self.assertEqual(self.read("smem-report.html"), "earlier")
