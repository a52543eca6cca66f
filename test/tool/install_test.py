"""Installations and packages, used by a small CMake project outside the checkout."""

import shutil
import unittest

from harness import BUILD, CLANG, CUDA, RACY, SAFE, SOURCE, STAND_IN, Case, needs_toolkit

PROJECT = """\
cmake_minimum_required(VERSION 3.21)
project(app LANGUAGES CUDA)
{find}
add_executable(app app.cu)
smem_enable(app)
"""
FIND = "find_package(smem 0.1 REQUIRED)"
FETCH = f"""\
include(FetchContent)
FetchContent_Declare(smem SOURCE_DIR "{SOURCE}")
FetchContent_MakeAvailable(smem)"""
ANNOTATED = "#include <smem/macros.h>\n" + SAFE.replace("__shared__", "SMEM_SHARED_NATURAL")
# CMake 3.25 tries Clang on sm_52, which CUDA 13 lacks.
PROBE = "-DCMAKE_CUDA_FLAGS=--cuda-gpu-arch=sm_80"
MAIN = "int main() {}\n"


class Installed(Case):
    def install(self, build=BUILD):
        self.run_program("cmake", "--install", build, "--prefix", self.home / "first")
        return (self.home / "first").rename(self.home / "moved here")

    def configure(self, folder, compiler, *options):
        # nvcc cannot keep its own files in a folder whose name has a space.
        self.environment.pop("TMPDIR", None)
        cuda = [f"-DCMAKE_CUDA_COMPILER={compiler}", f"-DCUDAToolkit_ROOT={CUDA}"]
        self.run_program("cmake", "-B", folder, "-DCMAKE_CUDA_ARCHITECTURES=80", *cuda, *options)

    def build(self, folder, target, passes=True):
        done = self.run_program("cmake", "--build", folder, "--target", target, status=None)
        self.assertEqual(done.returncode == 0, passes, done.stdout + done.stderr)
        return done.stdout + done.stderr

    @needs_toolkit
    def test_from_an_nvcc_project_to_a_checked_one(self):
        prefix = self.install()
        self.write("CMakeLists.txt", PROJECT.format(find=FIND))
        self.write("app.cu", SAFE + MAIN)
        self.configure("nvcc", f"{CUDA}/bin/nvcc", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.configure("clang", CLANG, f"-DCMAKE_PREFIX_PATH={prefix}", PROBE)
        self.assertIn("1 proved", self.build("nvcc", "smem_check"))
        self.run_program(prefix / "bin/smem", "annotate", "--write", "-p", "nvcc")
        self.assertEqual(self.read("app.cu"), ANNOTATED + MAIN)
        self.build("nvcc", "app")
        self.build("clang", "app")

        self.write("app.cu", ANNOTATED.replace("__syncthreads();", "") + MAIN)
        self.assertIn("[smem-race]", self.build("nvcc", "smem_check", passes=False))
        self.assertIn("[smem-race]", self.build("clang", "app", passes=False))

    @needs_toolkit
    def test_fetched_it_builds_nothing_for_a_project_that_only_ships(self):
        self.write("CMakeLists.txt", PROJECT.format(find=FETCH))
        self.write("app.cu", ANNOTATED + MAIN)
        self.configure("out", f"{CUDA}/bin/nvcc")
        self.assertNotIn("smem_core", self.build("out", "all"))
        self.assertIn("smem_check_app", self.build("out", "help"))

        self.configure("out", f"{CUDA}/bin/nvcc", "-DSMEM_LLVM_CONFIG=")
        self.build("out", "all")
        self.assertIn("only its headers", self.build("out", "smem_check", passes=False))

    @needs_toolkit
    @unittest.skipUnless(shutil.which("ninja"), "no ninja")
    def test_a_fetched_plugin_is_linked_before_it_is_loaded(self):
        self.write("CMakeLists.txt", PROJECT.format(find=FETCH))
        self.write("app.cu", ANNOTATED + MAIN)
        self.configure("out", CLANG, "-GNinja", PROBE)
        steps = self.run_program("ninja", "-Cout", "-tcommands", "CMakeFiles/app.dir/app.cu.o")
        self.assertRegex(steps.stdout, r"(?s) -o \S*libsmem\.so .*-fplugin=")

    def test_the_headers_install_alone(self):
        self.run_program("cmake", "-S", SOURCE, "-B", "headers", "-DSMEM_HEADERS_ONLY=ON")
        prefix = self.install("headers")
        self.assertTrue((prefix / "include/smem/smem.cuh").exists())
        self.assertTrue((prefix / "lib/cmake/smem/smemConfig.cmake").exists())
        self.assertFalse((prefix / "bin").exists())

    def test_the_c_api_links(self):
        prefix = self.install()
        self.write(
            "CMakeLists.txt",
            f"cmake_minimum_required(VERSION 3.21)\nproject(app C)\n{FIND}\n"
            f'add_executable(app "{SOURCE}/examples/generate_layout.c")\n'
            "target_link_libraries(app smem::core)\n",
        )
        self.run_program("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.build("out", "app")

    def test_a_bare_plugin_name_is_found_on_the_loaders_path(self):
        self.environment["LD_LIBRARY_PATH"] = str(self.install() / "lib")
        self.write("a.cu", ANNOTATED.replace("__syncthreads();", ""))
        command = self.plugin_command("a.cu", "--cuda-gpu-arch=sm_90")
        command[1] = "-fplugin=libsmem.so"
        self.assertIn("[smem-race]", self.run_program(*command, status=1).stderr)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "no dpkg-dev")
    def test_the_debian_package(self):
        self.run_program("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.home)
        (package,) = self.home.glob("smem-cuda_*.deb")
        depends = self.run_program("dpkg-deb", "--field", package, "Depends").stdout
        for name in "clang-", "libz3", "libjansson":
            self.assertIn(name, depends)
        self.run_program("dpkg-deb", "--extract", package, "root")
        self.write("a.cu", RACY)
        done = self.run_program("root/usr/bin/smem", "check", "a.cu", "--", *STAND_IN, status=1)
        self.assertIn("[smem-race]", done.stdout)

    def test_other_clangs_are_rejected_when_configuring(self):
        done = self.run_program(
            "cmake", "-S", SOURCE, "-B", "b", "-DSMEM_CLANG_VERSION=14", status=1
        )
        self.assertIn("smem supports Clang 19 and 22", done.stderr)
