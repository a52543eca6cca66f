"""smem fix."""

from harness import RACY, SAFE, Case, verdicts

TILES = """\
__global__ void tiles(float *out, const float *in, int n) {
  __shared__ float s[64];
  float sum = 0;
  for (int i = 0; i < n; i++) {
    s[threadIdx.x] = in[i * 64 + threadIdx.x];
    for (int k = 0; k < 64; k++) sum += s[k];
  }
  out[threadIdx.x] = sum;
}
void launch(float *p, float *q, int n) { tiles<<<1, 64>>>(p, q, n); }
"""

TREE = """\
template <int N> __global__ void tree(float *data) {
  __shared__ float s[N];
  const int t = threadIdx.x;
  s[t] = data[t];
#pragma unroll
  for (int k = N / 2; k > 0; k /= 2)
    if (t < k) s[t] += s[t + k];
  if (t == 0) data[0] = s[0];
}
void launch(float *p) {
  tree<32><<<1, 32>>>(p);
  tree<256><<<1, 256>>>(p);
}
"""

SORT = """\
__global__ void sort(int *data, int width) {
  extern __shared__ int s[];
  const int t = threadIdx.x;
  s[t] = data[t];
  for (int k = 2; k <= width; k *= 2) {
    for (int j = k / 2; j > 0; j /= 2) {
      const int other = t ^ j;
      if (other > t && (data[s[t]] > data[s[other]]) == !(t & k)) {
        const int own = s[t];
        s[t] = s[other];
        s[other] = own;
      }
    }
  }
}
void launch(int *p, int width) {
  if (width <= 1024 && (width & (width - 1)) == 0) sort<<<1, width, 4 * width>>>(p, width);
}
"""


def exchanging(index, condition="true"):
    return f"""\
__global__ void exchange(float *data) {{
  __shared__ float s[128];
  if ({condition}) {{
    s[threadIdx.x] = data[threadIdx.x];
    data[threadIdx.x] = s[{index}];
  }}
}}
void launch(float *p) {{ exchange<<<1, 128>>>(p); }}
"""


class Fix(Case):
    def fixed(self, text, *options):
        self.write("a.cu", text)
        self.quick("fix", "--write", *options, "a.cu")
        self.assertEqual(set(verdicts(self.results("a.cu")).values()), {"proved"})
        return self.read("a.cu")

    def left_alone(self, text, reason):
        self.write("a.cu", text)
        done = self.quick("fix", "--write", "a.cu", status=1)
        self.assertIn(reason, done.stderr)
        self.assertEqual(self.read("a.cu"), text)

    def test_prints_a_diff_and_changes_nothing(self):
        self.write("a.cu", RACY)
        done = self.quick("fix", "a.cu")
        self.assertEqual(done.stdout.count("+  __syncthreads();\n"), 1)
        self.assertIn("would cure 1 kernel with 1 barrier in 1 file", done.stderr)
        self.assertEqual(self.read("a.cu"), RACY)
        self.run_program("git", "apply", stdin=done.stdout)
        self.assertEqual(verdicts(self.results("a.cu")), {"racy": "proved"})

    def test_a_safe_file_stays(self):
        self.assertEqual(self.fixed(SAFE), SAFE)

    def test_barriers_stay_out_of_the_inner_loop(self):
        text = self.fixed(TILES)
        self.assertEqual(text.count("    __syncthreads();\n"), 2)
        self.assertEqual(text.replace("    __syncthreads();\n", ""), TILES)
        self.assertEqual(self.fixed(text), text)

    def test_a_warp_barrier_is_preferred(self):
        self.assertNotIn("__syncthreads", self.fixed(exchanging("threadIdx.x ^ 1")))
        self.assertNotIn("__syncwarp", self.fixed(exchanging("threadIdx.x ^ 32")))

    def test_each_instantiation_is_cured_and_a_loop_gets_braces(self):
        loop = "k /= 2) {\n    __syncthreads();\n    if (t < k) s[t] += s[t + k];\n  }\n"
        text = self.fixed(TREE)
        self.assertIn(loop, text)
        self.assertEqual(text.count("__sync"), 1)

    def test_two_warp_barriers_go_where_the_warps_differ_in_their_trips(self):
        text = TILES.replace("i < n;", "i < n + threadIdx.x / 32;")
        text = self.fixed(text.replace("sum += s[k]", "sum += s[threadIdx.x / 32 * 32 + k / 2]"))
        self.assertEqual(text.count("__syncwarp"), 2)
        self.assertNotIn("__syncthreads", text)

    def test_a_sorting_network_has_too_many_pairs_to_list(self):
        self.assertEqual(self.fixed(SORT).count("__syncthreads"), 1)

    def test_no_barrier_goes_into_divergent_code(self):
        self.left_alone(exchanging("threadIdx.x ^ 32", "threadIdx.x < 64"), "left 'exchange' alone")

    def test_threads_that_have_returned_count_as_for_the_kernels_own_barriers(self):
        text = TILES.replace("float sum = 0;", "if (threadIdx.x >= 64) return;\n  float sum = 0;")
        text = text.replace("<<<1, 64>>>", "<<<1, 128>>>")
        self.left_alone(text, "left 'tiles' alone")
        text = text.replace("    for (int k", "    __syncthreads();\n    for (int k")
        self.assertEqual(self.fixed(text).count("__syncthreads"), 2)

    def test_two_writes_in_one_statement_have_no_cure(self):
        text = RACY.replace("tile[threadIdx.x] =", "tile[threadIdx.x / 2] =")
        self.left_alone(text, "no barriers that cure the smem-race at a.cu:3")

    def test_one_kernel_without_a_cure_does_not_hold_up_another(self):
        self.write("a.cu", RACY + exchanging("threadIdx.x ^ 32", "threadIdx.x < 64"))
        self.quick("fix", "--write", "a.cu", status=1)
        after = verdicts(self.results("a.cu", status=1))
        self.assertEqual(after, {"racy": "proved", "exchange": "faulty"})

    def test_a_helper_that_another_kernel_calls_divergently_gets_none(self):
        text = """\
__device__ float swap(float *s, float v, int other) {
  s[threadIdx.x] = v;
  return s[other];
}
__global__ void across(float *data) {
  __shared__ float s[64];
  data[threadIdx.x] = swap(s, data[threadIdx.x], 63 - threadIdx.x);
}
__global__ void own(float *data) {
  __shared__ float s[64];
  if (threadIdx.x < 40) data[threadIdx.x] = swap(s, data[threadIdx.x], threadIdx.x);
  __syncthreads();
}
void launch(float *p) { across<<<1, 64>>>(p), own<<<1, 64>>>(p); }
"""
        self.left_alone(text, "'own' would get an smem-divergence")

    def test_a_launch_in_another_file_counts(self):
        self.write("k.cu", exchanging("threadIdx.x ^ 1").split("void launch")[0])
        self.write(
            "main.cu",
            "__global__ void exchange(float *);\nvoid go(float *p) { exchange<<<1, 128>>>(p); }\n",
        )
        self.quick("fix", "--write", "k.cu", "main.cu")
        self.assertEqual(self.read("k.cu").count("__syncwarp();"), 1)
        self.assertEqual(verdicts(self.results("k.cu", "main.cu")), {"exchange": "proved"})

    def test_kernel_picks(self):
        self.write("a.cu", RACY + TILES)
        self.quick("fix", "--write", "--kernel", "racy", "a.cu")
        self.assertIn(TILES, self.read("a.cu"))
        self.refused("--kernel matches no kernel", "fix", "--kernel", "none", "a.cu")

    def test_line_ends_and_a_mark_are_kept(self):
        def saved(text):
            return "\ufeff" + text.replace("\n", "\r\n").replace("  ", "\t")

        self.assertEqual(self.fixed(saved(TREE)), saved(self.fixed(TREE)))

    def test_an_annotated_kernel_is_cured(self):
        self.assertIn("__syncthreads", self.fixed(RACY.replace("__shared__", "[[smem::shared]]")))

    def test_a_file_with_errors_is_refused(self):
        self.write("a.cu", RACY + "oops")
        self.refused("oops", "fix", "--write", "a.cu")
        self.assertEqual(self.read("a.cu"), RACY + "oops")
