"""smem check -p: compile databases and nvcc's command lines."""

import json
import shlex

from harness import RACY, SAFE, Case, kernel, verdicts


class Translation(Case):
    def accepts(self, command, assertions):
        """The file compiles only if the command's flags arrive."""
        self.write("a.cu", assertions + "\n" + SAFE)
        self.database(("a.cu", command))
        return self.results("-p", "build")

    def architectures(self, flags):
        return self.accepts(f"nvcc {flags} -c a.cu", "")["files"][0]["architectures"]

    def test_each_architecture_is_checked_once(self):
        flags = (
            "-gencode arch=compute_75,code=sm_75 -gencode=arch=compute_75,code=compute_75 "
            "'--generate-code=arch=compute_80,code=[compute_80,sm_80]' "
            "--generate-code code=sm_90a,arch=compute_90a --gpu-architecture sm_86"
        )
        self.assertEqual(self.architectures(flags), ["sm_75", "sm_80", "sm_90a", "sm_86"])

    def test_without_an_architecture_it_is_nvccs_own(self):
        self.assertEqual(self.architectures(""), ["sm_75"])
        self.assertEqual(self.architectures("-arch=native"), ["sm_75", "sm_90"])

    def test_macros_in_every_spelling(self):
        self.accepts(
            r"""ccache /no/such/nvcc -DA=1,B=2 -D C=3 --define-macro=D=4 '-DE=5\,6' -DF -UF
                '-DG="x,y z"' -Xcompiler -DH=8,-fPIC -Xcompiler '-D I=9 -Wall' -Xptxas -DJ
                -Xcompiler=-funsigned-char --std c++20 -O3 -lineinfo -t 4 -Werror all-warnings
                --default-stream per-thread -fno-such-host-flag -MD -MF a.d -c a.cu -o a.o""",
            """constexpr int e[] = {E};
            static_assert(A + B + C + D + e[1] + H + I == 33 && sizeof G == 6 && char(-1) < 0);
            static_assert(__cplusplus == 202002 && CUDA_API_PER_THREAD_DEFAULT_STREAM);
            #if defined(F) || defined(J)
            #error
            #endif""",
        )
        self.assertEqual(sorted(path.name for path in self.home.iterdir()), ["a.cu", "build"])

    def test_options_files_and_include_paths(self):
        for name in "one dir/1.h", "two/2.h", "three/3.h":
            self.write(name, "")
        self.write("first.h", "#define FIRST 1\n")
        self.write("outer.rsp", '-I"one dir",two\r\n--options-file inner.rsp')
        self.write("inner.rsp", "-isystem=three -include first.h")
        includes = "#include <1.h>\n#include <2.h>\n#include <3.h>\nstatic_assert(FIRST);"
        self.accepts(["nvcc", "--options-file", "outer.rsp", "-c", "a.cu"], includes)

    def test_relocatable_device_code(self):
        self.accepts("nvcc -rdc=true -c a.cu", "static_assert(__CUDACC_RDC__ && __CLANG_RDC__);")
        self.accepts("nvcc -rdc false -c a.cu", "#ifdef __CLANG_RDC__\n#error\n#endif")

    def test_clangs_own_commands(self):
        self.write("flags", "-DA=1,2 -fno-rtti")
        results = self.accepts(
            "clang++-22 @flags --cuda-gpu-arch=sm_86 -fplugin=/old/libsmem.so -Werror "
            "-fplugin-arg-smem-report=other.json -x cuda -c a.cu -o a.o",
            "constexpr int a[] = {A};\nstatic_assert(a[1] == 2 && !__has_feature(cxx_rtti));",
        )
        self.assertEqual(results["files"][0]["architectures"], ["sm_86"])

    def test_no_shell_runs(self):
        self.accepts("nvcc -DA=$(touch${IFS}hacked) -c a.cu; touch hacked", "")
        self.assertFalse((self.home / "hacked").exists())

    def test_verbose_commands_can_be_run_again(self):
        self.write("it's.cu", RACY)
        command = shlex.split(self.quick("check", "-v", "it's.cu", status=1).stderr, comments=True)
        self.assertIn("[smem-race]", self.run_program(*command).stderr)


class Selection(Case):
    def setUp(self):
        super().setUp()
        for name in "a.cu", "lib/b.cpp", "host.cpp":
            self.write(name, kernel(name.split("/")[-1].split(".")[0]))
        self.database(
            ("a.cu", "nvcc -c a.cu -o CMakeFiles/app.dir/a.o"),
            ("lib/b.cpp", "nvcc -x cu -c lib/b.cpp -o lib/CMakeFiles/lib.dir/b.o"),
            ("host.cpp", "g++ -c host.cpp"),
        )

    def kernels(self, *arguments):
        return list(verdicts(self.results(*arguments)))

    def test_only_cuda_commands_count(self):
        self.assertEqual(self.kernels("-p", "build/compile_commands.json"), ["a", "b"])

    def test_files_folders_and_targets_pick(self):
        self.assertEqual(self.kernels("-p", "build", "a.cu"), ["a"])
        self.assertEqual(self.kernels("-p", "build", "lib"), ["b"])
        self.assertEqual(self.kernels("-p", "build", "--target", "lib"), ["b"])
        self.refused("no CUDA command for 'host.cpp'", "check", "-p", "build", "host.cpp")
        self.refused("for the target 'ap'", "check", "-p", "build", "--target", "ap")

    def test_each_configuration_of_a_file_is_checked(self):
        self.write("a.cu", SAFE.replace("__syncthreads();", "if (SYNC) __syncthreads();"))
        self.database(("a.cu", "nvcc -DSYNC=1 -c a.cu"), ("a.cu", "nvcc -DSYNC=0 -c a.cu"))
        self.assertEqual(verdicts(self.results("-p", "build", status=1)), {"reverse": "faulty"})

    def test_a_broken_command_fails_only_its_file(self):
        self.write("a.cu", SAFE)  # no header of the broken file has the name of this kernel
        self.write("loop.rsp", "--options-file loop.rsp")
        for flags, message in [
            ("--options-file gone.rsp", "cannot read the options file 'gone.rsp'"),
            ("--options-file loop.rsp", "too deeply"),
            ("-arch=pentium", "'pentium' is not a GPU architecture"),
        ]:
            self.database(("a.cu", "nvcc -c a.cu"), ("lib/b.cpp", f"nvcc {flags} -x cu lib/b.cpp"))
            out = self.quick("check", "-p", "build", status=2).stdout
            self.assertIn(message, out)
            self.assertIn("1 proved", out)


class BadDatabase(Case):
    def test_missing(self):
        self.refused("No such file", "check", "-p", "nowhere")
        self.refused("CMAKE_EXPORT_COMPILE_COMMANDS", "check", "-p", ".")

    def test_malformed(self):
        for content, message in [
            ("", "is empty"),
            (" \r\n", "is empty"),
            ("[]", "no kernel was checked"),
            ('[{"file": "a.cu",', "is not valid JSON: line 1"),
            ("[" * 100000, "is not valid JSON"),
            ("[]".encode("utf-16"), "is not UTF-8 text"),
            ("{}", "is not a list of commands"),
            ("[7]", "entry 1 of the compile database './compile_commands.json' has no \"file\""),
            ('[{"file": "a.cu"}]', 'no "command"'),
            ('[{"file": "a.cu", "arguments": [1]}]', "not a string"),
            ('[{"file": "a.cu", "command": "nvcc \'a"}]', "open quote"),
        ]:
            with self.subTest(message):
                self.write("compile_commands.json", content)
                self.refused(message, "check", "-p", ".")

    def test_huge(self):
        with self.write("compile_commands.json", "[").open("r+") as file:
            file.truncate(8 << 30)
        self.refused("larger than the limit of 256 MiB", "check", "-p", ".")

    def test_long_and_with_a_byte_order_mark(self):
        self.write("a.cu", SAFE)
        entries = [{"file": f"{i}.cpp", "command": f"g++ -Iinc -c {i}.cpp"} for i in range(20000)]
        entries.append({"directory": ".", "file": "a.cu", "command": "nvcc -c a.cu"})
        self.write("compile_commands.json", json.dumps(entries).encode("utf-8-sig"))
        self.assertEqual(verdicts(self.results("-p", ".")), {"reverse": "proved"})

    def test_a_directory_that_is_gone(self):
        self.write("a.cu", SAFE)
        entry = {"directory": "gone", "file": str(self.home / "a.cu"), "command": "nvcc a.cu"}
        self.write("compile_commands.json", json.dumps([entry]))
        self.assertIn("cannot run", self.quick("check", "-p", ".", status=2).stdout)
