"""Accepting one finding gives up that finding alone."""

from harness import Case

HARMLESS_FIRST = """\
__global__ void k(float *o) {{
  __shared__ float flag, t[64];
  flag = 1;
  __syncthreads();
  t[threadIdx.x] = o[threadIdx.x];
  {}
  o[threadIdx.x] = t[63 - threadIdx.x] + flag;
}}
void run(float *o) {{ k<<<1, 64>>>(o); }}
"""

# One barrier would cure both races.
ONE_CAUSE = """\
__global__ void k(float *o) {{
  __shared__ float t[64];
  t[threadIdx.x] = o[threadIdx.x];
  float sum = t[63 - threadIdx.x];
  {}
  o[threadIdx.x] = sum;
}}
void run(float *o) {{ k<<<1, 64>>>(o); }}
"""


def doubts(count):
    """A kernel with so many calls that the proof cannot see into."""
    calls = "".join(f"  unseen{i}(t);\n" for i in range(count))
    declared = "".join(f"__device__ void unseen{i}(float *);\n" for i in range(9))
    return f"{declared}__global__ void k() {{\n  __shared__ float t[64];\n{calls}}}\n"


class Hiding(Case):
    def accept(self, source):
        self.write("a.cu", source)
        self.quick("check", "a.cu", "--write-baseline", "base.json")
        self.quick("check", "a.cu", "--baseline", "base.json")

    def new_findings(self, source):
        self.write("a.cu", source)
        return self.quick("check", "a.cu", "--baseline", "base.json", status=1).stdout

    def test_a_race_after_a_lesser_finding_fails(self):
        self.accept(HARMLESS_FIRST.format("__syncthreads();"))
        self.quick("check", "a.cu", "--fail-on", "race")
        self.assertIn("a.cu:7:", self.new_findings(HARMLESS_FIRST.format(";")))
        self.quick("check", "a.cu", "--fail-on", "race", status=1)

    def test_a_new_race_with_the_cause_of_an_accepted_one_is_printed(self):
        self.accept(ONE_CAUSE.format(";"))
        out = self.new_findings(ONE_CAUSE.format("sum += t[threadIdx.x ^ 32];"))
        self.assertRegex(out, r"a.cu:5:\d+: warning: .*\[smem-race\]")
        self.assertIn("(1 new)", out)

    def test_a_doubt_past_the_printed_ones_is_new(self):
        self.accept(doubts(7))
        self.assertIn("unseen7", self.new_findings(doubts(8)))

    def test_the_cap_says_what_it_leaves_out(self):
        self.write("a.cu", doubts(7))
        out = self.quick("check", "a.cu", status=1).stdout
        self.assertEqual(out.count("[smem-unproven]"), 4)
        self.assertIn("3 more findings of this kernel are not shown", out)
        findings = self.results("a.cu", status=1)["findings"]
        fails = [finding["fails"] for finding in findings if finding["tag"] == "smem-unproven"]
        self.assertEqual(fails, [True] * 7)
