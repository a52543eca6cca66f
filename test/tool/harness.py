"""Runs the built `smem` in a fresh folder. Most tests use a stand-in for the CUDA headers."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SMEM_TEST_BUILD", SOURCE / "build"))
CLANG = os.environ.get("SMEM_TEST_CLANG", "clang++-22")
CUDA = os.environ.get("SMEM_TEST_CUDA", "/usr/local/cuda")
SMEM = BUILD / "smem"
STAND_IN = ["-nocudainc", "-include", str(SOURCE / "test/lit/Inputs/cuda.h")]

needs_toolkit = unittest.skipUnless(CUDA, "no CUDA toolkit")


def kernel(name="reverse", barrier=True):
    """A kernel and its launch. Without the barrier, the read on its fifth line races."""
    return f"""\
__global__ void {name}(float *data) {{
  __shared__ float tile[64];
  tile[threadIdx.x] = data[threadIdx.x];
  {"__syncthreads();" if barrier else ";"}
  data[threadIdx.x] = tile[63 - threadIdx.x];
}}
void launch_{name}(float *data) {{ {name}<<<1, 64>>>(data); }}
"""


SAFE = kernel()
RACY = kernel("racy", barrier=False)


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="smem test ")
        self.addCleanup(folder.cleanup)
        self.home = Path(folder.name).resolve() / "work"
        self.scratch = self.home.parent / "scratch"
        self.home.mkdir()
        self.scratch.mkdir()
        self.environment = {**os.environ, "TMPDIR": str(self.scratch), "CUDA_PATH": CUDA}
        self.environment["XDG_CACHE_HOME"] = str(self.home.parent / "cache")

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.home / name).read_bytes().decode(errors="surrogateescape")

    def run_program(self, *command, status=0, stdin="", cwd=None):
        done = subprocess.run(
            list(map(str, command)),
            cwd=cwd or self.home,
            env=self.environment,
            input=stdin.encode(errors="surrogateescape"),
            capture_output=True,
        )
        done.stdout = done.stdout.decode(errors="surrogateescape")
        done.stderr = done.stderr.decode(errors="surrogateescape")
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def smem(self, *arguments, **options):
        done = self.run_program(SMEM, *arguments, **options)
        self.assertEqual(list(self.scratch.iterdir()), [], "temporary files were left")
        return done

    def quick(self, *arguments, flags=(), **options):
        return self.smem(*arguments, "--", *STAND_IN, *flags, **options)

    def results(self, *arguments, **options):
        return json.loads(self.quick("check", "--format", "json", *arguments, **options).stdout)

    def refused(self, message, *arguments):
        done = self.quick(*arguments, status=2)
        self.assertIn(message, done.stderr)
        return done

    def database(self, *entries):
        """Each entry is a file and its command, as a string or a list."""
        commands = [
            {
                "directory": str(self.home),
                "file": file,
                "command" if isinstance(command, str) else "arguments": command,
            }
            for file, command in entries
        ]
        self.write("build/compile_commands.json", json.dumps(commands))

    def plugin_command(self, file, *flags):
        plugin = f"-fplugin={BUILD / 'libsmem.so'}"
        mode = [
            "-x",
            "cuda",
            "-nocudalib",
            "-Wno-unknown-cuda-version",
            "--cuda-device-only",
            "-fsyntax-only",
        ]
        return [CLANG, plugin, *mode, *STAND_IN, *flags, file]


def verdicts(results):
    return {kernel["name"]: kernel["verdict"] for kernel in results["kernels"]}
