"""The plugin's report=PATH."""

import json
import subprocess

from harness import RACY, SAFE, Case, kernel

LAYOUT = """\
[[smem::block(32)]] __global__ void layout(const int *in, int *out) {
  [[smem::shared]] char flags[33];
  [[smem::shared(64)]] int table[2][32];
  flags[threadIdx.x] = 1;
  table[0][threadIdx.x] = table[1][threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = flags[0] + table[0][in[threadIdx.x]];
}
"""


class Report(Case):
    def command(self, file, *flags, path="report.json"):
        options = ["-fplugin-arg-smem-audit", f"-fplugin-arg-smem-report={path}"]
        if not any("gpu-arch" in flag for flag in flags):
            options.append("--cuda-gpu-arch=sm_90")
        return self.plugin_command(file, *options, *flags)

    def units(self):
        report = json.loads(self.read("report.json"))
        self.assertEqual((report["format"], report["version"]), ("smem-report", 1))
        return report["units"]

    def unit_of(self, source, status=0):
        self.run_program(*self.command(self.write("a.cu", source).name), status=status)
        (unit,) = self.units()
        return unit

    def test_layout_and_checks(self):
        (found,) = self.unit_of(LAYOUT)["kernels"]
        self.assertEqual((found["verdict"], found["block"]), ("proved", [32, 1, 1]))
        self.assertEqual((found["limit"], found["static_limit"]), (227 * 1024, 48 * 1024))
        objects = {item["name"]: item for item in found["objects"]}
        self.assertEqual((objects["flags"]["bytes"], objects["flags"]["alignment"]), (33, 16))
        self.assertEqual(
            (objects["table"]["extents"], objects["table"]["alignment"]), ([2, 32], 64)
        )
        self.assertEqual(objects["table"]["offset"] % 64, 0)
        self.assertEqual(objects["table"]["place"]["line"], 3)
        self.assertEqual(found["total"], 33 + 256 + found["padding"])
        self.assertEqual([check["place"]["line"] for check in found["checks"]], [7])

    def test_a_race_names_both_places_and_the_element(self):
        (found,) = self.unit_of(RACY)["kernels"]
        (race,) = [finding for finding in found["findings"] if finding["tag"] == "smem-race"]
        self.assertEqual({race["place"]["line"], race["other_place"]["line"]}, {3, 5})
        self.assertEqual(race["element"], f"tile[{race['offset'] // 4}]")
        (write,) = [picture for picture in found["pictures"] if picture["writes"]]
        self.assertEqual(write["owners"].split(), [str(rank) for rank in range(64)])

    def test_a_recompile_replaces_its_unit(self):
        self.assertEqual(self.unit_of(SAFE)["kernels"][0]["verdict"], "proved")
        unit = self.unit_of(SAFE + "broken", status=1)
        self.assertEqual((unit["compiled"], unit["kernels"]), (False, []))

    def test_parallel_compiles_architectures_and_configurations_all_arrive(self):
        both = ["--cuda-gpu-arch=sm_80", "--cuda-gpu-arch=sm_90"]
        names = [self.write(f"{i}.cu", kernel(f"k{i}")).name for i in range(4)]
        commands = [self.command(name, *both, f"-DN={n}") for name in names for n in (1, 2)]
        compilers = [subprocess.Popen(command, cwd=self.home) for command in commands]
        self.assertEqual([compiler.wait() for compiler in compilers], [0] * 8)
        keys = [(unit["file"], unit["architecture"], unit["defines"]) for unit in self.units()]
        self.assertEqual(len(set(keys)), 16)
        self.assertEqual(keys, sorted(keys))
        self.assertEqual(sorted(path.name for path in self.home.iterdir()), [*names, "report.json"])

    def test_a_compile_that_sees_other_code_keeps_its_own_unit(self):
        self.write("a.cu", '#include "config.h"\n')
        self.write("fast/config.h", RACY)
        self.write("slow/config.h", SAFE)
        self.write("first.h", "")
        setups = [
            "-Ifast",
            "-Islow",
            "-Islow -include first.h",
            "-Islow -D__X",
            "-Islow -std=c++20",
        ]
        for flags in [*setups, "-I./fast -O2"]:
            self.run_program(*self.command("a.cu", *flags.split()))
        found = sorted(unit["kernels"][0]["verdict"] for unit in self.units())
        self.assertEqual(found, ["faulty"] + ["proved"] * 4)

    def test_a_file_size_limit_is_named_and_leaves_no_file(self):
        self.write("a.cu", SAFE)
        limited = ["sh", "-c", 'ulimit -f 1; exec "$@"', "sh", *self.command("a.cu")]
        self.assertIn("File too large", self.run_program(*limited, status=1).stderr)
        self.assertEqual([path.name for path in self.home.iterdir()], ["a.cu"])

    def test_a_folder_gets_a_file_for_each_unit(self):
        for name in "a.cu", "sub/a.cu":
            self.write(name, SAFE)
            self.run_program(*self.command(name, path="reports/"))
        self.assertEqual(len(list((self.home / "reports").iterdir())), 2)
        self.assertIn("2 kernels in 2 files", self.smem("report", "reports").stderr)

    def test_another_file_is_never_overwritten(self):
        self.write("a.cu", SAFE)
        for path, message in ("a.cu", "is not a report"), ("no/such.json", "No such file"):
            self.assertIn(
                message, self.run_program(*self.command("a.cu", path=path), status=1).stderr
            )
        self.assertEqual(self.read("a.cu"), SAFE)
