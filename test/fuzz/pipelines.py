"""Random warp-specialised pipelines, each safe or changed in one place.

The statements are calls of test/lit/Inputs/signals.h. `<a|b>` is `a`, which a change makes `b`.
"""

import random
import re

CHOICE = re.compile(r"<([^<>| ][^<>|]*)\|([^<>|]+)>")
CALL = re.compile(r"\w+\(.*\);")
TILE_BYTES = 256
ONE_OFF = "<{0}|{0} + 1>"


def when(condition: str, lines: list[str]) -> list[str]:
    return [f"if ({condition}) {{", *lines, "}"]


def loop(counter: str, bound: str, lines: list[str]) -> list[str]:
    return [f"for (int {counter} = 0; {counter} < {bound}; {counter}++) {{", *lines, "}"]


class Cursor:
    """A role's stage and parity in the ring."""

    def __init__(self, rng: random.Random, stages: int) -> None:
        style = rng.choice(["count", "flag", "bits"])
        wraps = f"s == {stages}"
        self.stage = f"c % {stages}" if style == "count" else "s"
        self.start = ["int c = 0;", "int s = 0;", "int p = 0;"]
        if style == "count":
            self.parity, self.step = f"(c / {stages} & 1)", ["c = c + 1;"]
        elif style == "flag":
            self.parity = "p"
            self.step = ["s = s + 1;", *when(wraps, ["s = 0;", "p = p ^ <1|0>;"])]
        else:
            self.parity = "(p >> s & 1)"
            self.step = ["p = p ^ 1 << s;", "s = s + 1;", *when(wraps, ["s = 0;"])]


class Pipeline:
    def __init__(self, seed: int, number: int) -> None:
        self.number, self.name = number, f"pipeline_{number}"
        self.rng = rng = random.Random(f"{seed} {number}")
        self.stages = rng.choice([1, 2, 2, 2, 3, 3, 4, 5])
        self.source_kind = rng.choice(["fill", "copy", "load", "load", "load", "multicast"])
        self.sink_kind = rng.choice(["drain", "drain", "multiply", "tensor"])
        self.blocks = 2 if self.source_kind == "multicast" else 1
        self.consumers = {"drain": rng.choice([1, 2]), "multiply": 4, "tensor": 1}[self.sink_kind]
        if self.blocks > 1 and self.sink_kind == "tensor":
            self.sink_kind = "drain"
        self.release = rng.choice(["all", "warp", "group"])
        self.is_persistent = rng.random() < 0.4
        self.warps = self.consumers + 1
        self.lines = self.changed(self.body())

    def arrivals(self) -> int:
        if self.sink_kind == "tensor":
            return 1
        each = {"all": 32 * self.consumers, "warp": self.consumers, "group": 1}[self.release]
        return each * self.blocks

    def body(self) -> list[str]:
        rng = self.rng
        filled, emptied = 32 if self.source_kind in ("fill", "copy") else 1, self.arrivals()
        wrong = rng.choice([emptied + 1, max(1, emptied // 2), 2 * emptied])
        inits = [f"init(full + i, <{filled}|{2 * filled}>);"]
        inits += [f"init(empty + i, <{emptied}|{wrong}>);"]
        meeting = ["sync_cluster();" if self.blocks > 1 else "sync_block();"]
        return [
            *when("warp == 0 && lane == 0", loop("i", str(self.stages), inits)),
            *meeting,
            *when(f"warp == {self.consumers}", self.producer()),
            *when(f"warp < {self.consumers}", self.consumer()),
            *(meeting if self.blocks > 1 or rng.random() < 0.3 else []),
        ]

    def rounds(self, cursor: Cursor, step: list[str], after: list[str]) -> list[str]:
        inner = [*loop("k", ONE_OFF.format("n"), [*step, *cursor.step]), *after]
        if not self.is_persistent:
            return [*cursor.start, "int j = 0;", *inner]
        return [*cursor.start, *loop("j", "m", ["s = <s|0>;", "c = <c|0>;", *inner])]

    def producer(self) -> list[str]:
        rng = self.rng
        cursor = Cursor(rng, self.stages)
        stage, full = f"ring + 2 * ({cursor.stage})", f"full + {cursor.stage}"
        free = [f"wait(empty + {cursor.stage}, {cursor.parity} ^ <1|0>);"]
        if rng.random() < 0.3 and not self.is_persistent:
            free = when(f"k >= {ONE_OFF.format(self.stages)}", free)
        if self.source_kind == "fill":
            fence = ["fence();"] * (self.sink_kind != "drain")
            return self.rounds(
                cursor, [*free, f"fill(io, {stage});", *fence, f"arrive({full});"], []
            )
        if self.source_kind == "copy":
            step = [*free, f"copy(io, {stage});", f"arrive_after_copies({full});"]
            return self.rounds(cursor, step, [])
        if self.source_kind == "multicast":
            loads = [f"multicast(io, {stage} + <rank|0>, {full}, <3|1>);"]
        else:
            loads = [f"load(io, {stage}, {full});", f"load(io, {stage} + <1|0>, {full});"]
        signals = [f"expect({full}, <{2 * TILE_BYTES}|{rng.choice([1, 3]) * TILE_BYTES}>);", *loads]
        if rng.random() < 0.2:
            signals.reverse()
        if rng.random() < 0.7:
            return when("leader", self.rounds(cursor, [*free, *signals], []))
        return self.rounds(cursor, [*free, "sync_warp();", *when("leader", signals)], [])

    def released(self, stage: str) -> list[str]:
        arrivals = [f"arrive(empty + {stage});"]
        if self.blocks > 1:
            arrivals = [f"arrive_at(empty + {stage}, {to});" for to in ("0", "<1|0>")]
        if self.release == "all":
            return arrivals
        if self.release == "warp":
            return ["sync_warp();", *when("lane == 0", arrivals)]
        meeting = f"sync_named(1, {32 * self.consumers});"
        return [meeting, *when("warp == 0 && lane == 0", arrivals)]

    def epilogue(self) -> list[str]:
        """The first warp writes a result, and a bulk store takes it out."""
        buffers = self.rng.choice([1, 2])
        result = f"out + <j % {buffers}|0>"
        return when(
            "warp == 0",
            [
                *when("lane == 0", [f"wait_stores(<{buffers - 1}|{buffers}>);"]),
                "sync_warp();",
                f"fill(io, {result});",
                "fence();",
                "sync_warp();",
                *when("lane == 0", [f"store(io, {result});", "commit_stores();"]),
            ],
        )

    def consumer(self) -> list[str]:
        rng = self.rng
        cursor = Cursor(rng, self.stages)
        half = rng.randrange(2) if self.source_kind in ("load", "multicast") else 0
        stage = f"ring + 2 * ({cursor.stage}) + {half}"
        ready = f"wait(full + {cursor.stage}, {cursor.parity} ^ <0|1>);"
        after = self.epilogue() if self.sink_kind != "tensor" and rng.random() < 0.35 else []
        if self.sink_kind == "drain":
            step = [ready, f"drain(io, {stage});", *self.released(cursor.stage)]
            return self.rounds(cursor, step, after)
        if self.sink_kind == "tensor":
            step = [ready, f"multiply_in_tensor_memory(io, {stage});"]
            step += [f"<arrive_after_products|arrive>(empty + {cursor.stage});"]
            return when("leader", self.rounds(cursor, step, []))
        step = [ready, f"multiply(io, {stage});", "commit_products();"]
        if self.stages == 1 or rng.random() < 0.5:
            step += ["wait_products(<0|1>);", *self.released(cursor.stage)]
            return self.rounds(cursor, step, after)
        step += ["wait_products(<1|2>);", *when("k > 0", self.released("before"))]
        step += [f"before = {cursor.stage};"]
        last = when("n > 0", ["wait_products(<0|1>);", *self.released("before")])
        return ["int before = 0;", *self.rounds(cursor, step, [*last, *after])]

    def changed(self, lines: list[str]) -> list[str]:
        """Takes the other choice in one line, or drops a call, or moves one up."""
        rng = self.rng
        self.change = rng.choice(["none", "none", "choice", "choice", "drop", "move"])
        calls = [i for i, line in enumerate(lines) if CALL.fullmatch(CHOICE.sub(r"\1", line))]
        if self.change == "choice":
            at = rng.choice([i for i, line in enumerate(lines) if CHOICE.search(line)])
            lines[at] = CHOICE.sub(r"\2", lines[at], count=1)
        elif self.change == "drop":
            del lines[rng.choice(calls)]
        elif self.change == "move":
            at = rng.choice([i for i in calls if i - 1 in calls])
            lines[at - 1], lines[at] = lines[at], lines[at - 1]
        return [CHOICE.sub(r"\1", line) for line in lines]

    def source(self) -> str:
        cluster = "__attribute__((cluster_dims(2, 1, 1))) " * (self.blocks > 1)
        return "\n".join(
            [
                f"__global__ {cluster}void {self.name}(int *io, int n, int m) {{",
                f"__shared__ tile ring[{2 * self.stages}], out[2];",
                f"__shared__ mbarrier full[{self.stages}], empty[{self.stages}];",
                "const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;",
                f"const int rank = {'cluster_rank()' if self.blocks > 1 else 0};",
                f"const bool leader = {'elected()' if self.number % 2 else 'lane == 0'};",
                *self.lines,
                "}",
                f"void launch_{self.name}(int *io, int n, int m) {{",
                "if (n < 0 || n > 1 << 20 || m < 0 || m > 1 << 10) return;",
                f"{self.name}<<<{self.blocks}, {32 * self.warps}>>>(io, n, m);",
                "}\n",
            ]
        )
