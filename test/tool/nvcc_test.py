"""smem check reads a command and a source as nvcc does. nvcc itself is the judge, where it is."""

import json
import re
import shlex
import shutil
import unittest
from pathlib import Path

from harness import CLANG, CUDA, RACY, SAFE, Case, kernel, needs_toolkit, verdicts

NVCC = Path(CUDA, "bin/nvcc")
needs_nvcc = unittest.skipUnless(CUDA and NVCC.exists() and shutil.which("gcc"), "no nvcc")
needs_new_clang = unittest.skipIf(
    "19" in Path(CLANG).name, "Clang 19 has neither sm_100 nor CUDA 13"
)

# What these expand to, or their own names where they are not defined.
NAMES = """
A B C D E TEXT WHICH NDEBUG __NVCC__ __CUDACC__ __CUDA__ __clang__ __GNUC__ __cplusplus
__STRICT_ANSI__ __CUDA_ARCH__ __CUDA_ARCH_LIST__ __CUDA_ARCH_SPECIFIC__
__CUDA_ARCH_FAMILY_SPECIFIC__ __CUDA_ARCH_FEAT_SM90_ALL __CUDA_ARCH_FEAT_SM100_ALL
__CUDACC_VER_BUILD__ __CUDACC_RDC__ __CUDACC_DEBUG__ __CUDACC_EWP__ __CUDACC_EXTENDED_LAMBDA__
__CUDACC_RELAXED_CONSTEXPR__ __CUDACC_DEVICE_ATOMIC_BUILTINS__ __NVCC_DIAG_PRAGMA_SUPPORT__
CUDA_API_PER_THREAD_DEFAULT_STREAM __OPTIMIZE__ __FAST_MATH__ __CHAR_UNSIGNED__ __EXCEPTIONS
_OPENMP _REENTRANT
"""
PROBES = NAMES.split()

# Each is an environment and a command's flags.
COMMANDS = [
    ({}, ""),
    # CMake
    (
        {},
        "-forward-unknown-to-host-compiler -DA=1 --options-file flags.rsp -O3 -DNDEBUG -std=c++17 "
        "--generate-code=arch=compute_80,code=[compute_80,sm_80] -Xcompiler=-fPIC -pthread "
        "-fopenmp -Wp,-DA=2 -use_fast_math -extended-lambda -MD -MT k.o -MF k.d -x cu -rdc=true",
    ),
    # PyTorch
    (
        {},
        "--generate-dependencies-with-compile --dependency-output k.d -Ione -isystem two "
        "--expt-relaxed-constexpr --compiler-options \"'-fPIC'\" '-DTEXT=\"_gcc\"' -std=c++20 "
        "-gencode=arch=compute_86,code=compute_86 -gencode arch=compute_75,code=sm_86",
    ),
    # A Makefile
    (
        {},
        r"-t4 -O 2 -G -DA=1,B=2 '-DC=3\,4' -DD -UD -UE -DE=5 -Xcompiler -DA=7,-Itwo -Ione "
        "-Xcompiler '-funsigned-char -ffast-math' -default-stream per-thread -noeh -arch=sm_80 "
        "-arch=sm_86",
    ),
    ({}, "-G -dopt on -ewp -isystem one -Xcompiler -isystem,two -arch=compute_80 -code=sm_86"),
    (
        {
            "NVCC_PREPEND_FLAGS": '-DA=1 -DB=1 -DTEXT="a,b" -arch=sm_80',
            "NVCC_APPEND_FLAGS": "-DC=3",
        },
        "-UB -UC -dlto -include one/which.h",
    ),
    ({}, "-arch=sm_90a"),
    ({}, "-arch=sm_90a -cubin"),
]
NEWER_COMMANDS = [
    ({}, "-arch=sm_100f -gencode arch=compute_100a,code=sm_100a"),
    ({}, "-arch=all-major"),
]


@needs_nvcc
class AgainstDryRun(Case):
    def setUp(self):
        super().setUp()
        lines = "".join(f'probe "{name}" {name}\n' for name in PROBES)
        self.write("k.cu", f"#if __has_include(<which.h>)\n#include <which.h>\n#endif\n{lines}")
        self.write("one/which.h", "#define WHICH 1\n")
        self.write("two/which.h", "#define WHICH 2\n")
        self.write("flags.rsp", r"""-I"one" -DB="x" -DTEXT=\\\"y\\\" -DC='z' "-DD=4 5" -DE=6\\,7""")

    def nvccs_views(self, command):
        """Runs each preprocessor command that nvcc has for the device."""
        steps = self.run_program(*command, "--dryrun").stderr.splitlines()
        for step in steps:
            if "-D__CUDA_ARCH__=" in step and " -E " in step:
                text = self.run_program("sh", "-c", step[3:].rpartition(" -o ")[0]).stdout
                text = re.sub(r"\n# .*\n", " ", text)
                found = re.findall(r'probe "(\w+)"(.*?)(?=probe "|\Z)', text, re.DOTALL)
                yield {name: "".join(value.split()) for name, value in found}

    def smems_views(self, command):
        """Clang says what each name expands to, and an error keeps it from the proof."""
        text = self.read("k.cu")
        quoting = "#define Q(...) #__VA_ARGS__\n#define S(...) Q(__VA_ARGS__)\n"
        messages = re.sub(r'probe "(\w+)" \w+', r'#pragma message "\1=" S(\1)', text)
        self.write("k.cu", quoting + messages)
        self.database(("k.cu", command))
        lines = self.smem("check", "-v", "-j1", "-p", "build", status=2).stderr.splitlines()
        for line in lines:
            if "--cuda-gpu-arch" in line:
                said = self.run_program(*shlex.split(line), "-W#pragma-messages").stderr
                found = re.findall(r"warning: (\w+)=(.*) \[-W#pragma", said)
                yield {name: "".join(value.split()) for name, value in found}
        self.write("k.cu", text)

    def compare(self, commands):
        plain = self.environment
        for variables, flags in commands:
            with self.subTest(flags):
                self.environment = {**plain, **variables}
                mode = [] if "-cubin" in flags else ["-c"]
                command = [str(NVCC), *shlex.split(flags), *mode, "k.cu"]
                wanted = sorted(self.nvccs_views(command), key=str)
                self.assertEqual(list(wanted[0]), PROBES)
                self.assertEqual(sorted(self.smems_views(command), key=str), wanted)

    def test_macros_include_order_and_architectures(self):
        self.compare(COMMANDS)

    @needs_new_clang
    def test_families_and_whole_releases(self):
        self.compare(NEWER_COMMANDS)

    def test_no_option_of_nvcc_reaches_clang(self):
        usage = self.run_program(NVCC, "--help").stdout
        options = re.findall(r"^(--[\w-]+) *(.*?) *\((-[\w-]+)\)", usage, re.MULTILINE)
        self.assertGreater(len(options), 100)
        meaningful = r"-(arch|code|gencode|optf|x|std|include|D|U|I|isystem|h|V|\w+-ls|forward.*)"
        flags = []
        for long, value, short in options:
            if not re.fullmatch(meaningful, short):
                flags += [name + ("=99" if value else "") for name in (long, short)]
        self.write("a.cu", SAFE)
        self.assertEqual(verdicts(self.results("a.cu", flags=flags)), {"reverse": "proved"})


class Commands(Case):
    def gpus(self, flags, *options):
        self.write("a.cu", SAFE)
        self.database(("a.cu", f"nvcc {flags} -c a.cu"))
        commands = self.quick("check", "-v", "-p", "build", *options).stderr
        return re.findall(r"smem-gpus=([\d,]+)", commands)

    def left_out(self, *arguments, **options):
        entries = self.results(*arguments, **options)["left_out"]
        return [(entry["kind"], Path(entry["name"]).name) for entry in entries]

    def test_each_compile_knows_the_gpus_that_choose_it(self):
        later = "100,101,103,110,120,121"
        for flags, lists in [
            ("-gencode arch=compute_75,code=sm_90", ["90"]),
            ("-arch=compute_80 -code=sm_80,sm_86", ["86,80,87,88,89"]),
            ("-arch=compute_89", [f"90,89,{later}"]),
            ("-arch=sm_89 -gencode arch=compute_90,code=sm_90", [f"89,{later}", "90"]),
            ("-arch=sm_90a", ["90", later]),
        ]:
            with self.subTest(flags):
                self.assertEqual(self.gpus(flags), lists)

    @needs_toolkit
    def test_the_first_gpu_limits_a_launch(self):
        opt_in = (
            "cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 98304);"
        )
        text = SAFE.replace("{ reverse<<<1, 64>>>", f"{{ {opt_in} reverse<<<1, 64, 98304>>>")
        self.write("a.cu", text)
        self.smem("check", "a.cu", "--", "-gencode", "arch=compute_75,code=sm_90")
        out = self.smem("check", "a.cu", "--", "-arch=sm_75", status=1).stdout
        self.assertIn("on sm_75 can have 65536", out)

    def test_architectures_that_are_not_checked_are_counted(self):
        self.write("a.cu", SAFE)
        self.database(("a.cu", "nvcc -arch=sm_90a -c a.cu"))
        self.assertEqual(self.left_out("-p", "build"), [])
        self.assertEqual(self.left_out("-p", "build", "--arch=sm_90a"), [("architecture", "sm_90")])
        self.database(("a.cu", "nvcc -arch=native -c a.cu"))
        self.assertEqual(self.left_out("-p", "build"), [("architecture", "native")])
        self.assertEqual(self.left_out("-p", "build", "--arch=sm_86"), [])

    @needs_toolkit
    def test_native_is_what_the_toolkit_finds(self):
        self.write("kit/bin/__nvcc_device_query", "#!/bin/sh\nprintf 80,89\n").chmod(0o755)
        for name in "include", "nvvm":
            (self.home / "kit" / name).symlink_to(Path(CUDA, name))
        self.write("a.cu", SAFE)
        done = self.smem("check", "--format=json", "--cuda-path=kit", "a.cu", "--", "-arch=native")
        self.assertEqual(json.loads(done.stdout)["files"][0]["architectures"], ["sm_80", "sm_89"])

    def test_wrappers_launchers_and_steps(self):
        self.write("sub/a.cpp", "#if A != 1\n#error\n#endif\n" + RACY)
        for command in [
            "nvcc_wrapper -DA=1 -c sub/a.cpp",
            "mpicxx -arch=sm_80 -DA=1 -c sub/a.cpp",
            "cmake -E env NVCC_APPEND_FLAGS=-DA=1 sccache nvcc-13.0 -x cu -c sub/a.cpp",
            ": && cd sub && nvcc -x cu --options-file a.rsp -c a.cpp && cp -DA=2 a.o b.o",
            "clang++ -x cuda -Xarch_host -DA=2 -Xarch_device -DA=1 -c sub/a.cpp",
            "clang++ -x cuda -Xpreprocessor -D -Xpreprocessor A=1 -Wp,-MD,a.d -c sub/a.cpp",
        ]:
            with self.subTest(command):
                self.write("sub/a.rsp", "-DA=1")
                self.database(("sub/a.cpp", command), ("a.o", ""))
                self.assertEqual(
                    verdicts(self.results("-p", "build", status=1)), {"racy": "faulty"}
                )
                self.assertFalse((self.home / "a.d").exists())

    def test_entries_that_may_hold_kernels_are_counted(self):
        self.write("a.cu", SAFE)
        self.database(
            ("a.cu", "nvcc -c a.cu"),
            ("a.cu", "gcc -E -x c++ -D__CUDACC__ a.cu"),
            ("b.cu", "hipcc -c b.cu"),
            ("c.cu", "g++ -x c++ -c c.cu"),
            ("d.cpp", "./build.sh -c d.cpp"),
            ("e.cpp", "x86_64-linux-gnu-g++-12 -c e.cpp"),
            ("a.o", "nvcc -dlink a.o"),
            ("a.cu", "./cuda.sh -c a.cu"),
        )
        wanted = [
            ("code", "any flags that 'cuda.sh' adds"),
            ("file", "b.cu"),
            ("file", "c.cu"),
            ("file", "d.cpp"),
        ]
        self.assertEqual(self.left_out("-p", "build"), wanted)

    def test_headers_are_sought_beside_a_link(self):
        self.write("common/a.cu", '#include "body.h"\n')
        self.write("common/body.h", SAFE)
        self.write("body.h", RACY)
        (self.home / "a.cu").symlink_to("common/a.cu")
        self.assertEqual(verdicts(self.results("a.cu", status=1)), {"racy": "faulty"})

    def test_a_users_macro_is_split_where_nvcc_could_take_it(self):
        self.write(
            "a.cu", "constexpr int c[] = {C}; static_assert(A + B + F(c[1], 1) == 6);" + SAFE
        )
        self.quick("check", "a.cu", flags=["-DA=2,B", "-DC=1,2", "-DF(x,y)=x+y"])


SLIPS = r"""
struct Pick {
  typedef int type;
  template <int N> __device__ int member(int a) const { return a + N; }
  template <int N> __device__ static int alone(int a) { return a + N; }
  __host__ __device__ int both();
};
__device__ int Pick::both() { return 0; }
template <int> struct Sized : Pick {};
template <class T> __device__ int same(T a) { return a; }
template <class T, int N> __device__ int place(T pick) {
  auto thread = threadIdx;
  if constexpr (N > 0) asm volatile("st.global.u32 [%0], %7;" ::"l"(0l), "r"(0));
  _Pragma("unroll") return same<T::type>(pick.member<0>(T::alone<N>(thread.x))) + pick.both() +
    Sized<N>::alone<N>(0);
}
"""

BUILTINS = """
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#define UNROLL #pragma unroll
#define STRAY _Pragma("unroll")
__global__ void builtins(int4 *wide, half2 *pair, int **made) {
  __shared__ unsigned count;
  __shared__ int4 last;
  if (threadIdx.x == 0) count = __isGridConstant(wide), last = {};
  __syncthreads();
  STRAY atomicCAS(wide, wide[1], atomicExch(&last, wide[2]));
  UNROLL
  for (int i = 0; i < 2; i++) COUNT;
  *pair = {};
  made[cooperative_groups::this_cluster().block_rank()] = new int(__nv_bswap32(1));
}
void launch(int4 *wide) { builtins << <1, __nv_bswap32(64 << 24) ? 64 : 64>> >(wide, 0, 0); }
"""


class Sources(Case):
    @needs_toolkit
    def test_slips_that_only_an_error_shows_are_mended_in_system_headers_too(self):
        self.write("system/slips.h", SLIPS)
        using = (SAFE + RACY).replace("tile[threadIdx.x] =", "tile[place<Pick, 0>({})] =")
        self.write("a.cu", "#include <slips.h>\n" + using)
        done = self.smem("check", "--format=json", "a.cu", "--", "-isystem", "system", status=1)
        self.assertEqual(verdicts(json.loads(done.stdout)), {"reverse": "proved", "racy": "faulty"})

    def test_an_operand_that_is_not_there_is_never_proved(self):
        store = 'asm volatile("st.shared.u32 [%7], %0;" ::"r"(0));'
        self.write("a.cu", SAFE.replace("__syncthreads();", "__syncthreads();" + store))
        self.assertEqual(verdicts(self.results("a.cu", status=1)), {"reverse": "unproven"})

    def checked(self, text, *flags, status):
        self.write("a.cu", text)
        done = self.smem("check", "--format=json", "a.cu", "--", *flags, status=status)
        return json.loads(done.stdout)

    @needs_toolkit
    @needs_new_clang
    def test_nvccs_builtins(self):
        add = "__nv_atomic_add(&count, 1, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_BLOCK)"
        results = self.checked(BUILTINS.replace("COUNT", add), "--extended-lambda", status=0)
        self.assertEqual((verdicts(results), results["left_out"]), ({"builtins": "proved"}, []))
        results = self.checked(BUILTINS.replace("COUNT", f"{add}, wide->x = count"), status=1)
        self.assertEqual(verdicts(results), {"builtins": "faulty"})

    @needs_toolkit
    def test_the_code_for_nvcc_is_checked_or_named(self):
        choice = "#if defined(__NVCC__) && !defined(__clang__)\n{}\n#else\n{}\n#endif\n"
        results = self.checked(choice.format(RACY, SAFE), status=1)
        self.assertEqual((verdicts(results), results["left_out"]), ({"racy": "faulty"}, []))

        results = self.checked(choice.format("int x = __only_in_nvcc();", kernel()), status=0)
        (entry,) = results["left_out"]
        self.assertIn("__NVCC__", entry["name"])
        self.assertIn("__only_in_nvcc", entry["reason"])
