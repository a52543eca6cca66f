"""smem annotate."""

from harness import CUDA, RACY, SAFE, SOURCE, Case, kernel, needs_toolkit, verdicts

INCLUDE = "#include <smem/smem.cuh>\n"
DONE = SAFE.replace("__shared__", "SMEM_SHARED")

HELPERS = """\
#pragma once
__device__ void store(float *to, float value) { to[threadIdx.x] = value; }
__device__ void put(float *to, float value) { store(to, value); }
__device__ float get(float *from) { return from[63 - threadIdx.x]; }
"""

WITH_HELPERS = """\
#include "helpers.cuh"
__global__ void reverse(float *data) {
  __shared__ float tile[64];
  put(tile, data[threadIdx.x]);
  __syncthreads();
  data[threadIdx.x] = get(tile);
}
void launch(float *data) { reverse<<<1, 64>>>(data); }
"""


class Annotate(Case):
    def annotated(self, source, *options):
        """Also checks that the diff is what --write does, and that a second run does nothing."""
        self.write("a.cu", source)
        before = self.read("a.cu")
        diff = self.quick("annotate", "a.cu", *options).stdout
        self.assertEqual(self.read("a.cu"), before)
        if diff:
            self.run_program("git", "apply", stdin=diff)
        patched = self.read("a.cu")
        self.write("a.cu", source)
        self.messages = self.quick("annotate", "--write", "a.cu", *options).stderr
        self.assertEqual(self.read("a.cu"), patched)
        self.assertEqual(self.quick("annotate", "a.cu", *options).stdout, "")
        return patched

    def test_only_proved_objects_change(self):
        self.assertEqual(self.annotated(RACY + SAFE), INCLUDE + RACY + DONE)
        self.assertIn("a.cu:2: left 'tile' alone: 'racy' is faulty", self.messages)
        results = self.results("a.cu", status=1)
        self.assertEqual(verdicts(results), {"racy": "faulty", "reverse": "proved"})

    def test_one_reason_is_given_once(self):
        source = RACY.replace("  ;", "  __shared__ int flag; if (threadIdx.x == 0) flag = 1;")
        self.assertEqual(self.annotated(source), source)
        self.assertIn("a.cu:2: left 'tile' and 1 more alone: 'racy' is faulty", self.messages)

    def test_views_and_const_follow_through_headers(self):
        self.write("helpers.cuh", HELPERS)
        self.write("a.cu", WITH_HELPERS)
        self.quick("annotate", "--write", "a.cu")
        helpers = self.read("helpers.cuh")
        self.assertTrue(helpers.startswith("#pragma once\n" + INCLUDE), helpers)
        self.assertIn("store(SMEM_VIEW float *to,", helpers)
        self.assertIn("put(SMEM_VIEW float *to,", helpers)
        self.assertIn("get(const float *from)", helpers)
        self.assertTrue(self.results("a.cu")["kernels"][0]["annotated"])

    def test_what_the_user_annotated_is_completed(self):
        self.write("helpers.cuh", HELPERS)
        self.write("a.cu", INCLUDE + WITH_HELPERS.replace("__shared__", "SMEM_SHARED"))
        self.quick("annotate", "--write", "a.cu")
        self.assertEqual(verdicts(self.results("a.cu")), {"reverse": "proved"})

    @needs_toolkit
    def test_the_result_compiles_with_nvcc(self):
        self.write("helpers.cuh", HELPERS)
        self.write("a.cu", WITH_HELPERS)
        self.smem("annotate", "--write", "a.cu")
        self.assertIn("SMEM_SHARED", self.read("a.cu"))
        self.run_program(f"{CUDA}/bin/nvcc", "-ptx", "-I", SOURCE / "include", "a.cu")
        self.assertIn(".shared .align 16", self.read("a.ptx"))

    def test_line_ends_and_encoding_stay(self):
        for mark, comment, end in [
            (b"\xef\xbb\xbf", "// é".encode(), b"\r\n"),
            (b"", b"// \xe9", b"\n"),
        ]:
            head = mark + comment + end
            source = head + SAFE.encode().rstrip().replace(b"\n", end)
            expected = head + (INCLUDE + DONE).encode().rstrip().replace(b"\n", end)
            self.assertEqual(self.annotated(source).encode(errors="surrogateescape"), expected)

    def test_links_and_modes_stay(self):
        self.write("real/a.cu", SAFE).chmod(0o640)
        (self.home / "a.cu").symlink_to("real/a.cu")
        self.quick("annotate", "--write", "a.cu")
        self.assertTrue((self.home / "a.cu").is_symlink())
        self.assertEqual(self.read("real/a.cu"), INCLUDE + DONE)
        self.assertEqual((self.home / "real/a.cu").stat().st_mode & 0o777, 0o640)

    def test_the_include_goes_where_it_is_always_compiled(self):
        self.write("b.h", "")
        for before, after, end in [
            ("/* Licence\n\n */\n\n", "// Reverses.\n", ""),
            ('#include "b.h"\n', '#if 0\n#include "b.h"\n#endif\n', ""),
            ("#ifndef GUARD\n#define GUARD\n", "", "#endif\n"),
            ("#define N \\\n  1\n", "#if 0\nint unused;\n#else\n#endif\n", ""),
        ]:
            with self.subTest(before):
                self.write("a.cu", before + after + SAFE + end)
                self.quick("annotate", "--write", "a.cu")
                self.assertEqual(self.read("a.cu"), before + INCLUDE + after + DONE + end)

    def test_comments_strings_and_macros_stay(self):
        decoys = 'const char *s = R"(" __shared__ )"; int n = 1\'0; /* __shared__ */\n'
        hidden = "#define SHARED __shared__\n" + kernel("hidden").replace("__shared__", "SHARED")
        self.assertEqual(self.annotated(decoys + SAFE + hidden), INCLUDE + decoys + DONE + hidden)
        self.assertIn("a macro declares it", self.messages)

    def test_every_user_of_a_declaration_must_be_proved(self):
        template = SAFE.replace("__global__", "template <bool sync> __global__")
        template = template.replace("__syncthreads", "if (sync) __syncthreads")
        template = template.replace("reverse<<<", "reverse<true><<<")
        template += "void other(float *data) { reverse<false><<<1, 64>>>(data); }\n"
        self.assertEqual(self.annotated(template), template)

    def test_one_that_cannot_compile_does_not_hold_up_the_rest(self):
        stuck = kernel("stuck").replace(
            "  tile[threadIdx.x] =",
            "  size_t address = (size_t)tile;\n  ((float *)address)[threadIdx.x] =",
        )
        stuck = stuck.replace("size_t address", "const size_t address")
        after = kernel("last")
        result = self.annotated(SAFE + stuck + after)
        self.assertEqual(
            result, INCLUDE + DONE + stuck + after.replace("__shared__", "SMEM_SHARED")
        )
        self.assertIn("[smem-deref-mut]", self.messages)

    def test_a_conditional_proof_needs_consent(self):
        source = SAFE.rpartition("void launch")[0]
        self.assertEqual(self.annotated(source), source)
        self.assertIn("SMEM_SHARED", self.annotated(source, "--conditional"))

    def test_a_variable_named_smem_gets_only_the_macros(self):
        source = SAFE.replace("__shared__ float tile[64]", "extern __shared__ float smem[]")
        source = source.replace("tile", "smem").replace("<<<1, 64>>>", "<<<1, 64, 256>>>")
        expected = "#include <smem/macros.h>\n" + source.replace("__shared__", "SMEM_SHARED")
        self.assertEqual(self.annotated(source), expected)

    def test_system_headers_and_what_a_broken_file_includes_stay(self):
        self.write("system/library.cuh", kernel("library"))
        self.write("common.cuh", kernel("common"))
        self.write("a.cu", '#include <library.cuh>\n#include "common.cuh"\n' + SAFE)
        self.write("b.cu", '#include "common.cuh"\nbroken\n')
        self.quick("annotate", "--write", "a.cu", "b.cu", flags=["-isystem", "system"], status=2)
        self.assertIn(DONE, self.read("a.cu"))
        self.assertEqual(self.read("system/library.cuh"), kernel("library"))
        self.assertEqual(self.read("common.cuh"), kernel("common"))
