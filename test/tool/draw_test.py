"""smem map and smem layout."""

from harness import Case


class Map(Case):
    def rows(self, *arguments):
        lines = self.smem("map", *arguments).stdout.splitlines()[1:]
        return [" ".join(line.split("|")[1].split()) for line in lines]

    def test_owners(self):
        self.assertEqual(self.rows("linear(2)", "-t4", "-n10"), ["0 0 1 1 2 2 3 3 0 0"])
        self.assertEqual(self.rows("contiguous(2)", "-t2", "-n5", "-i"), ["0:0 0:1 1:0 1:1 ."])
        self.assertEqual(self.rows("tiled2d(3)", "--block=2,2"), ["0 1 0", "2 3 2"] * 2)
        self.assertEqual(self.rows("swizzle<1,0,1>(linear(1))", "-t2", "-w2"), ["0 1", "1 0"])
        self.assertEqual(self.rows("reshape(rank_digit(3).reversed()).offset(1)"), [". 2 1 0"])

    def test_refusals(self):
        for arguments in [
            [],
            ["spiral(2)"],
            ["linear(0)"],
            ["linear(2)", "-t", "64,64"],
            ["linear(2)", "-n", "99999999999"],
            ["contiguous(1000000)", "-t1024"],
        ]:
            with self.subTest(arguments):
                done = self.smem("map", *arguments, status=2)
                self.assertEqual(done.stdout, "")
                self.assertRegex(done.stderr, r"^smem: error: .{10,}\n$")


class Layout(Case):
    def test_declarations_offsets_and_total(self):
        out = self.smem("layout", "flags:array<u8, 3>", "tile = SharedTile::<f32, 16, 8>").stdout
        self.assertEqual(
            out,
            "__shared__ unsigned char flags[3]; // 3 bytes at offset 0\n"
            "__shared__ float tile[8][16];      // 512 bytes at offset 4\n"
            "// total: 516 bytes\n",
        )

    def test_a_list_on_standard_input(self):
        lines = "\ufeffa: array<u8, 1>\r\n\r\n SharedArray::<bool, 2>\r\n"
        out = self.smem("layout", "--annotated", "-", stdin=lines).stdout
        self.assertIn("SMEM_SHARED int shared1[2];", out)
        self.assertIn("total: 24 bytes", out)

    def test_past_the_limit(self):
        self.smem("layout", "a:array<f32, 12288>")
        self.assertIn("49152", self.smem("layout", "a:array<f32, 12289>", status=1).stderr)

    def test_refusals(self):
        for arguments in [
            ["a:array<f33, 2>"],
            ["a:tile<f64, 4294967295, 4294967295>"],
            ["a b:array<f32, 2>"],
            ["a:array<f32, 2>", "a:array<f32, 2>"],
        ]:
            with self.subTest(arguments):
                done = self.smem("layout", *arguments, status=2)
                self.assertEqual(done.stdout, "")
                self.assertIn(arguments[-1], done.stderr)
