"""The cache gives the bytes that a run without it gives, and spares what has not changed."""

import hashlib
import json
import os
import re
import shutil
import subprocess

from harness import BUILD, CLANG, RACY, SAFE, SMEM, STAND_IN, Case, kernel, needs_toolkit

MEETS = '#include "meet.h"\n' + SAFE.replace("__syncthreads()", "MEET")
BARRIER, NO_BARRIER = "#define MEET __syncthreads()\n", "#define MEET\n"
# Its findings quote the line of a load, and its proof that of a launch.
QUOTING = """\
__global__ void rare(const int *keys, int *out) {
  __shared__ int s[64];
  int key = keys[threadIdx.x];
  s[key * 5 + 3 == 61728 ? 0 : threadIdx.x] = threadIdx.x;
  out[threadIdx.x] = s[threadIdx.x];
}
__global__ void pitched(int *out, int pitch) {
  __shared__ int s[1024];
  s[threadIdx.y * pitch + threadIdx.x] = 1;
  out[0] = s[threadIdx.y * pitch + threadIdx.x];
}
void run(int *a, int *b) {
  rare<<<1, 64>>>(a, b);
  pitched<<<1, dim3(8, 4)>>>(b, 9);
}
"""


class Caching(Case):
    def setUp(self):
        super().setUp()
        self.cache = self.home.parent / "cache/smem"

    def check(self, *arguments, status=0, flags=(), program=SMEM):
        """Returns how many compiles were made, and the kernels that were analysed."""
        command = [program, "check", "--format=json", *(arguments or ["a.cu"])]
        tail = ["--", *STAND_IN, *flags]
        done = self.run_program(*command, "-v", *tail, status=status)
        plain = self.run_program(*command, "--no-cache", *tail, status=status)
        self.assertEqual(done.stdout, plain.stdout)
        self.output = done.stdout
        compiles = done.stderr.count("-fplugin=") - done.stderr.count(": cached\n")
        return compiles, re.findall(r"^# .*: analysed (.*)", done.stderr, re.M)

    def entries(self):
        return sorted(self.cache.glob("*.smem"))


class Compiles(Caching):
    def test_an_unchanged_one_is_not_made_again(self):
        self.write("a.cu", SAFE + RACY)
        self.assertEqual(self.check(status=1), (1, ["reverse", "racy"]))
        os.utime(self.home / "a.cu", (1, 1))
        self.assertEqual(self.check(status=1), (0, []))

    def test_an_edit_that_keeps_size_and_time(self):
        for name in "a.cu", "meet.h":
            self.write("a.cu", MEETS)
            self.write("meet.h", BARRIER)
            self.check()
            before = (self.home / name).stat()
            text = self.read(name).replace("MEET;", "    ;").replace("__syncthreads()", " " * 15)
            os.utime(self.write(name, text), ns=(before.st_atime_ns, before.st_mtime_ns))
            self.check(status=1)

    def test_a_header_that_newly_shadows_another(self):
        self.write("a.cu", MEETS)
        self.write("last/meet.h", BARRIER)
        (self.home / "empty").mkdir()
        flags = ["-Iabsent", "-Iempty", "-isystem", "last"]
        self.check(flags=flags)
        for name in "meet.h", "empty/meet.h", "absent/meet.h":
            header = self.write(name, NO_BARRIER)
            self.check(flags=flags, status=1)
            header.unlink()
            self.check(flags=flags)

    def test_a_header_that_is_only_asked_for_or_missing(self):
        self.write("a.cu", MEETS)
        self.check(status=2)
        self.write("meet.h", f"#if __has_include(<x/y.h>)\n{NO_BARRIER}#else\n{BARRIER}#endif\n")
        self.check(flags=["-I."])
        self.write("x/y.h", "")
        self.check(flags=["-I."], status=1)

    def test_a_link_that_leads_elsewhere(self):
        self.write("a.cu", MEETS)
        for name, text, status in ("good", BARRIER, 0), ("bad", NO_BARRIER, 1):
            self.write(f"{name}/meet.h", text)
            (self.home / "link").unlink(missing_ok=True)
            (self.home / "link").symlink_to(name)
            self.check(flags=["-Ilink"], status=status)

    def test_a_header_that_only_the_host_reads(self):
        host = '#ifdef __CUDA_ARCH__\n#define THREADS 64\n#else\n#include "host.h"\n#endif\n'
        self.write("a.cu", host + SAFE.replace("1, 64", "1, THREADS").replace("threads()", "warp()")
                   .replace("63 -", "blockDim.x - 1 -"))  # fmt: skip
        for threads, status in (32, 0), (64, 1):
            self.write("host.h", f"#define THREADS {threads}\n")
            self.check(status=status)

    def test_embedded_data(self):
        data = 'constexpr char MEETS =\n#embed "flag"\n;\n'
        self.write("a.cu", data + SAFE.replace("__sync", "if (MEETS == 'y') __sync"))
        for flag, status in ("y", 0), ("n", 1):
            self.write("flag", flag)
            self.check(status=status)

    def test_flags_options_and_the_environment(self):
        self.write("a.cu", MEETS.replace('"meet.h"', "<meet.h>"))
        self.write("good/meet.h", f"#ifdef BAD\n{NO_BARRIER}#else\n{BARRIER}#endif\n")
        self.write("bad/meet.h", NO_BARRIER)
        self.environment["CPATH"] = "good"
        self.check()
        self.check(flags=["-DBAD"], status=1)
        self.check("a.cu", "--allow=race", flags=["-DBAD"])
        self.environment["CPATH"] = "bad"
        self.check(status=1)

    def test_one_that_reads_the_clock_is_not_kept(self):
        self.write("a.cu", "const char *built = __TIME__;\n" + SAFE)
        self.check()
        self.assertEqual(self.check(), (1, []))

    def test_a_file_that_is_edited_during_the_compile(self):
        self.write("a.cu", MEETS)
        self.write("meet.h", BARRIER)
        self.write("next", NO_BARRIER)
        edit = 'case "$*" in *lookups=*) [ ! -f next ] || mv next meet.h;; esac'
        self.write("clang", f'#!/bin/sh\n"{CLANG}" "$@"; s=$?\n{edit}\nexit $s\n').chmod(0o755)
        self.quick("check", "a.cu", "--clang=./clang")
        self.check("a.cu", "--clang=./clang", status=1)

    def test_another_build_of_smem(self):
        self.write("a.cu", SAFE)
        copy = self.home / "copy"
        shutil.copytree(BUILD / "include", copy / "include")
        for name in "smem", "libsmem.so":
            shutil.copy(BUILD / name, copy)
        self.check(program=copy / "smem")
        for name in "smem", "libsmem.so":
            with (copy / name).open("ab") as file:
                file.write(b"\0")
            self.assertEqual(self.check(program=copy / "smem"), (1, ["reverse"]))

    def test_a_launch_in_another_file(self):
        mirror = SAFE.replace("threads()", "warp()").replace("63 -", "blockDim.x - 1 -")
        self.write("a.cu", mirror.split("void launch")[0])
        for threads, status in (32, 0), (64, 1), (32, 0):
            launch = f"int main() {{ reverse<<<1, {threads}>>>(0); }}"
            self.write("main.cu", f"__global__ void reverse(float *); {launch}")
            work = self.check("a.cu", "main.cu", status=status)
        self.assertEqual(work, (0, []))

    def test_relocatable_code(self):
        self.write(
            "a.cu", "__device__ void meet();\nstatic " + SAFE.replace("__syncthreads", "meet")
        )
        for body, status in ("__syncthreads();", 0), ("", 1):
            self.write("b.cu", f"__device__ void meet() {{ {body} }}")
            self.check("a.cu", "b.cu", flags=["-fgpu-rdc"], status=status)
        self.assertEqual(self.check("a.cu", "b.cu", flags=["-fgpu-rdc"], status=1), (0, []))

    @needs_toolkit
    def test_a_mended_one(self):
        slip = 'asm volatile("st.global.u32 [%1], %0;" ::"r"(1) "l"(data) : "memory");'
        for barrier, status in (True, 0), (False, 1):
            self.write("a.cu", kernel(barrier=barrier).replace("63 - threadIdx.x];", "0];" + slip))
            first = self.smem("check", "a.cu", "--", "-rdc=true", status=status)
        second = self.smem("check", "a.cu", "-v", "--", "-rdc=true", status=1)
        self.assertEqual((second.stdout, second.stderr.count(": cached")), (first.stdout, 2))


class Kernels(Caching):
    def test_only_an_edited_one_is_analysed_again(self):
        self.write("a.cu", kernel("first") + RACY + kernel("last"))
        self.check(status=1)
        self.write("a.cu", kernel("first", barrier=False) + RACY + kernel("last"))
        self.assertEqual(self.check(status=1), (1, ["first"]))

    def test_moved_lines_are_reported_where_they_are_now(self):
        self.write("a.cu", QUOTING + RACY)
        self.check("a.cu", "--banks", status=1)
        self.assertIn("loads 12345 on line 3", self.output)
        self.assertIn("launch on line 14", self.output)
        self.write("a.cu", (QUOTING + RACY).replace("\n", "\n\n"))
        self.assertEqual(self.check("a.cu", "--banks", status=1), (1, []))
        self.assertIn("loads 12345 on line 5", self.output)
        self.assertIn("launch on line 27", self.output)

    def test_launches_are_told_apart_whatever_their_lines(self):
        pitched = QUOTING[QUOTING.index("__global__ void pitched") : QUOTING.index("void run")]
        launch = "#line {0}\nvoid run{0}(int *b) {{ pitched<<<1, dim3(8, 4)>>>(b, {1}); }}\n"
        for first, second in (20, 200), (200, 20):
            self.write("a.cu", pitched + launch.format(first, 9) + launch.format(second, 10))
            self.check()
            self.assertCountEqual(re.findall(r"on line (\d+)", self.output), ["20", "200"])

    def test_comments_that_silence(self):
        silenced = RACY.replace("63 - threadIdx.x];", "63 - threadIdx.x]; // NOLINT(smem-race)")
        for text, status in (silenced, 0), (RACY, 1), ("\n" + silenced, 0):
            self.write("a.cu", text)
            self.check(status=status)

    def test_its_launch_its_tables_and_its_objects(self):
        table = "__device__ const int FLIP[] = {0, 31};\n"
        safe = table + SAFE.replace("__syncthreads", "__syncwarp").replace(
            "63 - threadIdx.x", "threadIdx.x ^ FLIP[blockIdx.x & 1]"
        )
        safe = safe.replace("<<<1,", "<<<2,")
        for old, new, status in (
            ("", "", 0),
            ("31", "63", 1),
            ("2, 64", "2, 96", 1),
            ("[64", "[8", 1),
        ):
            self.write("a.cu", safe.replace(old, new))
            self.assertEqual(self.check(status=status), (1, ["reverse"]))

    def test_instantiations_with_the_same_code_keep_their_names(self):
        body = "__shared__ int s[64]; s[0] = 1; if (threadIdx.x < 9) __syncthreads(); f(s[1]);"
        self.write("a.cu", f"""__device__ void f(int);
          template <int> __global__ void k() {{ {body} }}
          void run() {{ k<1><<<1, 64>>>(); k<2><<<1, 64>>>(); }}""")  # fmt: skip
        self.assertEqual(self.check(status=1), (1, ["k<1>", "k<2>"]))


class Folder(Caching):
    def setUp(self):
        super().setUp()
        self.write("a.cu", SAFE + RACY)

    def test_where_it_is(self):
        self.quick("check", "a.cu", "--no-cache", status=1)
        self.quick("check", "a.cu", "--cache-dir", "my/own", status=1)
        self.assertTrue(list((self.home / "my/own").iterdir()))
        self.assertFalse(self.cache.parent.exists())
        self.refused("cannot make the cache folder", "check", "a.cu", "--cache-dir", "a.cu/x")
        self.environment["XDG_CACHE_HOME"] = str(self.home / "a.cu")
        self.quick("check", "a.cu", status=1)
        del self.environment["XDG_CACHE_HOME"]
        self.environment["HOME"] = str(self.home)
        self.quick("check", "a.cu", status=1)
        self.assertTrue(list((self.home / ".cache/smem").iterdir()))

    def test_a_damaged_entry_is_a_miss(self):
        self.check(status=1)
        for damage in (
            lambda data, _: data[: len(data) // 2],
            lambda data, _: data[:-1] + bytes([data[-1] ^ 1]),
            lambda _, other: other,
        ):
            contents = [entry.read_bytes() for entry in self.entries()]
            for index, entry in enumerate(self.entries()):
                entry.write_bytes(damage(contents[index], contents[index - 1]))
            self.assertEqual(self.check(status=1), (1, ["reverse", "racy"]))
        self.assertEqual(self.check(status=1), (0, []))

    def test_its_size_is_bounded_and_other_files_stay(self):
        self.cache.mkdir(parents=True)
        old = [self.cache / f"{n:064x}.smem" for n in range(4)]
        for age, path in enumerate([*old, self.cache / "notes", self.cache / ".smem-1-0"]):
            path.write_bytes(bytes(400_000))
            os.utime(path, (1000 - age, 1000 - age))
        self.quick("check", "a.cu", "--cache-size=1", status=1)
        self.assertEqual([path.exists() for path in old], [True, True, False, False])
        others = [path.name for path in self.cache.iterdir() if path.suffix != ".smem"]
        self.assertEqual(others, ["notes"])
        self.assertEqual(self.check(status=1), (0, []))

    def test_parallel_runs(self):
        command = [SMEM, "check", "a.cu", "--format=json", "--", *STAND_IN]
        options = {"cwd": self.home, "env": self.environment, "stderr": subprocess.DEVNULL}
        runs = [subprocess.Popen(command, stdout=subprocess.PIPE, **options) for _ in range(4)]
        outputs = {run.communicate()[0].decode() for run in runs}
        self.assertEqual(self.check(status=1), (0, []))
        self.assertEqual(outputs, {self.output})

    def test_a_compile_that_is_killed_keeps_only_its_kernels(self):
        end = 'case "$*" in *lookups=*) [ ! -f die ] || kill -KILL $$;; esac'
        self.write("clang", f'#!/bin/sh\n"{CLANG}" "$@"; s=$?\n{end}\nexit $s\n').chmod(0o755)
        self.write("die", "")
        self.quick("check", "a.cu", "--clang=./clang", status=2)
        (self.home / "die").unlink()
        self.assertEqual(self.check("a.cu", "--clang=./clang", status=1), (1, []))

    def test_the_digest_is_blake2b(self):
        texts = {f"{size}.h": "\n" * size for size in (0, 1, 127, 128, 129, 256, 70000)}
        for name, text in texts.items():
            self.write(name, text)
        self.write("a.cu", "".join(f'#include "{name}"\n' for name in texts))
        self.quick("check", "a.cu", "--shard=1/1", "-o", "shard")
        sources = json.loads(self.read("shard"))["run"]["sources"]
        for name, text in texts.items():
            expected = hashlib.blake2b(text.encode(), digest_size=32).hexdigest()
            self.assertEqual(sources[str(self.home / name)]["digest"], expected)
