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

    def test_static_relocatable_kernels_are_the_same_in_another_checkout(self):
        self.write("a.cu", f"static {RACY}static {RACY.replace('float', 'int')}")
        elsewhere = shutil.copytree(self.home, self.home.parent / "elsewhere")
        for folder in self.home, elsewhere:
            self.quick("check", "a.cu", "--write-baseline=b", flags=["-fgpu-rdc"], cwd=folder)
        self.assertEqual((elsewhere / "b").read_text(), self.read("b"))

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


FLIP = """\
__device__ float flip(float x) {
  __shared__ float s[64];
  s[threadIdx.x] = x;
  return s[63 - threadIdx.x];
}
"""

TWICE = """\
__device__ float exchange(float *s, float x) {{
  s[threadIdx.x] = x;
  __syncthreads();
  return s[63 - threadIdx.x];
}}
__global__ void k(float *o) {{
  __shared__ float s[64];
  float a = exchange(s, o[0]);
  {}
  float b = exchange(s, a);
  {}
  o[threadIdx.x] = exchange(s, b);
}}
void run(float *o) {{ k<<<1, 64>>>(o); }}
"""

TWINS = """\
__global__ void k(float *o) {{
  __shared__ float s[64];
  s[threadIdx.x] = o[threadIdx.x];
  {}
  o[threadIdx.x] = s[63 - threadIdx.x];
  __syncthreads();
  s[threadIdx.x] = o[threadIdx.x];
  {}
  o[threadIdx.x] = s[63 - threadIdx.x];
}}
void run(float *o) {{ k<<<1, 64>>>(o); }}
"""

LOOP = """\
__global__ void k(float *o, int n) {{
  __shared__ float s[64];
  for (int i = 0; i < n; i++) {{
    s[threadIdx.x] = o[i];
    {}
    o[n + threadIdx.x] += s[63 - threadIdx.x];
    {}
  }}
}}
void run(float *o, int n) {{ k<<<1, 64>>>(o, n); }}
"""

BARRIER = "__syncthreads();"


def calling_flip(name, type="float"):
    return (
        f"__global__ void {name}({type} *o) {{\n  o[threadIdx.x] = flip(o[threadIdx.x]);\n}}\n"
        f"void run_{name}({type} *o) {{ {name}<<<1, 64>>>(o); }}\n"
    )


def template(between, *sizes):
    """Each instantiation has a harmless finding, and races unless `between` is a barrier."""
    launches = "".join(f"  k<{size}><<<1, {size}>>>(o);\n" for size in sizes)
    return f"""\
template <int N> __global__ void k(float *o) {{
  __shared__ float flag, s[N];
  flag = 1;
  s[threadIdx.x] = o[threadIdx.x];
  {between}
  o[threadIdx.x] = s[N - 1 - threadIdx.x];
}}
void run(float *o) {{
{launches}}}
"""


class OnlyWhatItHolds(Case):
    def change(self, before, after, *arguments, status):
        self.write("a.cu", before)
        self.quick("check", "a.cu", "--write-baseline", "base.json", *arguments)
        self.quick("check", "a.cu", "--baseline", "base.json", *arguments)
        self.write("a.cu", after)
        done = self.quick("check", "a.cu", "--baseline", "base.json", *arguments, status=status)
        return done.stdout

    def test_a_new_kernel_that_calls_a_faulty_helper_fails(self):
        old = FLIP + calling_flip("old")
        out = self.change(old, FLIP + calling_flip("fresh") + calling_flip("old"), status=1)
        self.assertIn("  in fresh, for", out)
        self.assertIn("a.cu:7:", out)
        self.change(old, FLIP + calling_flip("other"), status=1)

    def test_a_new_overload_or_namesake_fails(self):
        old = FLIP + calling_flip("k")
        self.change(old, old + calling_flip("k", "int"), status=1)
        self.change(old, old + f"namespace n {{\n{calling_flip('k')}}}", status=1)

    def test_a_sound_overload_above_changes_nothing(self):
        above = kernel("racy").replace("float *", "int *")
        self.change(RACY, above + RACY, status=0)

    def test_the_same_lines_reached_through_other_calls_fail(self):
        out = self.change(TWICE.format("", BARRIER), TWICE.format("", ""), status=1)
        self.assertIn("a.cu:12:", out)

    def test_a_race_that_moves_to_lines_with_the_same_text_fails(self):
        self.change(TWINS.format("", BARRIER), TWINS.format(BARRIER, ""), status=1)
        self.change(TWINS.format("", ""), TWINS.format(BARRIER, ""), status=0)

    def test_a_lost_barrier_fails_though_the_same_two_lines_race(self):
        out = self.change(LOOP.format(BARRIER, ""), LOOP.format("", ""), status=1)
        self.assertIn("when the kernel had more barriers", out)
        self.change(LOOP.format(BARRIER, ""), LOOP.format("__syncwarp();", ""), status=1)
        self.change(LOOP.format("", ""), LOOP.format(BARRIER, ""), status=0)

    def test_a_proved_kernel_may_lose_a_spare_barrier(self):
        spare = LOOP.format(BARRIER, BARRIER + BARRIER)
        self.change(spare + RACY, LOOP.format(BARRIER, BARRIER) + RACY, status=0)

    def test_new_instantiations_of_an_accepted_finding_pass(self):
        self.change(template("", 64), template("", 32, 64, 128), status=0)
        self.change(template("", 64), template("", 256), status=0)

    def test_a_race_that_spreads_to_a_known_instantiation_fails(self):
        before = template(f"if (N == 64) {BARRIER}", 64, 128)
        self.assertIn("  in k<64>, for", self.change(before, template("", 64, 128), status=1))

    def test_a_race_that_spreads_to_a_known_architecture_fails(self):
        before = template(f"\n#if __CUDA_ARCH__ < 900\n{BARRIER}\n#endif", 64)
        self.change(before, template("", 64), "--arch=sm_80,sm_90", status=1)
        self.quick("check", "a.cu", "--write-baseline", "base.json", "--arch=sm_80")
        self.quick("check", "a.cu", "--baseline", "base.json", "--arch=sm_80,sm_90")

    def test_another_condition_fails(self):
        source = "__global__ void k(float *o) {\n  __shared__ float s[1024];\n  s[%s] = *o;\n}\n"
        self.change(source % "threadIdx.x", "\n\n" + source % "threadIdx.x", status=0)
        out = self.change(
            source % "threadIdx.x", source % "threadIdx.x + 32 * threadIdx.y", status=1
        )
        self.assertIn("[smem-assumes]", out)

    def test_comments_change_nothing(self):
        self.change(
            RACY, RACY.replace("] = ", "] = /* why */ ").replace(";\n", "; // so\n"), status=0
        )

    def test_files_of_one_name_are_kept_apart(self):
        self.write("one/k.cu", RACY)
        self.write("two/k.cu", kernel("racy"))
        self.quick("check", "one/k.cu", "two/k.cu", "--write-baseline", "base.json")
        self.quick("check", "k.cu", "--baseline", "../base.json", cwd=self.home / "one")
        self.write("two/k.cu", RACY)
        self.quick("check", "two/k.cu", "--baseline", "base.json", status=1)
