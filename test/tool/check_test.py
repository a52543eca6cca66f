"""smem check: verdicts, exit statuses and formats."""

import json
import os
import pty
import re
import subprocess

from harness import CUDA, RACY, SAFE, SMEM, STAND_IN, Case, kernel, needs_toolkit, verdicts

HEADER = """\
template <int N> __global__ void shift(float *data) {
  __shared__ float tile[N];
  tile[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = tile[N - 1 - threadIdx.x];
}
"""

ESCAPE = """\
__global__ void escape(float *data) {
  [[smem::shared]] float tile[64];
  float *all = tile;
  all[0] = data[0];
}
"""


class Verdicts(Case):
    def test_a_clean_file_passes(self):
        self.write("a.cu", SAFE)
        out = self.quick("check", "a.cu").stdout
        self.assertRegex(out, r"proved +reverse +a\.cu:1  for the launches seen\n")
        self.assertTrue(out.endswith("1 kernel in 1 file: 1 proved; 0 findings\n"), out)

    def test_a_race_fails_and_shows_both_lines(self):
        self.write("a.cu", RACY + SAFE)
        out = self.quick("check", "a.cu", status=1).stdout
        self.assertRegex(out, r"a\.cu:5:\d+: warning: .*\[smem-race\]")
        self.assertIn("tile[threadIdx.x] = data[threadIdx.x];", out)
        self.assertIn("tile[63 - threadIdx.x];", out)
        self.assertIn("2 kernels in 1 file: 1 proved, 1 faulty;", out)

    def test_a_finding_in_a_header_stands_once(self):
        self.write("shift.cuh", HEADER)
        for name, size in ("a", 64), ("sub/b", 128):
            include = '#include "../shift.cuh"' if "/" in name else '#include "shift.cuh"'
            launch = f"void go(float *p) {{ shift<{size}><<<1, {size}>>>(p); }}"
            self.write(f"{name}.cu", f"{include}\n{launch}\n")
        results = self.results("a.cu", "sub/b.cu", "--arch", "sm_80,sm_90", status=1)
        (race,) = [finding for finding in results["findings"] if finding["tag"] == "smem-race"]
        self.assertEqual(race["kernels"], ["shift<64>", "shift<128>"])
        self.assertEqual(race["architectures"], ["sm_80", "sm_90"])
        self.assertEqual(len(results["kernels"]), 2)

    def test_the_worst_architecture_decides(self):
        barrier = "\n#if __CUDA_ARCH__ != 860\n__syncthreads();\n#endif\n"
        self.write("a.cu", SAFE.replace("__syncthreads();", barrier))
        (found,) = self.results("a.cu", "--arch", "sm_80,sm_86,sm_90", status=1)["kernels"]
        self.assertEqual(found["verdict"], "faulty")
        expected = {"sm_80": "proved", "sm_86": "faulty", "sm_90": "proved"}
        self.assertEqual(found["verdicts"], expected)

    def test_a_file_that_does_not_compile_is_never_clean_and_stops_nothing(self):
        self.write("bad.cu", "int f() { return nothing; }\n")
        self.write("good.cu", SAFE)
        done = self.quick("check", "bad.cu", "absent.cu", "good.cu", status=2)
        self.assertIn("undeclared identifier 'nothing'", done.stdout)
        self.assertIn("there is no such file", done.stdout)
        self.assertIn("1 proved", done.stdout)
        self.assertIn("2 files did not compile", done.stderr)

    def test_no_kernel_is_no_pass(self):
        self.write("a.cu", "__global__ void plain(int *p) { *p = 1; }\n")
        self.write("empty.cu", "")
        self.refused("no kernel was checked", "check", "a.cu", "empty.cu")

    def test_fail_on_picks_what_fails(self):
        self.write("a.cu", RACY)
        self.quick("check", "a.cu", "--fail-on", "divergence,bounds")
        self.quick("check", "a.cu", "--fail-on", "divergence", "--fail-on", "smem-race", status=1)
        self.refused("there is no tag 'races'", "check", "a.cu", "--fail-on", "races")

    def test_nothing_excuses_an_error_that_keeps_the_proof_from_running(self):
        self.write("a.cu", ESCAPE + RACY)
        self.write("b.cu", SAFE)
        out = self.quick("check", "a.cu", "b.cu", "--fail-on", "bank", status=1).stdout
        self.assertIn("[smem-deref-mut]", out)

    def test_silenced_findings_are_counted(self):
        self.write("a.cu", RACY)
        results = self.results("a.cu", "--allow", "race,uninit")
        self.assertEqual(verdicts(results), {"racy": "silenced"})
        self.assertGreater(results["summary"]["silenced"], 0)

    def test_a_system_headers_kernels_are_checked_on_request(self):
        self.write("system/library.cuh", RACY)
        self.write("a.cu", "#include <library.cuh>\n" + SAFE)
        flags = ["-isystem", "system"]
        self.assertEqual(verdicts(self.results("a.cu", flags=flags)), {"reverse": "proved"})
        results = self.results("a.cu", flags=[*flags, "-Wsystem-headers"], status=1)
        self.assertEqual(verdicts(results), {"reverse": "proved", "racy": "faulty"})

    def test_long_template_arguments_are_cut_in_text_only(self):
        long = "T" * 80
        source = RACY.replace("__global__", f"struct {long}; template <class> __global__")
        self.write("a.cu", source.replace("racy<<<", f"racy<{long}><<<"))
        self.assertRegex(self.quick("check", "a.cu", status=1).stdout, r"faulty +racy<\.\.\.> ")
        self.assertEqual(verdicts(self.results("a.cu", status=1)), {f"racy<{long}>": "faulty"})

    def test_the_number_of_jobs_changes_nothing(self):
        names = [self.write(f"{i}.cu", kernel(f"k{i}", i % 2)).name for i in range(5)]
        one = self.quick("check", "-j1", *names, status=1).stdout
        self.assertEqual(self.quick("check", "-j4", *reversed(names), status=1).stdout, one)


class LeftOut(Case):
    def listed(self, *arguments, **options):
        results = self.results(*arguments, **options)
        self.assertEqual(results["summary"]["left_out"], len(results["left_out"]))
        return [(entry["kind"], entry["name"]) for entry in results["left_out"]]

    def test_a_template_that_no_file_instantiates(self):
        self.write("shift.cuh", f"namespace n {{\n{HEADER}}}\n")
        self.write("a.cu", '#include "shift.cuh"\n' + SAFE)
        self.assertEqual(self.listed("a.cu", "--arch=sm_80,sm_90"), [("template", "shift")])
        self.assertIn("Left out: 1 template that nothing", self.quick("check", "a.cu").stdout)
        out = self.quick("check", "a.cu", "--list-left-out").stdout
        self.assertIn("shift.cuh:2: left out shift: nothing instantiates", out)

        self.write("b.cu", '#include "shift.cuh"\nvoid go(float *p) { n::shift<1><<<1, 1>>>(p); }')
        self.assertEqual(self.listed("a.cu", "b.cu"), [])

    def test_a_specialisation_or_a_declaration_instantiates_nothing(self):
        others = (
            "template <> __global__ void shift<1>(float *) {}\n"
            "extern template __global__ void shift<2>(float *);\n"
        )
        self.write("a.cu", HEADER + others + SAFE)
        self.assertEqual(self.listed("a.cu"), [("template", "shift")])

    def test_an_instantiation_without_shared_memory_is_not_left_out(self):
        plain = "template <int N> __global__ void plain() {}\nvoid go() { plain<1><<<1, 1>>>(); }\n"
        self.write("a.cu", plain + SAFE)
        self.assertEqual(self.listed("a.cu"), [])

    def test_a_kernel_in_a_system_header(self):
        self.write("system/library.cuh", RACY + HEADER + "__global__ void plain() {}\n")
        launches = "void go(float *p) { shift<64><<<1, 64>>>(p); shift<96><<<1, 96>>>(p); }\n"
        self.write("a.cu", "#include <library.cuh>\n" + SAFE + launches)
        flags = ["-isystem", "system"]
        expected = [("system-kernel", "racy"), ("system-kernel", "shift")]
        self.assertEqual(self.listed("a.cu", flags=flags), expected)
        self.assertIn(
            "2 kernels in system headers", self.quick("check", "a.cu", flags=flags).stdout
        )
        self.assertEqual(self.listed("a.cu", flags=[*flags, "-Wsystem-headers"], status=1), [])


class Text(Case):
    def test_any_name_and_encoding_gives_the_same_verdict(self):
        latin = os.fsdecode(b"caf\xe9.cu")
        self.write(latin, b"// \xe9\n" + RACY.encode())
        self.write("dos file.cu", b"\xef\xbb\xbf" + RACY.replace("\n", "\r\n").encode())
        self.write("$(touch hacked) `é`.cu", RACY)
        names = sorted(path.name for path in self.home.iterdir())
        out = self.quick("check", *names, status=1).stdout
        self.assertIn("3 kernels in 3 files: 3 faulty", out)
        self.assertIn(f"{latin}:6:", out)
        self.assertEqual(sorted(path.name for path in self.home.iterdir()), names)
        self.assertEqual(len(self.results(*names, status=1)["kernels"]), 3)

    def test_source_cannot_drive_the_terminal(self):
        obeyed = ["\x1b", "\x7f", "\x9b", "\u061c", "\u200f", "\u2028", "\u202e", "\u2066"]
        # Also as a lone byte, and as the characters that stand for bytes in JSON.
        comment = "".join(obeyed) + "\udc9b \uefc2\uef9b é"
        source = RACY.replace(".x];\n}", f".x]; // {comment}\n}}")
        self.write("a\u202e\n.cu", source.encode(errors="surrogateescape"))
        self.write("b.cu", f"#error {''.join(obeyed)}")
        for command in "check", "check --format=json", "check --format=sarif", "report -o -":
            done = self.quick(*command.split(), "a\u202e\n.cu", "b.cu", status=2)
            shown = done.stdout + done.stderr
            self.assertEqual([c for c in [*obeyed, "\udc9b"] if c in shown], [], command)
        out = self.quick("check", "a\u202e\n.cu", status=1).stdout
        self.assertIn("a??.cu:5:", out)
        self.assertIn("// ????????? ? é", out)
        finding = self.results("a\u202e\n.cu", status=1)["findings"][0]
        self.assertIn("".join(obeyed), finding["place"]["source"])

    def test_a_template_is_one_finding_and_one_row(self):
        unlaunched = HEADER.replace("N - 1 - threadIdx.x", "threadIdx.x")
        uses = "".join(f"template __global__ void shift<{32 * n}>(float *);\n" for n in range(1, 9))
        self.write("a.cu", unlaunched + uses)
        out = self.quick("check", "a.cu", "--arch=sm_80,sm_90", status=1).stdout
        self.assertEqual(out.count("warning:"), 1, out)
        self.assertIn("(8 instantiations), for sm_80, sm_90 (2 architectures)", out)
        self.assertRegex(out, r"\nconditional +shift<...> \(8\) +a.cu:1\n")
        self.assertIn("1 source kernel: 1 conditional.", out)

    def test_a_row_has_the_worst_verdict_and_counts_the_others(self):
        source = HEADER.replace("  data[", "  if (N == 64) __syncthreads();\n  data[")
        launches = "void go(float *p) { shift<64><<<1, 64>>>(p); shift<96><<<1, 96>>>(p); }"
        self.write("a.cu", source + launches)
        out = self.quick("check", "a.cu", status=1).stdout
        self.assertRegex(out, r"place\nfaulty +shift<...> \(2\) +a.cu:1  1 proved, 1 faulty.*\n\n")

    def test_a_long_name_keeps_its_outline(self):
        types = "namespace library { template <class> struct Gemm; struct " + "T" * 80 + "; }\n"
        source = RACY.replace("__global__", "template <class, int> __global__")
        use = f"racy<library::Gemm<library::{'T' * 80}>, 3><<<"
        self.write("a.cu", types + source.replace("racy<<<", use))
        self.assertIn("in racy<Gemm<...>, 3>, for", self.quick("check", "a.cu", status=1).stdout)

    def test_a_proof_for_the_launches_seen_says_so(self):
        self.write("a.cu", SAFE)
        results = self.results("a.cu")
        for holds in True, False:
            results["kernels"][0]["for_launches_seen"] = holds
            self.write("results.json", json.dumps(results))
            summary = self.smem("report", "results.json").stderr
            self.assertEqual("1 kernel holds only for the launches seen" in summary, holds)

    def test_a_diff_is_exact_in_a_pipe_and_harmless_on_a_terminal(self):
        self.write("a.cu", SAFE.replace("[64];", "[64]; // \x1b]0;\u202e"))
        self.assertIn("// \x1b]0;\u202e", self.quick("annotate", "a.cu").stdout)
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        command = [SMEM, "annotate", "a.cu", "--", *STAND_IN]
        subprocess.run(
            command, cwd=self.home, env=self.environment, stdout=theirs, stderr=subprocess.DEVNULL
        )
        os.write(theirs, b"the end")
        shown = b""
        while not shown.endswith(b"the end"):
            shown += os.read(ours, 4096)
        self.assertEqual(shown.count(b"// ?]0;?"), 2)

    def test_progress_shows_only_on_a_terminal(self):
        self.write("a.cu", SAFE)
        self.assertEqual(self.quick("check", "a.cu").stderr, "")
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        environment = {**self.environment, "TERM": "xterm"}
        command = [SMEM, "check", "a.cu", "--no-cache", "--", *STAND_IN]
        subprocess.run(command, cwd=self.home, env=environment, stderr=theirs, stdout=theirs)
        self.assertIn(b"[0/1] sm_90 a.cu", os.read(ours, 4096))


class Sarif(Case):
    def run_of(self, *arguments, status):
        log = json.loads(self.quick("check", "--format=sarif", *arguments, status=status).stdout)
        self.assertEqual(log["version"], "2.1.0")
        return log["runs"][0]

    def test_a_result_has_its_rule_and_places(self):
        source = RACY.replace("  data[threadIdx.x] =", "  /* é */ data[threadIdx.x] =")
        self.write("a b#.cu", source)
        run = self.run_of("a b#.cu", status=1)
        (race,) = [result for result in run["results"] if result["ruleId"] == "smem-race"]
        self.assertIn("smem-race", [rule["id"] for rule in run["tool"]["driver"]["rules"]])
        place = race["locations"][0]["physicalLocation"]
        self.assertEqual(place["artifactLocation"]["uri"], "a%20b%23.cu")
        column = source.splitlines()[4].index("tile") + 1
        end = column + len("tile[63 - threadIdx.x]")
        region = {"startLine": 5, "startColumn": column, "endLine": 5, "endColumn": end}
        self.assertEqual(place["region"], region)
        related = [other["physicalLocation"]["region"] for other in race["relatedLocations"]]
        self.assertIn(3, [region["startLine"] for region in related])
        self.assertTrue(run["invocations"][0]["executionSuccessful"])

    def test_github_can_show_all_of_it(self):
        hushed = kernel("hushed", barrier=False).replace(".x];\n}", ".x]; // NOLINT(smem-race)\n}")
        self.write("a.cu", RACY + hushed)
        run = self.run_of("a.cu", status=1)
        for rule in run["tool"]["driver"]["rules"]:
            self.assertTrue(rule["fullDescription"]["text"] and rule["help"]["text"])
        (race,) = [result for result in run["results"] if result["ruleId"] == "smem-race"]
        self.assertEqual(race["properties"]["kernels"], ["racy"])
        links = re.findall(r"(?<!\\)\]\((\d+)\)", race["message"]["text"])
        self.assertEqual(links, [str(other["id"]) for other in race["relatedLocations"]])
        self.assertRegex(race["message"]["text"], r"tile\\\[\d+\\\]")

    def test_a_fingerprint_outlasts_moved_lines_and_a_mended_twin(self):
        def hashes(source):
            self.write("a.cu", source)
            return [
                result["partialFingerprints"]["primaryLocationLineHash"]
                for result in self.run_of("a.cu", status=1)["results"]
                if result["ruleId"] == "smem-race"
            ]

        first, second = hashes(kernel("twin", barrier=False) + RACY)
        self.assertNotEqual(first, second)
        self.assertEqual(hashes("\n" + kernel("twin") + RACY), [second])

    def test_a_finding_outside_the_repository_is_shown_at_its_call(self):
        helper = "__device__ void put(float *s, float x) { *s = x; }\n"
        self.write("../library.cuh", helper)
        using = SAFE.replace("tile[threadIdx.x] = data[threadIdx.x]", "put(tile, threadIdx.x)")
        self.write("a.cu", '#include "../library.cuh"\n' + using)
        (race,) = [r for r in self.run_of("a.cu", status=1)["results"] if "race" in r["ruleId"]]
        place = race["locations"][0]["physicalLocation"]
        self.assertEqual(
            (place["artifactLocation"]["uri"], place["region"]["startLine"]), ("a.cu", 4)
        )

    def test_a_failed_compile_is_an_unsuccessful_run(self):
        self.write("a.cu", "}")
        (invocation,) = self.run_of("a.cu", status=2)["invocations"]
        self.assertFalse(invocation["executionSuccessful"])
        self.assertIn("}}", invocation["toolExecutionNotifications"][0]["message"]["text"])


SLIPS = r"""
#define LANE(to) asm volatile("mov.u32 %0, %laneid;" : "=r"(to))
__device__ unsigned place(unsigned *counter) {
  unsigned lane, thread;
  LANE(lane);
  asm("mov.u32 %0, "
      "%tid.x; // %%tid.x" : "=r"(thread));
  asm volatile("st.global.u32 [%1], %0;" ::"r"(lane + (1)) "l"(counter) : "memory");
#pragma unroll
  return thread;
}
"""


class WrittenForNvcc(Case):
    def test_slips_that_nvcc_lets_pass_are_corrected_for_clang_alone(self):
        self.write("slips.cuh", SLIPS)
        using = (SAFE + RACY).replace("tile[threadIdx.x] =", "tile[place((unsigned *)data)] =")
        self.write("a.cu", '#include "slips.cuh"\n' + using)
        results = self.results("a.cu", status=1)
        self.assertEqual(verdicts(results), {"reverse": "proved", "racy": "faulty"})
        self.assertEqual(self.read("slips.cuh"), SLIPS)

        self.write("a.cu", SLIPS + using)
        self.quick("annotate", "--write", "a.cu")
        self.assertTrue(
            self.read("a.cu").endswith(using.replace("__shared__", "SMEM_SHARED_NATURAL", 1))
        )
        self.assertIn(SLIPS.partition("__device__")[2], self.read("a.cu"))

        self.database(("a.cu", "clang++ -c a.cu"))
        self.assertIn("invalid % escape", self.quick("check", "-p", "build", status=2).stdout)

    @needs_toolkit
    def test_nvcc_does_let_them_pass(self):
        self.write("a.cu", SLIPS + "__global__ void use(unsigned *p) { *p = place(p); }")
        self.run_program(f"{CUDA}/bin/nvcc", "-cubin", "a.cu")

    @needs_toolkit
    def test_a_macro_may_have_a_name_from_a_header_that_only_clang_includes(self):
        self.write("first.h", "static_assert(N == 64);\n")
        claims = "static_assert(X == 1 && TWICE(2) == 4);\n#ifdef Y\n#error\n#endif\n"
        self.write("a.cu", claims + "void f() { assert(undeclared); }\n" + SAFE.replace("64", "N"))
        flags = ["-include", "first.h", "-DN=64", "-DX", "-DTWICE(x)=2*x", "-DY", "-UY", "-DNDEBUG"]
        self.smem("annotate", "--write", "a.cu", "--", *flags)
        self.assertIn("SMEM_SHARED", self.read("a.cu"))
        self.assertIn("1 proved", self.smem("check", "a.cu", "--", *flags).stdout)

    @needs_toolkit
    def test_what_clang_lacks_is_supplied(self):
        self.write(
            "a.cu",
            """\
#include <cuda/barrier>
#include <cuda_bf16.h>
#include <omp.h>
#if __CUDACC_VER_MAJOR__ < 11 || !defined(__CUDACC_EXTENDED_LAMBDA__)
#error too old
#endif
__managed__ int total;
__global__ void hints(int4 *to, const float *from, __nv_bfloat16 *half) {
  __stcs(to, __ldcs(to + 1));
  __stcg(&to->x, __ldlu(from) + __ldca(from) + total);
  __stcs(half, __ldcs(half));
}
__global__ void sums(float2 *p) { *p = __ffma2_rn(p[1], __fadd2_rz(*p, {__tanhf(p->x), 0}), *p); }
__global__ void waits() { __shared__ cuda::barrier<cuda::thread_scope_block> barrier; }
int host(size_t n, float x) {
  char narrowed[] = {n};
  printf("%d", omp_get_max_threads());
  assert(isfinite(x));
  return min(n, sizeof x) + max(x, 1.0) + max(1, 2U) + rsqrtf(x) + narrowed[0];
}
"""
            + SAFE,
        )
        out = self.smem("check", "a.cu", "--", "-arch=sm_80", "--use_fast_math").stdout
        self.assertRegex(out, r"proved +reverse")
