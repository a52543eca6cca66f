"""Runs the recipes of docs/adopting.md as they are written there."""

import os
import re
import shutil
import unittest

from harness import BUILD, CUDA, RACY, SAFE, SOURCE, Case, needs_toolkit

# Only a check with the build's own flags finds the header, and sees whether the barrier is there.
KERNEL = '#include "config.h"\n' + SAFE.replace("__syncthreads();", "if (SYNC) __syncthreads();")
CONFIG = "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 800\n#error another architecture\n#endif\n"

# In place of PyTorch: a build.ninja of the shape that it writes, odd quotes included.
SETUP = r'''
import os, pathlib, shlex, subprocess

home = pathlib.Path.cwd()
temp = home / "build/temp.linux-x86_64-cpython-311"
temp.mkdir(parents=True, exist_ok=True)
folders = ["third_party", "include", "venv/site-packages/torch/include"]
includes = shlex.join(f"-I{home / folder}" for folder in folders)
common = ["-DTORCH_API_INCLUDE_EXTENSION_H", '-DPYBIND11_COMPILER_TYPE="_gcc"']
common += ["-DTORCH_EXTENSION_NAME=_C", "-D_GLIBCXX_USE_CXX11_ABI=1", "-std=c++17"]
cuda = ["-D__CUDA_NO_HALF_OPERATORS__", "-D__CUDA_NO_HALF_CONVERSIONS__"]
cuda += ["--expt-relaxed-constexpr", "--compiler-options", "'-fPIC'", "-O3"]
cuda += ["-DSYNC=" + os.environ["SYNC"], "-gencode=arch=compute_80,code=compute_80"]
cuda += ["-gencode=arch=compute_80,code=sm_80"]
at = lambda path: str(path).replace(" ", "$ ")
(temp / "build.ninja").write_text(f"""\
ninja_required_version = 1.3
cxx = c++
nvcc = {os.environ["CUDA_PATH"]}/bin/nvcc

cflags = -DNDEBUG -fwrapv -O2 -Wall -fPIC {includes} -c
post_cflags = {shlex.join(common)}
cuda_cflags = {includes} -c
cuda_post_cflags = {shlex.join(cuda + common)}

rule compile
  command = $cxx -MMD -MF $out.d $cflags -c $in -o $out $post_cflags

rule cuda_compile
  command = $nvcc --generate-dependencies-with-compile --dependency-output $out.d $
    $cuda_cflags -c $in -o $out $cuda_post_cflags

build {at(temp)}/binding.o: compile {at(home)}/binding.cpp
build {at(temp)}/kernel.o: cuda_compile {at(home)}/kernel.cu
""")
subprocess.run(["ninja"], cwd=temp, check=True)
'''

MAKEFILE = """\
SOURCES = kernel.cu
CPPFLAGS = -Ithird_party -Iinclude -DSYNC=$(SYNC)
NVCCFLAGS = --use_fast_math -std=c++17 -gencode arch=compute_80,code=sm_80 -Xcompiler -fPIC,-Wall

all: $(SOURCES:.cu=.o)
%.o: %.cu
\tnvcc $(CPPFLAGS) $(NVCCFLAGS) -c $< -o $@
"""

CMAKE = """\
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 80)
set(CMAKE_CUDA_COMPILER_WORKS ON)
project(engine CUDA)
add_library(engine kernel.cu old.cu)
target_include_directories(engine PRIVATE include)
target_compile_definitions(engine PRIVATE SYNC=1)
"""


def recipes(heading):
    page = (SOURCE / "docs/adopting.md").read_text()
    section = page.split(f"### {heading}\n")[1].split("\n#")[0]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)


@needs_toolkit
class Recipes(Case):
    def setUp(self):
        super().setUp()
        self.environment["PATH"] = f"{BUILD}:{CUDA}/bin:{os.environ['PATH']}"
        self.environment["TMPDIR"] = "."  # nvcc cannot work in a folder whose name has a space
        self.write("kernel.cu", KERNEL)
        self.write("include/config.h", CONFIG)

    def follow(self, script):
        """It must pass the safe kernel, and fail the racy one."""
        self.environment["SYNC"] = "0"
        racy = self.run_program("sh", "-e", stdin=script, status=None)
        self.assertNotEqual(racy.returncode, 0)
        self.assertIn("[smem-race]", racy.stdout, racy.stderr)
        self.environment["SYNC"] = "1"
        self.assertIn("1 proved", self.run_program("sh", "-e", stdin=script).stdout)

    def annotate(self):
        shutil.copytree(SOURCE / "include/smem", self.home / "third_party/smem")
        self.smem("annotate", "--write", "-p", ".")
        self.assertIn("SMEM_SHARED_NATURAL float tile", self.read("kernel.cu"))

    def test_a_pytorch_extension(self):
        self.write("setup.py", SETUP)
        self.write("binding.cpp", "void launch_reverse(float *);\n")
        (script,) = recipes("A PyTorch extension")
        self.follow(script)
        self.annotate()
        self.assertIn("1 proved", self.run_program("sh", "-e", stdin=script).stdout)

    def test_a_ci_job(self):
        self.write("CMakeLists.txt", CMAKE)
        self.write("old.cu", RACY)
        (script,) = recipes("A CI job")
        self.run_program("sh", "-e", stdin=script.splitlines()[0])
        self.smem("check", "-p", "build", "--no-cache", "--write-baseline", "smem-baseline.json")

        def job(status):
            """On a fresh checkout with the cache. Returns the kernels that it analysed."""
            shutil.rmtree(self.home / "build")
            done = self.run_program("sh", "-e", stdin=script.rstrip() + " -v", status=status)
            self.assertIn("smem-race", self.read("smem.sarif"))
            return sorted(re.findall(r": analysed (.*)", done.stderr))

        self.assertEqual(job(0), ["racy", "reverse"])
        self.assertEqual(job(0), [])
        self.write("kernel.cu", KERNEL.replace("(SYNC)", "(!SYNC)"))
        self.assertEqual(job(1), ["reverse"])
        self.assertEqual(job(1), [])

    def test_a_target_in_a_makefile(self):
        self.write("Makefile", MAKEFILE + recipes("A plain Makefile")[0])
        self.follow("make smem-check")

    @unittest.skipUnless(shutil.which("bear"), "no Bear")
    def test_a_recorded_make(self):
        self.write("Makefile", MAKEFILE)
        self.follow(recipes("A plain Makefile")[1])
        self.annotate()
        self.run_program("make")
