"""smem annotate."""

import re

from harness import CLANG, CUDA, RACY, SAFE, SOURCE, STAND_IN, Case, kernel, needs_toolkit, verdicts

INCLUDE = "#include <smem/macros.h>\n"
SHARED = "SMEM_SHARED_NATURAL"
DONE = SAFE.replace("__shared__", SHARED)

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


def declaring(name, declaration, array="s", head=""):
    """A safe kernel, and its launch, around a declaration of at least 64 numbers."""
    return f"""\
{head}__global__ void {name}(float *data) {{
  {declaration}
  {array}[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = {array}[63 - threadIdx.x];
}}
void launch_{name}(float *data) {{ {name}{"<char>" if head else ""}<<<1, 64, 512>>>(data); }}
"""


TYPES = """\
struct alignas(128) Tile { float v[64]; };
typedef float Wide[64] __attribute__((aligned(64)));
namespace detail { __shared__ short outer[65]; struct smem {}; }
using namespace detail;
#define ELEMENT double
template <class T> struct Dynamic {
  __device__ operator T *() { extern __shared__ int bytes[]; return (T *)bytes; }
};
__device__ float pick(float *) { return 1; }
__device__ float pick(const float *) { return 2; }
"""
FLAGS = (
    "if (!threadIdx.x) a = data[0], b = data[1]; __syncthreads(); data[64 + threadIdx.x] = a + b;"
)
TEMPLATE = "template <class T> "
SPELLINGS = [
    ("__shared__ Tile t;", "t.v"),
    ("__shared__ Wide s;",),
    ("__shared__ ELEMENT s[64];",),
    ("__shared__ __align__(8) char s[65];",),
    ("__align__(64) __shared__ float s[64];",),
    ("__shared__ float __align__(32) s[64];",),
    ("alignas(256) __shared__ float s[64];",),
    ("__shared__ float s[64] __attribute__((aligned(32)));",),
    ("float s[64] __shared__;",),
    ("static volatile __shared__ char s[67];",),
    ("char __shared__ a, s[65], b; " + FLAGS,),
    ("__shared__ char a; __shared__ short b; extern __shared__ float s[]; " + FLAGS,),
    ("extern __shared__ __align__(128) float aligned[];", "aligned"),
    ("extern volatile __shared__ float smem[];", "smem"),
    ("__shared__ union { char v[65]; short other; } u;", "u.v"),
    ("__shared__ struct { char v[65]; } t;", "t.v"),
    ("__shared__ T s[65];", "s", TEMPLATE),
    ("", "outer"),
    ("float *s = Dynamic<float>();",),
    (
        "__shared__ float s[64]; auto at = [&](int i)mutable -> float & { return s[i]; };",
        "(&at(0))",
    ),
    ("__shared__ float s[64]; float *p = s, *q = s; data[64 + threadIdx.x] = pick(p);", "q"),
    ("__shared__ float s[64]; float *p = s; data[64 + threadIdx.x] = sizeof(Const<decltype(p)>);",),
]
EVERY_SPELLING = (
    TYPES
    + "template <class T> struct Const { char is[1]; };\n"
    + "template <class T> struct Const<const T *> { char is[2]; };\n"
    + "".join(declaring(f"k{n}", *spelling) for n, spelling in enumerate(SPELLINGS))
)

ESCAPES = """\
__device__ unsigned long number(float *p) { const unsigned long n = (unsigned long)p; return n; }
__device__ unsigned long relay(float *p) { return number(p); }
__device__ void touch(float *p) { p[threadIdx.x] = 0; }
struct Row {
  float v[64];
  __device__ void show(float *data) { data[64 + threadIdx.x] = (unsigned long)v; }
};
"""
# Each has a declaration that is to stay as it is, and a word of the reason.
REFUSED = [
    ("__shared__ float s[64]; data[64 + threadIdx.x] = (unsigned long)s;", "s", "integer"),
    ("__shared__ float s[64]; touch(s); data[64 + threadIdx.x] = relay(s);", "s", "integer"),
    ("__shared__ Row r; r.show(data);", "r.v", "integer"),
    ("__shared__ __align__(4) double s[64];", "s", "align it to 8, and not to 4"),
]


class Annotating(Case):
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


class SameProgram(Annotating):
    def compiled(self, *command):
        return self.run_program(*command, "-I", SOURCE / "include", "a.cu", "-o", "-").stdout

    def compare(self, *commands):
        self.write("a.cu", EVERY_SPELLING)
        before = [self.compiled(*command) for command in commands]
        self.assertNotIn("__shared__", self.annotated(EVERY_SPELLING), self.messages)
        for command, code in zip(commands, before, strict=True):
            self.assertIn("align 128", code)
            self.assertEqual(self.compiled(*command), code)

    def test_under_clang_and_hip(self):
        device = ["--cuda-device-only", "-S", "-emit-llvm", "-nogpulib", "-fuse-cuid=none", "-w"]
        self.write(
            "hip/hip.h",
            "".join(
                f"#define __{name}__ __attribute__(({name}))\n"
                for name in ("host", "device", "global", "shared")
            )
            + "#define __align__(n) __attribute__((aligned(n)))\n"
            + "struct dim3 { unsigned x; dim3(unsigned); };\n"
            + "extern const __device__ struct Index { unsigned x; } threadIdx;\n"
            + "__device__ void __syncthreads();\n"
            + 'extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long, void * = 0);\n',
        )
        hip = [CLANG, "-x", "hip", "--offload-arch=gfx90a", "-nogpuinc", "-include", "hip/hip.h"]
        self.compare(
            [CLANG, "-x", "cuda", "--cuda-gpu-arch=sm_80", *STAND_IN, *device],
            [*hip, *device],
            [*hip, *device, "-D__CUDACC__", "-D__CUDA_ARCH__=1300"],
        )

    @needs_toolkit
    def test_under_nvcc(self):
        self.environment["TMPDIR"] = "."  # nvcc cannot work in a folder whose name has a space
        nvcc = [f"{CUDA}/bin/nvcc", "-ptx", "-w"]
        self.compare(nvcc)

    @needs_toolkit
    def test_the_include_suits_the_oldest_dialects(self):
        self.environment["TMPDIR"] = "."
        self.assertEqual(self.annotated(SAFE), INCLUDE + DONE)
        for dialect in "-std=c++03", "-std=c++11":
            code = self.compiled(f"{CUDA}/bin/nvcc", "-ptx", "-Werror=all-warnings", dialect)
            self.assertIn(".shared .align 4", code)

    def test_names_that_the_program_has_taken(self):
        for taken, flags in [
            ("#define SMEM_BLOCK 64\n", []),
            ("#ifdef SMEM_CHUNK\n#error\n#endif\n", []),
            ("enum { SMEM_VIEW };\n", []),
            ("", ["-DSMEM_SHARED=1"]),
        ]:
            with self.subTest(taken):
                self.write("names.h", taken)
                self.write("a.cu", SAFE + '#include "names.h"\n')
                done = self.quick("annotate", "a.cu", flags=flags)
                self.assertEqual(done.stdout, "")
                self.assertRegex(done.stderr, r"left 'tile' alone: .* a name 'SMEM_\w+' of its own")

    def test_names_that_do_not_clash(self):
        names = "constexpr int SMEM_BLOCK = 64;\nnamespace smem { struct array; }\n"
        self.assertEqual(self.annotated(names + SAFE), INCLUDE + names + DONE)

    def test_a_macro_could_quote_its_argument(self):
        source = "#define BOTH(...) __VA_ARGS__ const char *text = #__VA_ARGS__;\n"
        source += "#define SAME(words) words\n"
        source += "BOTH(__device__ void touch(float *p) { p[threadIdx.x] = 0; })\n"
        source += declaring("view", "__shared__ float s[64]; touch(s);")
        source += declaring("keyword", "SAME(__shared__) float s[64];")
        self.assertEqual(self.annotated(source), source)
        self.assertIn("an argument of the macro 'BOTH'", self.messages)
        self.assertIn("an argument of the macro 'SAME'", self.messages)

    def test_the_keyword_of_another_branch_stays(self):
        source = declaring("k", "\n#if 1\n__shared__\n#else\n__shared__\n#endif\nfloat s[64];")
        self.assertEqual(self.annotated(source), source)
        self.assertIn("is not the one that is compiled", self.messages)

    def test_renamed_lines_are_not_trusted(self):
        source = "#line 9\n" + SAFE + kernel("other")
        self.assertEqual(self.annotated(source), source)
        self.assertIn("#line", self.messages)

    def test_an_include_that_only_some_builds_see_is_not_enough(self):
        some = "#ifndef __HIP__\n#include <smem/smem.cuh>\n#endif\n"
        self.assertEqual(self.annotated(some + SAFE), some + INCLUDE + DONE)
        always = "#include <smem/smem.cuh>\n"
        self.assertEqual(self.annotated(always + SAFE), always + DONE)


class Refusals(Annotating):
    def compiles(self, copies):
        source = ESCAPES
        for copy in range(copies):
            for n, (declaration, array, _) in enumerate(REFUSED):
                good = "__shared__ float good[64]; touch(good); "
                source += declaring(f"k{copy}_{n}", good + declaration, array)
        self.write("a.cu", source)
        messages = self.quick("annotate", "--write", "-v", "a.cu").stderr
        expected = source.replace("__shared__ float good", SHARED + " float good")
        expected = expected.replace("touch(float", "touch(SMEM_VIEW float")
        self.assertEqual(self.read("a.cu"), INCLUDE + expected, messages)
        reasons = re.findall(r"left '[sr]' alone: (.*)", messages)
        self.assertEqual(len(reasons), copies * len(REFUSED), messages)
        for reason, (_, _, word) in zip(reasons, REFUSED * copies, strict=True):
            self.assertIn(word, reason)
        return messages.count("-fplugin=")

    def test_more_of_them_take_no_more_compiles(self):
        few = self.compiles(1)
        self.assertIn(few, range(2, 9))
        self.assertEqual(self.compiles(8), few)

    def test_a_view_that_harms_another_file(self):
        self.write(
            "common.cuh", "template <class F> __device__ void with(float *p, F f) { f(p); }\n"
        )
        head = '#include "common.cuh"\n'
        mine = head + declaring("mine", "__shared__ float s[64]; with(s, [](const float *) {});")
        self.write("a.cu", mine + SAFE)
        self.write(
            "b.cu",
            head + "__device__ void drop(float *p) { with(p, (void (*)(float *))p); }\n" + RACY,
        )
        messages = self.quick("annotate", "--write", "a.cu", "b.cu").stderr
        self.assertEqual(self.read("a.cu"), head + INCLUDE + mine.removeprefix(head) + DONE)
        self.assertNotIn("SMEM", self.read("common.cuh"))
        self.assertIn("left 's' alone: annotated, it gives this error", messages)

    def test_a_pointer_that_comes_out_of_a_library(self):
        self.write(
            "system/span.h",
            "struct Span { float *at; __device__ float *data() const { return at; } };\n"
            "__device__ inline Span span(float *at) { return {at}; }\n",
        )
        head = "#include <span.h>\n"
        source = "__device__ long number(Span s) { float *p = s.data(); return (long)p; }\n"
        for n in range(3):
            start = "__shared__ float s[64]; data[64 + threadIdx.x] = "
            source += declaring(f"here{n}", start + "(long)span(s).data();")
            source += declaring(f"there{n}", start + "number(span(s));")
        self.write("a.cu", head + source + SAFE)
        messages = self.quick("annotate", "--write", "a.cu", flags=["-isystem", "system"]).stderr
        self.assertEqual(self.read("a.cu"), head + INCLUDE + source + DONE, messages)

    def test_an_object_that_another_file_could_reach(self):
        outer = "__shared__ float outer[64];\n"
        source = (
            outer + "__device__ float peek() { return outer[0]; }\n" + declaring("k", "", "outer")
        )
        self.write("a.cu", source + SAFE)
        done = self.quick("annotate", "--write", "a.cu", flags=["-fgpu-rdc"])
        self.assertEqual(self.read("a.cu"), INCLUDE + source + DONE, done.stderr)
        self.assertIn("left 'outer' alone", done.stderr)

    def test_what_the_user_annotated_beyond_cure(self):
        self.write("helpers.cuh", HELPERS)
        escape = "  data[64] = (long)tile;\n  __syncthreads();"
        source = INCLUDE + WITH_HELPERS.replace("__shared__", SHARED) + kernel("other")
        self.write("a.cu", source.replace("  __syncthreads();", escape, 1))
        done = self.quick("annotate", "a.cu", status=None)
        self.assertEqual(done.stdout, "")
        self.assertNotEqual(done.returncode, 0)

    def test_a_view_in_an_installed_package(self):
        self.write("site-packages/helpers.cuh", HELPERS)
        self.write("a.cu", WITH_HELPERS)
        done = self.quick("annotate", "a.cu", flags=["-Isite-packages"])
        self.assertEqual(done.stdout, "")
        self.assertIn("SMEM_VIEW in 'site-packages/helpers.cuh', but the file is part", done.stderr)

    def test_a_file_that_cannot_take_the_include(self):
        self.write("body.inc", "__shared__ float s[64];\n")
        source = declaring("k", '\n#include "body.inc"')
        self.write("a.cu", source + SAFE)
        messages = self.quick("annotate", "--write", "a.cu").stderr
        self.assertEqual(self.read("a.cu"), INCLUDE + source + DONE, messages)
        self.assertEqual(verdicts(self.results("a.cu")), {"k": "proved", "reverse": "proved"})
        self.write("a.cu", source)
        self.write("body.inc", "__shared__ float s[64];\n")
        self.assertIn("body.inc:1: left 's' alone", self.quick("annotate", "a.cu").stderr)


class Annotate(Annotating):
    def test_a_semicolon_in_the_path(self):
        self.write("a;b/helpers.cuh", HELPERS)
        self.write("a;b/a.cu", WITH_HELPERS)
        self.quick("annotate", "--write", "a;b/a.cu")
        self.assertIn(SHARED, self.read("a;b/a.cu"))
        self.assertIn("SMEM_VIEW", self.read("a;b/helpers.cuh"))

    def test_a_static_kernel_in_relocatable_code(self):
        self.write("a.cu", "static " + SAFE)
        self.quick("annotate", "--write", "a.cu", flags=["-fgpu-rdc"])
        self.assertEqual(self.read("a.cu"), INCLUDE + "static " + DONE)

    def test_a_view_on_the_first_byte(self):
        first = "__device__ float *same(float *p) { return p; }\n"
        source = declaring("k", "__shared__ float s[64];", "same(s)")
        self.assertEqual(
            self.annotated(first + source),
            INCLUDE
            + "SMEM_VIEW __device__ float *same(SMEM_VIEW float *p) { return p; }\n"
            + source.replace("__shared__", SHARED),
        )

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
        self.assertIn("get(SMEM_VIEW float *from)", helpers)
        self.assertTrue(self.results("a.cu")["kernels"][0]["annotated"])

    def test_what_the_user_annotated_is_completed(self):
        self.write("helpers.cuh", HELPERS)
        self.write("a.cu", INCLUDE + WITH_HELPERS.replace("__shared__", "SMEM_SHARED"))
        self.quick("annotate", "--write", "a.cu")
        self.assertEqual(verdicts(self.results("a.cu")), {"reverse": "proved"})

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
            ("", "#pragma nv_exec_check_disable\n", ""),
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
        self.assertEqual(result, INCLUDE + DONE + stuck + after.replace("__shared__", SHARED))
        self.assertIn("[smem-deref-mut]", self.messages)

    def test_a_conditional_proof_needs_consent(self):
        source = SAFE.rpartition("void launch")[0]
        self.assertEqual(self.annotated(source), source)
        self.assertIn("SMEM_SHARED", self.annotated(source, "--conditional"))

    def test_system_headers_and_what_a_broken_file_includes_stay(self):
        self.write("system/library.cuh", kernel("library"))
        self.write("common.cuh", kernel("common"))
        self.write("a.cu", '#include <library.cuh>\n#include "common.cuh"\n' + SAFE)
        self.write("b.cu", '#include "common.cuh"\nbroken\n')
        self.quick("annotate", "--write", "a.cu", "b.cu", flags=["-isystem", "system"], status=2)
        self.assertIn(DONE, self.read("a.cu"))
        self.assertEqual(self.read("system/library.cuh"), kernel("library"))
        self.assertEqual(self.read("common.cuh"), kernel("common"))
