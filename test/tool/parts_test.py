"""Parts of a run: some kernels, a limit on time, and shards."""

import json

from harness import CLANG, RACY, SAFE, Case, kernel, verdicts


class SomeKernels(Case):
    def setUp(self):
        super().setUp()
        template = "template <int N> " + kernel("tiled").replace("tiled<<<", "tiled<4><<<")
        self.write("a.cu", f"{SAFE}{RACY}namespace lib {{\n{template}}}\n")

    def test_patterns(self):
        for patterns, names in [
            (["reverse"], ["reverse"]),
            (["tiled"], ["tiled<4>"]),
            (["tiled<4>", "re*"], ["reverse", "tiled<4>"]),
        ]:
            results = self.results("a.cu", *(f"--kernel={pattern}" for pattern in patterns))
            self.assertCountEqual(verdicts(results), names)
            kinds = [entry["kind"] for entry in results["left_out"]]
            self.assertEqual(kinds, ["kernel"] * (3 - len(names)))
        self.assertEqual(
            verdicts(self.results("a.cu", "--kernel=?acy", status=1)), {"racy": "faulty"}
        )
        self.assertEqual(len(self.results("a.cu", status=1)["kernels"]), 3)

    def test_a_pattern_that_matches_nothing_is_no_pass(self):
        for command in "check", "annotate":
            self.refused("--kernel matches no", command, "a.cu", "--kernel=rever")

    def test_annotate(self):
        self.quick("annotate", "--write", "a.cu", "--kernel=tiled")
        before, after = self.read("a.cu").split("namespace")
        self.assertEqual([text.count("SMEM_SHARED") for text in (before, after)], [0, 1])


class Timeout(Case):
    def test_a_late_compile_is_no_pass_and_stops_no_other(self):
        self.write("a.cu", SAFE)
        self.write("slow.cu", kernel("slow"))
        script = f'#!/bin/sh\ncase "$*" in *slow.cu) sleep 600;; esac\nexec "{CLANG}" "$@"\n'
        self.write("clang", script).chmod(0o755)
        arguments = ["a.cu", "slow.cu", "--clang=./clang", "--timeout=5", "--fail-on=none"]
        done = self.quick("check", *arguments, status=2)
        self.assertIn("stopped after 5 seconds", done.stdout)
        self.assertIn("1 proved", done.stdout)
        self.refused("--timeout must be a number", "check", "a.cu", "--timeout=0")


class Shards(Case):
    FILES = ("a.cu", "b.cu", "k.cu", "main.cu")

    def setUp(self):
        super().setUp()
        self.write("a.cu", SAFE)
        self.write("b.cu", RACY)
        mirror = kernel("mirror").replace("threads()", "warp()").replace("63 -", "blockDim.x - 1 -")
        self.write("k.cu", mirror.split("void launch")[0])
        self.write(
            "main.cu", "__global__ void mirror(float *); int main() { mirror<<<1, 64>>>(0); }"
        )

    def split(self, count, *more):
        names = [f"{number}.json" for number in range(1, count + 1)]
        for number, name in enumerate(names, 1):
            self.quick("check", *self.FILES, f"--shard={number}/{count}", "-o", name, *more)
        return names

    def test_joined_they_are_the_whole_run(self):
        whole = {
            form: self.quick("check", *self.FILES, "--format", form, status=1).stdout
            for form in ("text", "json", "sarif")
        }
        self.assertEqual(verdicts(json.loads(whole["json"]))["mirror"], "faulty")
        for count in 2, 5:
            names = self.split(count)[::-1]
            for form, expected in whole.items():
                done = self.smem("check", "--join", *names, "--format", form, status=1)
                self.assertEqual(done.stdout, expected)
        self.smem("check", "--join", *names, "--write-baseline", "accepted")
        self.smem("check", "--join", *names, "--baseline", "accepted")
        self.quick("check", *self.FILES, "--baseline", "accepted")

    def test_a_file_that_does_not_compile_fails_the_join(self):
        self.write("b.cu", "nonsense")
        self.assertIn(
            "did not compile", self.smem("check", "--join", *self.split(2), status=2).stderr
        )

    def test_a_join_needs_each_shard_of_one_run(self):
        self.split(2, "--banks")
        (self.home / "2.json").rename(self.home / "other.json")
        self.split(2)
        self.write("edited.json", self.read("2.json").replace("faulty", "proved"))
        self.write("empty.json", "{}")
        for names, message in [
            ("1.json", "shard 2 of 2 is missing"),
            ("1.json 1.json", "are both shard 1"),
            ("1.json other.json", "not shards of one run"),
            ("1.json edited.json", "is damaged"),
            ("1.json empty.json", "is not a shard"),
            ("1.json 2.json --banks", "is for the shards"),
            ("1.json 2.json -o 1.json", "would overwrite"),
        ]:
            self.assertIn(message, self.smem("check", "--join", *names.split(), status=2).stderr)
        self.write("a.cu", RACY)
        done = self.smem("check", "--join", "1.json", "2.json", status=2)
        self.assertIn("another version of", done.stderr)

    def test_mistakes(self):
        for arguments, message in [
            ("--shard=1/2", "needs -o"),
            ("--shard=3/2 -o s", "must be a number"),
            ("--shard=2 -o s", "such as 2/4"),
            ("--shard=1/2 -o s --fail-on=race", "is for the run that joins"),
        ]:
            self.refused(message, "check", "a.cu", *arguments.split())
