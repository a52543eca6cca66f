"""Bad command lines, missing tools, dying compilers and interrupts."""

import os
import signal
import subprocess
from pathlib import Path

from harness import CLANG, SAFE, SMEM, STAND_IN, Case


class CommandLine(Case):
    def test_help_and_version(self):
        self.assertRegex(self.smem("--version").stdout, r"^smem \d+\.\d+\.\d+, for Clang \d+\n$")
        for command in "check", "annotate", "report", "map", "layout":
            self.assertIn(command, self.smem("--help").stdout)
            self.assertIn(f"Usage: smem {command}", self.smem(command, "--help").stdout)

    def test_mistakes(self):
        self.write("b.json", "{}")
        self.write("a.cu", SAFE)
        for arguments, message in [
            ("", "Usage:"),
            ("prove", "unknown command 'prove'"),
            ("check", "name some files"),
            ("check .", "use -p"),
            ("check a.cu -Iinclude", "unknown option '-Iinclude'"),
            ("check a.cu --write", "--write"),
            ("check a.cu --format", "needs a value"),
            ("check a.cu --format xml", "text, json or sarif"),
            ("check a.cu -j 0", "must be a number"),
            ("check a.cu --arch volta", "such as sm_90"),
            ("check a.cu -o no/such/file", "cannot write"),
            ("check a.cu -o a.cu", "would overwrite"),
            ("check --write-baseline b.cpp a.cu", "would overwrite the input 'b.cpp'"),
            ("check a.cu -o build/compile_commands.json", "would overwrite"),
            ("check a.cu --baseline b.json -o ./b.json", "would overwrite the baseline"),
            ("report r.json -o r.json", "would overwrite"),
            ("check a.cu -- -I", "has no value"),
        ]:
            with self.subTest(arguments):
                self.assertIn(message, self.smem(*arguments.split(), status=2).stderr)

    def test_output_that_cannot_be_written_is_no_pass(self):
        self.write("a.cu", SAFE)
        self.refused("No space left", "check", "a.cu", "--format=json", "-o", "/dev/full")


class Inputs(Case):
    def setUp(self):
        super().setUp()
        self.write("a.cu", '#include "own"\n#include <library>\n' + SAFE)
        self.write("broken.cu", '#include "own"\nnonsense')
        self.write("options", "-DN=1")
        for name in "own", "forced", "system/library":
            self.write(name, "// a header\n")
        self.flags = ["-isystem", "system", "-include", "forced"]
        self.database(("a.cu", "nvcc --options-file options -c a.cu"))
        (self.home / "build/compile_commands.json").rename(self.home / "commands")
        (self.home / "link").symlink_to("own")
        self.quick("check", "a.cu", "--write-baseline", "accepted", flags=self.flags)
        self.quick("check", "a.cu", "--format=json", "-o", "results", flags=self.flags)

    def contents(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}

    def test_no_output_replaces_one(self):
        before = self.contents()
        for arguments in [
            *(f"check a.cu -o {name}" for name in ("own", "forced", "system/library", "link")),
            "check broken.cu -o own",
            "check a.cu --write-baseline own",
            "report a.cu -o own",
            "check -p commands -o commands",
            "check -p commands -o options",
            "check a.cu -o accepted",
            "report a.cu -o accepted",
            "check a.cu --baseline results -o results",
            "check a.cu -o new --write-baseline ./new",
        ]:
            with self.subTest(arguments):
                done = self.quick(*arguments.split(), flags=self.flags, status=2)
                self.assertIn("would overwrite", done.stderr)
                self.assertEqual(self.contents(), before)

    def test_an_earlier_output_is_replaced(self):
        arguments = "a.cu -o results --baseline accepted --write-baseline accepted"
        self.quick("check", *arguments.split(), flags=self.flags)
        self.assertIn("1 proved", self.read("results"))


class NoRoom(Case):
    def limited(self, blocks, *arguments):
        shell = ["sh", "-c", f'ulimit -f {blocks}; exec "$@"', "sh"]
        done = self.run_program(*shell, SMEM, *arguments, "--", *STAND_IN, status=2)
        self.assertEqual(list(self.scratch.iterdir()), [])
        self.assertEqual(sorted(path.name for path in self.home.iterdir()), ["a.cu", "out"])
        self.assertEqual(self.read("out"), "earlier")
        return done

    def test_a_file_size_limit_is_the_cause(self):
        self.write("a.cu", SAFE)
        self.write("out", "earlier")
        for blocks in 0, 1:
            done = self.limited(blocks, "check", "a.cu", "-o", "out")
            self.assertRegex(done.stderr, "temporary file in .*: File too large")
            self.assertNotIn("does not compile", done.stdout)
        done = self.limited(24, "report", "a.cu", "-o", "out")
        self.assertIn("cannot write 'out': File too large", done.stderr)

    def test_a_full_temporary_folder_is_the_cause(self):
        self.write("a.cu", SAFE)
        mount = 'mount -t tmpfs -o size=16k none "$TMPDIR" || exit 77'
        script = f'{mount}; cat /dev/zero > "$TMPDIR/fill" 2>&-; exec "$@"'
        if self.run_program("unshare", "-rm", "sh", "-c", mount, status=None).returncode:
            self.skipTest("cannot mount a small folder")
        command = ["unshare", "-rm", "sh", "-c", script, "sh", SMEM, "check", "a.cu", "--"]
        done = self.run_program(*command, *STAND_IN, status=2)
        self.assertRegex(done.stderr, "temporary file in .*: No space left")

    def test_a_full_standard_output_is_the_cause(self):
        self.write("a.cu", SAFE)
        for form in "text", "json":
            command = ["sh", "-c", 'exec "$@" > /dev/full', "sh", SMEM, "check", "--format", form]
            done = self.run_program(*command, "a.cu", "--", *STAND_IN, status=2)
            self.assertIn("cannot write the output: No space left", done.stderr)


class Tools(Case):
    def setUp(self):
        super().setUp()
        self.write("a.cu", SAFE)

    def fake_clang(self, body):
        script = f'#!/bin/sh\n[ "$1" = -dumpversion ] && exec "{CLANG}" "$1"\n{body}\n'
        self.write("fake", script).chmod(0o755)
        return "--clang=./fake"

    def test_missing_and_wrong_clang(self):
        self.refused("there is no program 'no-clang'", "check", "a.cu", "--clang", "no-clang")
        self.write("old", "#!/bin/sh\necho 14.0.6\n").chmod(0o755)
        self.environment["SMEM_CLANG"] = "./old"
        self.refused("the plugin was built for Clang", "check", "a.cu")

    def test_missing_toolkit(self):
        self.environment["CUDA_PATH"] = "/no/cuda"
        self.assertIn("CUDA_PATH names '/no/cuda'", self.smem("check", "a.cu", status=2).stderr)
        done = self.smem("check", "a.cu", "--cuda-path", ".", status=2)
        self.assertIn("not a CUDA toolkit", done.stderr)

    def test_a_conda_environment_is_a_toolkit(self):
        target = self.home / "env/targets/x86_64-linux"
        for name in "include/other.h", "nvvm/libdevice/libdevice.10.bc":
            self.write(f"env/{name}", "")
        self.write(target / "include/cuda.h", "")
        (target / "nvvm").symlink_to("../../nvvm")
        clang = self.fake_clang('echo "$@"; exit 1')
        out = self.smem("check", "a.cu", "--cuda-path=env", clang, status=2).stdout
        self.assertIn(f"--cuda-path={target} ", out)
        self.assertIn(f"-isystem{target}/include ", out)

    def test_a_compiler_that_dies_or_says_nothing_is_no_pass(self):
        for body, message in [
            ("kill -KILL $$", "the compiler died"),
            ("exit 0", "the plugin wrote no report"),
            (f'"{CLANG}" "$@"; echo out of luck; exit 1', "out of luck"),
        ]:
            self.assertIn(
                message, self.quick("check", "a.cu", self.fake_clang(body), status=2).stdout
            )

    def test_an_interrupt_stops_the_compilers_and_leaves_no_file(self):
        os.mkfifo(self.home / "started")
        clang = self.fake_clang("echo $$ > started; exec sleep 600")
        self.write("out", "earlier")
        before = sorted(self.home.iterdir())
        for arguments, sent, cause in [
            ("check -o out", signal.SIGINT, b""),
            ("report -o out", signal.SIGTERM, b" by SIGTERM"),
            ("annotate --write", signal.SIGUSR1, b" by SIGUSR1"),
        ]:
            with subprocess.Popen(
                [SMEM, *arguments.split(), "a.cu", clang, "--", *STAND_IN],
                cwd=self.home,
                env=self.environment,
                stderr=subprocess.PIPE,
            ) as smem:
                compiler = int(self.read("started"))
                smem.send_signal(sent)
                self.assertEqual(smem.communicate(timeout=30)[1], b"smem: interrupted%s\n" % cause)
            self.assertEqual(smem.returncode, -sent)
            self.assertFalse(Path(f"/proc/{compiler}").exists())
            self.assertEqual(list(self.scratch.iterdir()), [])
            self.assertEqual(sorted(self.home.iterdir()), before)
            self.assertEqual((self.read("out"), self.read("a.cu")), ("earlier", SAFE))
