"""`smem check` trusts a table of the GPU only if no file of the program changes it."""

from harness import needs_toolkit
from programs import MIRROR, WRAPPED, ProgramCase

ASK = "cudaDeviceProp p; cudaGetDeviceProperties(&p, 0);"
OPEN = "struct Gpu { int lanes; void tune(); }; Gpu &gpu();"
FILL = f"void start() {{ {ASK} gpu().lanes = p.warpSize; }}"
CLOSED = "struct Gpu { int lanes; }; const Gpu &gpu();"
KEEP = f"static Gpu kept; void start() {{ {ASK} kept.lanes = p.warpSize; }}\n"
LEND = "const Gpu &gpu() { return kept; }\n"


class Tables(ProgramCase):
    def program(self, header, filler, block="gpu().lanes", flags=(), **more):
        texts = {"k.cu": WRAPPED.replace("1, threads", f"1, {block}"), "gpu.cu": filler}
        texts["app.cpp"] = "int main() {}"
        texts.update({name.replace("_", "."): text for name, text in more.items()})
        files = {name: f'#include "gpu.h"\n{text}\n' for name, text in texts.items()}
        self.database({"gpu.h": header + "\n", **files}, list(flags))

    def assert_trusted(self):
        self.assertEqual(self.verdict(0), "proved")
        self.assertEqual(self.verdict(0, "k.cu"), "proved")

    def assert_doubted(self):
        self.assertNotEqual(self.verdict(1), "proved")
        self.assertNotEqual(self.verdict(1, "k.cu"), "proved")

    @needs_toolkit
    def test_any_way_to_change_a_field(self):
        header = (
            OPEN + "void set(int &);\n#define WIDEN gpu().lanes = 64\n"
            "template <class T> void widen(T to) { gpu().lanes = to; }"
        )
        reads = """#include <cassert>\n#include <cstdlib>\n#include <cstring>
            int f(int other) {
              assert(gpu().lanes > 0); (void)gpu().lanes;
              Gpu *copy = (Gpu *)malloc(sizeof gpu().lanes);
              memset((void *)copy, 0, 4); memcpy(copy, &gpu(), 4); free(copy);
              return other ? other : gpu().lanes;
            }"""
        self.program(header, FILL, tune_cpp=reads)
        self.assert_trusted()
        for change in (
            "void f() { gpu().lanes++; }",
            "void f() { gpu().lanes <<= 1; }",
            "void f() { set(gpu().lanes); }",
            "void f() { int *to = &gpu().lanes; *to = 64; }",
            "void f() { WIDEN; }",
            "void f() { widen(64); }",
            "void f() { gpu() = {64}; }",
            "void f() { auto &[first] = gpu(); first = 64; }",
            "void Gpu::tune() { lanes = 64; }",
            "#include <cstdio>\nbool f() { return fread(&gpu(), 4, 1, stdin); }",
            "void f() { reinterpret_cast<int &>(gpu()) = 64; }",
            "void f(char *bytes) { gpu() = *reinterpret_cast<Gpu *>(bytes); }",
            "#include <cstring>\nvoid f(char *bytes) { memcpy(&gpu(), bytes, 4); }",
            "void f(int other) { (other ? other : gpu().lanes) = 64; }",
            "void f() { gpu() = __builtin_bit_cast(Gpu, 64); }",
            "int n = gpu().lanes = 64; // unlike in int main()",
            "int n = gpu().lanes = 64;\n#ifdef SELF_TEST\nint main() {}\n#endif",
            "#include <no/such/header.h>",
        ):
            with self.subTest(change):
                self.program(header, FILL, tune_cpp=change)
                self.assertNotEqual(self.verdict(1, "k.cu"), "proved")

    @needs_toolkit
    def test_clearing_is_no_change(self):
        for byte, check in (0, self.assert_trusted), (1, self.assert_doubted):
            self.program(OPEN, f"{FILL} void clear() {{ memset(&gpu(), {byte}, 1); }}")
            check()

    @needs_toolkit
    def test_a_variable(self):
        filler = f"int lanes; void start() {{ {ASK} lanes = p.warpSize; }}"
        header = "#define OPTIONS(X) X(lanes)\n#define DECLARE(n) extern int n;\nOPTIONS(DECLARE)"
        self.program(header, filler, "lanes", use_cpp="int n = lanes;")
        self.assert_trusted()
        for change in "int n = ++lanes;", "#define SET(n) n = 64;\nvoid f() { OPTIONS(SET) }":
            self.program(header, filler, "lanes", tune_cpp=change)
            self.assert_doubted()

    @needs_toolkit
    def test_no_file_is_read_for_a_table_that_it_cannot_reach(self):
        self.program(CLOSED, KEEP + LEND, use_cpp="int f() { return gpu().lanes; }")
        self.assertEqual(self.parses(0, "--arch=sm_90", "k.cu"), ["gpu.cu", "k.cu"])
        self.assert_trusted()

    @needs_toolkit
    def test_any_way_to_reach_a_struct(self):
        for way, more, change in (
            ("void set(Gpu);", "void set(Gpu to) { kept = to; }", "set({64});"),
            ("extern Gpu *gpus[1];", "Gpu *gpus[1]; void f() { gpus[0] = &kept; }",
             "*gpus[0] = {64};"),
            ("struct Box { Gpu *in; }; Box box();", "Box box() { return {&kept}; }",
             "*box().in = {64};"),
            ("void each(void (*)(Gpu &));", "void each(void (*f)(Gpu &)) { f(kept); }",
             "each([](Gpu &it) { it = {64}; });"),
            ("void set(const void *);", "void set(const void *to) { kept = *(const Gpu *)to; }",
             "Gpu wide{64}; set(&wide);"),
            ("extern Gpu *current;", "Gpu *current = &kept;", "*current = {64};"),
            ("", "", "((Gpu &)gpu()) = {64};"),
            ("typedef Gpu Card;", "", "((Card &)gpu()).lanes = 64;"),
            ("", "", "const_cast<int &>(gpu().lanes) = 64;"),
            ("Gpu saved();", "void f() { kept = saved(); }", "} Gpu saved() { return {64};"),
        ):  # fmt: skip
            with self.subTest(way):
                self.program(CLOSED + way, KEEP + LEND + more, tune_cpp=f"void g() {{ {change} }}")
                self.assertNotEqual(self.verdict(1, "k.cu"), "proved")
        header = CLOSED.replace("int", "mutable int")
        self.program(header, KEEP + LEND, tune_cpp="int n = gpu().lanes = 64;")
        self.assert_doubted()

    @needs_toolkit
    def test_a_copy_is_lost_with_its_original(self):
        header, filler = OPEN + "int lanes();", FILL + "int lanes() { return gpu().lanes; }"
        self.program(header, filler, "lanes()")
        self.assert_trusted()
        self.program(header, filler, "lanes()", tune_cpp="int n = gpu().lanes = 64;")
        self.assert_doubted()

    @needs_toolkit
    def test_a_caller_passes_a_table(self):
        header = OPEN + "void run(float *, int);"
        caller = FILL + "int main() { run(0, gpu().lanes); }"
        self.program(header, caller, "threads")
        self.assert_trusted()
        self.program(header, caller, "threads", tune_cpp="int n = gpu().lanes = 64;")
        self.assert_doubted()

    @needs_toolkit
    def test_a_caller_has_another_value_for_an_empty_table(self):
        header = OPEN + "void run(float *, int);"
        caller = "void f() { run(0, gpu().lanes); }"
        self.program(header, FILL, "threads", use_cpp=caller)
        self.assertEqual(self.verdict(0), "proved")
        caller = "void f() { run(0, gpu().lanes ? gpu().lanes : 64); }"
        self.program(header, FILL, "threads", use_cpp=caller)
        self.assert_doubted()

    @needs_toolkit
    def test_properties_that_another_file_changes(self):
        header = "#include <cuda_runtime.h>\nextern cudaDeviceProp gpu;"
        filler = "cudaDeviceProp gpu; void start() { cudaGetDeviceProperties(&gpu, 0); }"
        self.program(header, filler, "gpu.warpSize", use_cu="int n = gpu.warpSize;")
        self.assert_trusted()
        for change in "gpu.warpSize *= 2", "fread(&gpu, sizeof gpu, 1, stdin)":
            tune = f"#include <cstdio>\nint n = {change};"
            self.program(header, filler, "gpu.warpSize", tune_cu=tune)
            self.assert_doubted()

    @needs_toolkit
    def test_a_change_that_only_the_host_pass_reads(self):
        for use, check in ("", self.assert_trusted), ("= 64", self.assert_doubted):
            hidden = f"\n#ifndef __CUDA_ARCH__\nint n = gpu().lanes {use};\n#endif"
            self.program(OPEN, FILL, tune_cu=hidden)
            check()
            self.program(OPEN, FILL + hidden)
            check()
        getter = f"int lanes() {{ {ASK}\n#ifndef __CUDA_ARCH__\nreturn 64;\n#endif\n"
        self.program("int lanes();", getter + "return p.warpSize; }", "lanes()")
        self.assert_doubted()

    @needs_toolkit
    def test_a_header_that_the_command_includes(self):
        self.program("#pragma once\n" + OPEN, FILL, flags=["-include", "gpu.h"], tune_cu="")
        self.assert_trusted()
        self.write("tune.cu", "void f() { gpu() = {64}; }")
        self.assert_doubted()

    @needs_toolkit
    def test_a_header_that_is_a_copy_or_a_system_header(self):
        for header in "lib/gpu.h", "copy/gpu.h":
            for option in "-I", "-isystem":
                for value, check in ("gpu()", self.assert_trusted), ("{64}", self.assert_doubted):
                    if (header, option, value) == ("copy/gpu.h", "-isystem", "{64}"):
                        value = "gpu(); gpu().lanes = 64"
                    files = {
                        "lib/gpu.h": OPEN,
                        "copy/gpu.h": OPEN,
                        "k.cu": '#include "lib/gpu.h"\n'
                        + WRAPPED.replace("1, threads", "1, gpu().lanes"),
                        "lib/gpu.cu": f'#include "gpu.h"\n{FILL}',
                        "tune.cu": f"#include <gpu.h>\nvoid f() {{ gpu() = {value}; }}",
                    }
                    self.database(files, [option, header.split("/")[0]])
                    check()

    @needs_toolkit
    def test_a_library_makes_the_struct(self):
        for value, check in ("", self.assert_trusted), ("64", self.assert_doubted):
            made = f"#include <memory>\nvoid f() {{ gpu() = *std::make_unique<Gpu>({value}); }}"
            self.program(OPEN, FILL, flags=["-std=c++20"], tune_cu=made)
            check()

    @needs_toolkit
    def test_a_library_names_the_field(self):
        self.write("third/widen.h", "template <class T> int widen(T &to) { return to.lanes = 64; }")
        tune = "#include <widen.h>\nint n = widen(gpu());"
        self.program(OPEN, FILL, flags=["-isystem", "third"], tune_cu=tune)
        self.assert_doubted()

    @needs_toolkit
    def test_a_second_definition_of_a_getter(self):
        weak = f"__attribute__((weak)) int lanes() {{ {ASK} return p.warpSize; }}"
        self.program("int lanes();", weak, "lanes()", use_cpp="int f() { return lanes(); }")
        self.assertEqual(self.parses(0, "--arch=sm_90", "k.cu"), ["gpu.cu", "k.cu"])
        self.program("int lanes();", weak, "lanes()", fake_cpp="int lanes() { return 64; }")
        self.assert_doubted()
        header = "int lanes();\n#define FAKE(name) int name() { return 64; }"
        self.program(header, weak, "lanes()", fake_cpp="FAKE(lanes)")
        self.assert_doubted()
        fake = "const Gpu &gpu() { static const Gpu fake{64}; return fake; }"
        self.program(CLOSED, KEEP + LEND, fake_cpp=fake)
        self.assert_doubted()

    @needs_toolkit
    def test_an_overload_is_another_getter(self):
        header = "int lanes(); int lanes(int);"
        for block, check in ("lanes()", self.assert_trusted), ("lanes(2)", self.assert_doubted):
            self.program(header, f"int lanes() {{ {ASK} return p.warpSize; }}", block)
            check()

    @needs_toolkit
    def test_an_executable_fills_a_table_of_its_library(self):
        files = {
            "gpu.h": OPEN,
            "k.cu": '#include "gpu.h"\n' + WRAPPED.replace("1, threads", "1, gpu().lanes"),
            "app.cu": f'#include "gpu.h"\n{FILL} int main() {{}}',
        }
        self.database(files, [], lambda name: name)
        self.assert_trusted()

    @needs_toolkit
    def test_another_executable_spoils_no_table(self):
        launch = f"static {MIRROR}{FILL} int main() {{ mirror<<<1, gpu().lanes>>>(0); }}"
        files = {
            "gpu.h": OPEN,
            "k.cu": f'#include "gpu.h"\n{launch}',
            "reads.cu": '#include "gpu.h"\nint main() { return gpu().lanes; }',
            "writes.cu": '#include "gpu.h"\nint main() { gpu().lanes = 64; }',
        }
        self.database(files, [], lambda name: name)
        self.assert_trusted()

    @needs_toolkit
    def test_a_table_that_another_file_fills(self):
        files = {
            "gpu.h": "struct Gpu { int lanes; }; Gpu &gpu();",
            "k.cu": '#include "gpu.h"\n' + WRAPPED.replace("1, threads", "1, gpu().lanes"),
            "gpu.cu": '#include "gpu.h"\nvoid start() { cudaDeviceProp p;\n'
                      "cudaGetDeviceProperties(&p, 0); gpu().lanes = p.warpSize; }",
        }  # fmt: skip
        self.database(files, [])
        self.assertIn("'lanes'", self.kernels(0)["mirror"]["relied_on"])
        self.database(
            {**files, "tune.cpp": '#include "gpu.h"\nvoid tune() { gpu().lanes = 64; }'}, []
        )
        self.assertNotEqual(self.verdict(1), "proved")

    @needs_toolkit
    def test_a_table_is_read_before_the_file_that_was_picked(self):
        header = "struct Gpu { int lanes[4], other; }; Gpu &gpu(); int lanes();"
        for block, filler in (
            ("gpu().lanes[0]", f"void start(int i) {{ {ASK} gpu().lanes[i] = p.warpSize; }}"),
            ("gpu().lanes[0]", "void start(int i) {\r\n"
                               "cudaDeviceGetAttribute(&gpu().lanes[i],cudaDevAttrWarpSize,i); }"),
            ("lanes()", f"int lanes() {{ {ASK} if (p.major < 3) {{ }} return p.warpSize; }}"),
        ):  # fmt: skip
            files = {
                "gpu.h": header,
                "k.cu": '#include "gpu.h"\n' + WRAPPED.replace("1, threads", f"1, {block}"),
                "gpu.cu": f'#include "gpu.h"\n{filler}',
                "unused.cu": f'#include "gpu.h"\nvoid f() {{ {ASK} gpu().other = p.major; }}',
            }
            self.database(files, [])
            self.assertEqual(self.parses(0, "--arch=sm_90", "k.cu")[:2], ["gpu.cu", "k.cu"])
            self.assertEqual(self.verdict(0, "k.cu"), "proved")
            if block != "lanes()":
                tune = '#include "gpu.h"\nvoid tune() { gpu().lanes[0] = 64; }'
                self.database({**files, "tune.cpp": tune}, [])
                self.assertNotEqual(self.verdict(1, "k.cu"), "proved")

    @needs_toolkit
    def test_another_executable_fills_no_table(self):
        launch = "int main() { mirror<<<1, gpu().lanes>>>(0); }"
        files = {
            "gpu.h": "struct Gpu { int lanes; }; Gpu &gpu();",
            "k.cu": f'#include "gpu.h"\nstatic {MIRROR}{launch}',
            "other.cu": f'#include "gpu.h"\nint main() {{ {ASK} gpu().lanes = p.warpSize; }}',
        }
        self.database(files, [], lambda name: name)
        self.assertNotEqual(self.verdict(1), "proved")
