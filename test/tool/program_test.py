"""`smem check` joins kernels to the launches, callers and callees in other files."""

import json

from harness import STAND_IN, needs_toolkit
from programs import MIRROR, WRAPPED, ProgramCase


class Program(ProgramCase):
    def test_a_launch_in_another_file_decides(self):
        for threads, status, verdict in (32, 0, "proved"), (64, 1, "faulty"):
            launch = (
                f"__global__ void mirror(float *); int main() {{ mirror<<<1, {threads}>>>(0); }}"
            )
            self.database({"k.cu": MIRROR, "main.cu": launch})
            self.assertEqual(self.verdict(status), verdict)
            self.assertEqual(self.verdict(status, "k.cu"), verdict)

    @needs_toolkit
    def test_a_relocatable_kernel_is_checked_only_where_it_is_defined(self):
        main = "__global__ void mirror(float *); __device__ int lanes();\n"
        main += "__global__ void parent(float *io) { mirror<<<1, lanes()>>>(io); }"
        lanes = "__device__ int lanes() { return 32; }"
        self.database({"k.cu": MIRROR + lanes, "main.cu": main}, ["-fgpu-rdc"])
        done = self.smem("check", "-p", ".", "--arch=sm_90", "--format=json", "--fail-on=none")
        names = [kernel["name"] for kernel in json.loads(done.stdout)["kernels"]]
        self.assertEqual(names, ["mirror"])

    def test_a_static_relocatable_kernel_gets_its_callers(self):
        for threads, status, verdict in (32, 0, "proved"), (64, 1, "faulty"):
            call = f"void run(float *, int); int main() {{ run(0, {threads}); }}"
            self.database({"k.cu": WRAPPED, "main.cpp": call}, [*STAND_IN, "-fgpu-rdc"])
            self.assertEqual(self.verdict(status), verdict)

    def test_a_chain_of_host_files_decides(self):
        for warps, status, verdict in (1, 0, "proved"), (2, 1, "faulty"):
            self.database({
                "k.cu": WRAPPED,
                "plan.h": "struct Plan { int warps; }; void step(const Plan &);",
                "step.cpp": '#include "plan.h"\nvoid run(float *, int);\n'
                            "void step(const Plan &plan) { run(0, 32 * plan.warps); }",
                "main.cpp": f'#include "plan.h"\nint main() {{ step({{{warps}}}); }}',
            })  # fmt: skip
            self.assertEqual(self.verdict(status), verdict)

    def test_a_caller_that_cannot_be_followed_is_not_trusted(self):
        good = "void run(float *, int); int main() { run(0, 32); }"
        for other in "void run(float *, int); auto kept = run;", "void f() { run(0, 64) broken":
            self.database({"k.cu": WRAPPED, "main.cpp": good, "other.cpp": other})
            self.assertNotEqual(self.verdict(1), "proved")

    def test_no_call_in_a_host_file_is_lost(self):
        wrapper = WRAPPED.replace("void run(float *io,", "struct P { int n; }; int run(P *p,")
        wrapper = wrapper.replace("(io); }", "(0); return 64; }")
        for body in (
            "run(p, 32); if (!p) run(0, 64);",
            "run(0, [&] { int next = run(0, 32); return p ? next : 32; }());",
        ):
            call = f"struct P {{ int n; }} *p; int run(P *, int); int main() {{ {body} }}"
            self.database({"k.cu": wrapper, "main.cpp": call})
            self.assertNotEqual(self.verdict(1), "proved")

    def test_a_caller_need_not_name_the_wrapper(self):
        operator = f"static {MIRROR}void Runner::operator()(int n) {{ mirror<<<1, n>>>(0); }}"
        for header, wrapper, call in (
            ("void run(float *, int); inline void go(int n) { run(0, n); }", WRAPPED, "go({})"),
            ("extern struct Runner { void operator()(int); } r;", operator, "r({})"),
        ):  # fmt: skip
            self.database({
                "k.h": header,
                "k.cu": f'#include "k.h"\n{wrapper}\nint main() {{ {call.format(32)}; }}',
                "other.cu": f'#include "k.h"\nvoid f() {{ {call.format(64)}; }}',
            })  # fmt: skip
            self.assertEqual(self.verdict(1, "k.cu"), "faulty")

    def test_a_wrapper_writes_through_a_pointer_that_is_passed_twice(self):
        wrapper = "void run(int *a, int *b) { if (*a == 32) *b = 64, mirror<<<1, *a>>>(0); }"
        call = "void run(int *, int *); int main() { int n = 32; run(&n, &n); }"
        self.database({"k.cu": f"static {MIRROR}{wrapper}", "main.cpp": call})
        self.assertNotEqual(self.verdict(1), "proved")

    def test_a_main_that_is_not_compiled_makes_no_executable(self):
        caller = "void run(float *, int); int main() { run(0, 64); }"
        own = WRAPPED + "void small() { run(0, 32); }"
        for text in "// int main() {}", "#if 0\nint main() {}\n#endif", "class A { int main(); };":
            files = {"k.cu": own, "test.cpp": text, "app.cpp": caller}
            self.database(files, target=lambda name: "app" if name == "app.cpp" else "lib")
            self.assertEqual(self.verdict(1), "faulty")

    def test_callers_in_other_targets(self):
        for main, targets in (
            ("int main() {}", {"k.cu": "app test", "app.cpp": "app", "other.cpp": "test"}),
            ("", {"k.cu": "app", "app.cpp": "app", "other.cpp": "library"}),
        ):
            for threads, status, verdict in (16, 0, "proved"), (64, 1, "faulty"):
                files = {
                    "k.cu": WRAPPED,
                    "app.cpp": "void run(float *, int); int main() { run(0, 32); }",
                    "other.cpp": f"void run(float *, int); void f() {{ run(0, {threads}); }}{main}",
                }
                self.database(files, target=targets.get)
                self.assertEqual(self.verdict(status), verdict)

    def test_one_file_in_two_parts(self):
        main = "void run(float *, int); int main() { run(0, PART); }"
        parts = f"#if PART == 1\n{WRAPPED}#else\n{main}\n#endif\n"
        for threads, status, verdict in (32, 0, "proved"), (64, 1, "faulty"):
            self.database(
                {"k.cu": parts, "small.cpp": "void run(float *, int); void f() { run(0, 16); }"},
                [*STAND_IN, "-DPART=1"],
            )
            commands = json.loads(self.read("compile_commands.json"))
            second = json.loads(json.dumps(commands[0]).replace("PART=1", f"PART={threads}"))
            self.write("compile_commands.json", json.dumps([*commands, second]))
            self.assertEqual(self.verdict(status), verdict)

    def test_callers_whose_text_lacks_the_name(self):
        header = "void run_float(float *, int);\n"
        files = {
            "k.h": header,
            "k.cu": '#include "k.h"\n'
            + WRAPPED.replace("run", "run_float")
            + "int main() { run_float(0, 32); }",
            "body.inc": "void f() { run_float(0, 64); }",
        }
        for other, flags in (
            ("#define RUN(T) run_ ## T\nvoid f() { RUN(float)(0, 64); }", []),
            ("#define FLOAT(F) F##_float\nvoid f() { FLOAT(run)(0, 64); }", []),
            ('#define BODY "body.inc"\n#include BODY', []),
            ("void f() { BACKEND(0, 64); }", ["-DBACKEND=run_float"]),
        ):
            with self.subTest(other):
                self.database(
                    {**files, "other.cu": f'#include "k.h"\n{other}\n'}, [*STAND_IN, *flags]
                )
                self.assertEqual(self.verdict(1, "k.cu"), "faulty")

    def test_a_caller_under_openmp(self):
        main = "#include <omp.h>\nvoid run(float *, int);\nint main() { run(0, 32);\n"
        self.database(
            {"k.cu": WRAPPED, "main.cpp": main + "#ifdef _OPENMP\nrun(0, 64);\n#endif\n}"}
        )
        self.assertEqual(self.verdict(0), "proved")
        self.write(
            "compile_commands.json",
            self.read("compile_commands.json").replace('"g++"', '"g++", "-fopenmp"'),
        )
        self.assertEqual(self.verdict(1), "faulty")

    def test_a_caller_in_fortran_passes_any_value(self):
        own = WRAPPED.replace("void run", 'extern "C" void run_')
        main = 'extern "C" void run_(float *, int); int main() { run_(0, 32); }'
        for call, status in ("OTHER", 0), ("RUN", 1):
            self.database({"k.cu": own, "main.cpp": main, "f.f90": f"CALL {call}(IO, 64)\n"})
            self.assertEqual(self.verdict(status) == "proved", status == 0)

    def test_another_executable_is_no_caller(self):
        call = "void run(float *, int); int main() {{ run(0, {}); }}"
        files = {"k.cu": WRAPPED, "main.cpp": call.format(32), "second.cpp": call.format(64)}
        self.database(files, target=lambda name: "second" if name == "second.cpp" else "app")
        self.assertEqual(self.verdict(0), "proved")

    def test_a_host_file_is_parsed_only_where_a_verdict_needs_it(self):
        files = {"main.cpp": "void run(float *, int); int main() { run(0, 32); }", "idle.cpp": ""}
        self.database({"k.cu": WRAPPED, **files})
        self.assertEqual(self.parses(0), ["k.cu", "main.cpp", "k.cu"])
        self.database({"k.cu": WRAPPED.replace("<<<1, threads", "<<<1, 32"), **files})
        self.assertEqual(self.parses(0), ["k.cu"])

    def test_a_caller_in_cuda_is_read_once_with_the_hosts_macros(self):
        for macro in "__CUDA_ARCH__", "__CUDA_ARCH_FEAT_SM90_ALL":
            for host, device, status in (32, 64, 0), (64, 32, 1):
                call = f"#ifdef {macro}\nrun(0, {device});\n#else\nrun(0, {host});\n#endif\n"
                main = f"void run(float *, int); int main() {{\n{call}}}"
                flags = [*STAND_IN, "--cuda-gpu-arch=sm_90a"]
                self.database({"k.cu": WRAPPED, "main.cu": main}, flags)
                self.assertEqual(self.parses(status, "k.cu"), ["k.cu", "main.cu", "k.cu"])

    def test_a_caller_whose_host_text_is_rejected_is_read_as_the_device_sees_it(self):
        rejected = "#ifndef __CUDA_ARCH__\nint other = broken;\n#endif\n"
        for threads, status, verdict in (32, 0, "proved"), (64, 1, "faulty"):
            main = f"{rejected}void run(float *, int); int main() {{ run(0, {threads}); }}"
            self.database({"k.cu": WRAPPED, "main.cu": main})
            self.assertEqual(self.verdict(status, "k.cu"), verdict)

    def check_forty_with_callers(self, wrapper, safe, faulty):
        for other, status, verdict in (
            (f"void run(int); int main() {{ run({safe}); }}", 0, "proved"),
            (f"void run(int); int main() {{ run({faulty}); }}", 1, "faulty"),
            ("int unrelated;", 1, "faulty"),
        ):
            self.database({"k.cu": wrapper, "other.cpp": other})
            for _ in "empty cache", "full cache":
                verdicts = [each["verdict"] for each in self.kernels(status, "k.cu").values()]
                self.assertEqual(verdicts, [verdict] * 40)

    def test_many_faulty_instantiations_wait_for_their_callers(self):
        kernel = """template <int n> static __global__ void shift(float *io, int by) {
          __shared__ float s[128];
          s[threadIdx.x] = io[n];
          io[threadIdx.x] = s[threadIdx.x + (by & 32)];
        }
        """
        launches = "".join(f"shift<{n}><<<1, 64>>>(0, by);" for n in range(40))
        self.check_forty_with_callers(f"{kernel}void run(int by) {{ {launches} }}", 0, 32)
        self.assertEqual(self.parses(1), ["k.cu", "k.cu"])

    def test_many_blocks_are_not_guessed_before_the_other_files_are_read(self):
        # No two are siblings, so none waits for being like a faulty one.
        kernels = "".join(f"static {MIRROR}".replace("mirror", f"mirror{n}") for n in range(40))
        launches = "".join(f"mirror{n}<<<1, threads>>>(0);" for n in range(40))
        self.check_forty_with_callers(f"{kernels}void run(int threads) {{ {launches} }}", 32, 64)
        self.assertEqual(self.parses(1), ["k.cu", "k.cu"])

    def test_kernels_that_no_values_reach_do_not_wait(self):
        kernel = MIRROR.replace("__global__", "template <int n> static __global__")
        kernel = kernel.replace("__syncwarp", "__syncthreads")
        launches = "".join(f"mirror<{n}><<<1, dim3(64, rows())>>>(0);" for n in range(40))
        start = f"static void start(bool wide) {{ if (wide) {{ {launches} }} }}"
        wrapper = f"{kernel}int rows(); {start} void run(int n) {{ start(false); }}"
        self.database({"k.cu": wrapper, "other.cpp": "void run(int); void f() { run(1); }"})
        self.assertEqual(self.parses(0), ["k.cu"])

    def test_a_library_is_proved_for_the_launches_seen(self):
        own = MIRROR + "void run() { mirror<<<1, 32>>>(0); }\n"
        for text, is_limited in (
            (own, True),
            (f"static {own}", False),
            (own + "int main() {}", False),
        ):
            self.database({"k.cu": text})
            self.assertEqual(self.kernels(0)["mirror"]["for_launches_seen"], is_limited)

    def test_a_caller_that_passes_one_buffer_twice(self):
        kernel = """static __global__ void mirror(const int *in, int *out) {
          __shared__ int s[64];
          out[threadIdx.x] = 1;
          s[(threadIdx.x + in[0]) & 63] = threadIdx.x;
        }
        void run(const int *in, int *out) { mirror<<<1, 64>>>(in, out); }"""
        for second, status in ("b", 0), ("a", 1):
            call = f"void run(const int *, int *); void f(int *a, int *b) {{ run(a, {second}); }}"
            self.database({"k.cu": kernel, "f.cpp": call})
            self.assertEqual(self.verdict(status) == "proved", status == 0)

    def test_relocatable_callees_are_proved_with_their_kernel(self):
        caller = """__device__ float flip(float);
        __global__ void mirror(float *io) { io[threadIdx.x] = flip(io[threadIdx.x]); }
        void run(float *io) { mirror<<<1, 64>>>(io); }"""
        callee = """__device__ void meet();
        __device__ float flip(float x) {
          __shared__ float s[64];
          s[threadIdx.x] = x;
          meet();
          return s[63 - threadIdx.x];
        }"""
        for barrier, status, verdict in ("__syncthreads();", 0, "proved"), ("", 1, "faulty"):
            files = {
                "k.cu": caller,
                "flip.cu": callee,
                "meet.cu": f"__device__ void meet() {{{barrier}}}",
            }
            self.database(files, [*STAND_IN, "-fgpu-rdc"])
            self.assertEqual(self.verdict(status), verdict)
            self.assertEqual(self.verdict(status, "k.cu"), verdict)
