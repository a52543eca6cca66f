"""Runs the text of a pipeline under random schedules, and shares nothing with the plugin.

A warp is two agents: its first lane, and the other 31. What an agent comes after is a set of
accesses, kept as a number. Each access has two bits, the second for a proxy fence on the way.
"""

import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pipelines import TILE_BYTES, Pipeline

# Tiles and barriers are numbers. A tile has two cells: the first lane's word, and the rest.
NAMES = {"io": 0, "ring": 0, "out": 50, "full": 100, "empty": 150}
FIRST_BITS = int("01" * 20000, 2)
Call = tuple[Any, ...]
Waiting = Callable[[], bool]


class Fault(Exception):
    pass


def translate(lines: list[str]) -> Callable[..., Iterator[Call]]:
    """The kernel as a generator of its calls."""
    text, depth = ["def kernel(n, m, rank, warp, lane):", " leader = lane == 0"], 1
    for written in lines:
        line = written.replace(" / ", " // ").replace("&&", "and")
        line = re.sub(
            r"^for \(int (\w+) = 0; \w+ < (.*); \w+\+\+\) {", r"for \1 in range(\2):", line
        )
        line = re.sub(r"^if (.*) {", r"if \1:", line).removeprefix("int ")
        line = re.sub(r"^(\w+)\((?:io, )?(.*)\);", r"yield ('\1', \2)", line)
        text.append(" " * depth + ("pass" if line == "}" else line))
        depth += line.endswith(":") - (line == "}")
    scope: dict[str, Any] = dict(NAMES)
    exec("\n".join(text), scope)
    kernel: Callable[..., Iterator[Call]] = scope["kernel"]
    return kernel


@dataclass
class Barrier:
    expected: int
    pending: int
    set_up: int
    due: int = 0
    phase: int = 0
    arrived: int = 0
    completed: int = 0


@dataclass
class Meeting:
    members: list["Agent"] = field(default_factory=list)
    known: int = 0
    is_over: bool = False


@dataclass(eq=False)
class Agent:
    block: int
    warp: int
    lane: int
    known: int = 0
    is_done: bool = False
    open: dict[str, int] = field(
        default_factory=dict
    )  # for each queue: what no commit has followed
    groups: dict[str, list[int]] = field(default_factory=dict)

    @property
    def threads(self) -> int:
        return 31 if self.lane else 1


class Run:
    def __init__(self, pipeline: Pipeline) -> None:
        self.agents = [
            Agent(block, warp, lane)
            for block in range(pipeline.blocks)
            for warp in range(pipeline.warps)
            for lane in range(2)
        ]
        self.next_bit = 1
        self.barriers: dict[tuple[int, int], Barrier] = {}
        self.meetings: dict[tuple[Any, ...], Meeting] = {}
        self.reads: dict[tuple[int, int, int], int] = {}
        self.writes: dict[tuple[int, int, int], int] = {}
        self.plain_writes = 0
        self.plain_reads = 0
        self.may_outlive = [0] * pipeline.blocks
        self.in_flight: list[Callable[[], None]] = []

    def new_access(self, agent: Agent, block: int) -> int:
        bit, self.next_bit = self.next_bit, self.next_bit << 2
        if block != agent.block:
            self.may_outlive[block] |= bit
            if all(other.is_done for other in self.agents if other.block == block):
                raise Fault("race")
        return bit

    def access(self, agent: Agent, cells: list[tuple[int, int, int]], kind: str) -> int:
        bit = self.new_access(agent, cells[0][0])
        for cell in cells:
            written = self.writes.get(cell, 0)
            if (written | (self.reads.get(cell, 0) if "write" in kind else 0)) & ~agent.known:
                raise Fault("race")
            if "engine" in kind and written & self.plain_writes & ~(agent.known >> 1):
                raise Fault("proxy")
            seen = self.writes if "write" in kind else self.reads
            seen[cell] = seen.get(cell, 0) | bit
        self.plain_writes |= bit * (kind == "write")
        self.plain_reads |= bit * (kind == "read")
        return bit

    def enqueue(self, agent: Agent, queue: str, tile: int) -> None:
        bit = self.access(agent, [(agent.block, tile, 0), (agent.block, tile, 1)], "engine read")
        agent.open[queue] = agent.open.get(queue, 0) | bit

    def barrier(self, agent: Agent, block: int, name: int) -> Barrier:
        found = self.barriers.get((block, name))
        if not found or not found.set_up & agent.known:
            raise Fault("race" if found else "undefined")
        return found

    def signal(self, barrier: Barrier, arrivals: int, due: int, known: int) -> None:
        """The lanes of an agent arrive one by one."""
        barrier.due += due
        for _ in range(max(arrivals, 1)):
            barrier.arrived |= known
            barrier.pending -= arrivals > 0
            if barrier.pending < 0:
                raise Fault("undefined")
            if not barrier.pending and not barrier.due:
                barrier.phase, barrier.pending = barrier.phase + 1, barrier.expected
                barrier.completed = barrier.arrived

    def arrive(self, agent: Agent, name: int, block: int, due: int = 0) -> None:
        barrier = self.barrier(agent, block, name)
        agent.known |= self.new_access(agent, block)
        self.signal(barrier, agent.threads, due, agent.known)

    def load(self, agent: Agent, tile: int, name: int, block: int) -> None:
        barrier = self.barrier(agent, block, name)
        bit = self.access(agent, [(block, tile, 0), (block, tile, 1)], "engine write")
        self.may_outlive[block] |= bit
        self.in_flight.append(lambda: self.signal(barrier, 0, -TILE_BYTES, bit))

    def arrive_later(self, agent: Agent, name: int, known: int) -> None:
        barrier = self.barrier(agent, agent.block, name)
        self.in_flight.append(lambda: self.signal(barrier, agent.threads, 0, known))

    def meet(
        self, agent: Agent, key: tuple[Any, ...], is_full: Callable[[list[Agent]], bool], given: int
    ) -> tuple[Meeting, Waiting]:
        meeting = self.meetings.setdefault(key, Meeting())
        meeting.members.append(agent)
        meeting.known |= given

        def is_over() -> bool:
            if not meeting.is_over and is_full(meeting.members):
                meeting.is_over = True
                del self.meetings[key]
            return meeting.is_over

        is_over()
        return meeting, is_over

    def synchronise(self, agent: Agent, *key: Any) -> Iterator[Waiting]:
        """Among the agents whose block and warp begin like the key."""
        party = [a for a in self.agents if (a.block, a.warp)[: len(key)] == key]
        meeting, is_over = self.meet(
            agent, key, lambda here: all(a in here or a.is_done for a in party), agent.known
        )
        yield is_over
        agent.known |= meeting.known

    def perform(self, agent: Agent, op: str, *args: int) -> Iterator[Waiting]:
        own = agent.block
        if op == "init":
            bit = self.new_access(agent, own)
            agent.known |= bit
            self.barriers[own, args[0]] = Barrier(args[1], args[1], bit)
        elif op in ("arrive", "expect"):
            self.arrive(agent, args[0], own, *args[1:])
        elif op == "arrive_at":
            self.arrive(agent, *args)
        elif op == "wait":
            barrier = self.barrier(agent, own, args[0])
            yield lambda: barrier.phase % 2 != args[1]
            agent.known |= barrier.completed
        elif op in ("sync_warp", "sync_block", "sync_cluster"):
            depth = {"sync_warp": 2, "sync_block": 1, "sync_cluster": 0}[op]
            yield from self.synchronise(agent, *(own, agent.warp)[:depth])
        elif op == "sync_named":
            meeting, is_over = self.meet(
                agent, (op, own, args[0]), lambda here: 16 * len(here) == args[1], agent.known
            )
            yield is_over
            agent.known |= meeting.known
        elif op == "fence":
            agent.known |= (agent.known & FIRST_BITS) << 1
        elif op == "fill":
            agent.known |= self.access(agent, [(own, args[0], agent.lane)], "write")
        elif op == "drain":
            agent.known |= self.access(agent, [(own, args[0], 1 - agent.lane)], "read")
        elif op == "copy":
            bit = self.access(agent, [(own, args[0], agent.lane)], "late write")
            agent.open[op] = agent.open.get(op, 0) | bit
        elif op == "arrive_after_copies":
            self.arrive_later(agent, args[0], agent.open.get("copy", 0))
        elif op in ("load", "multicast"):
            for block in range(len(self.may_outlive)):
                if (args[2] if op == "multicast" else 1 << own) >> block & 1:
                    self.load(agent, args[0], args[1], block)
        elif op in ("store", "multiply", "multiply_in_tensor_memory"):
            self.enqueue(agent, op, args[0])
        elif op == "arrive_after_products":
            self.arrive_later(
                agent, args[0], agent.known | agent.open.get("multiply_in_tensor_memory", 0)
            )
        elif op == "commit_stores":
            agent.groups.setdefault("store", []).append(agent.open.pop("store", 0))
        elif op == "commit_products":
            given = agent.open.pop("multiply", 0) | agent.known & self.plain_reads
            meeting, is_over = self.meet(agent, (op, own), lambda here: len(here) == 8, given)
            yield is_over
            agent.groups.setdefault("multiply", []).append(meeting.known)
        else:
            groups = agent.groups.get({"wait_stores": "store", "wait_products": "multiply"}[op], [])
            while len(groups) > args[0]:
                agent.known |= groups.pop(0)
            if op == "wait_products":
                yield from self.synchronise(agent, own, agent.warp)

    def follow(self, agent: Agent, calls: Iterator[Call]) -> Iterator[Waiting | None]:
        for call in calls:
            yield from self.perform(agent, *call)
            yield None
        agent.is_done = True
        block = [other for other in self.agents if other.block == agent.block]
        if all(other.is_done for other in block):
            unknown = self.may_outlive[agent.block]
            for other in block:
                unknown &= ~other.known
            if unknown:
                raise Fault("race")

    def schedule(self, rng: random.Random, programs: list[Iterator[Call]]) -> None:
        """Each warp has a speed, and work in flight has one too. Now and then they change."""
        steps = {a: self.follow(a, calls) for a, calls in zip(self.agents, programs, strict=True)}
        waits: dict[Agent, Waiting | None] = dict.fromkeys(steps)
        order: list[Agent | None] = [*steps, None]
        restlessness = rng.choice([0, 0.02, 0.1, 0.5])
        rng.shuffle(order)
        while waits:
            if rng.random() < restlessness:
                rng.shuffle(order)
            for agent in order:
                if agent is None and self.in_flight:
                    self.in_flight.pop(rng.randrange(len(self.in_flight)))()
                    break
                if agent in waits and agent and (not (test := waits[agent]) or test()):
                    waits[agent] = next(steps[agent], None)
                    if agent.is_done:
                        del waits[agent]
                    break
            else:
                raise Fault("deadlock")


def find_fault(pipeline: Pipeline, runs: int) -> str | None:
    """The first fault that any of so many runs shows, with its inputs."""
    rng = random.Random(pipeline.number)
    kernel = translate(pipeline.lines)
    for _ in range(runs):
        m = rng.randint(1, pipeline.stages + 3) if pipeline.is_persistent else 1
        n = rng.randrange(2 + (2 * pipeline.stages + 2) // m + (m > 1) * pipeline.stages // 2)
        run = Run(pipeline)
        try:
            run.schedule(rng, [kernel(n, m, a.block, a.warp, a.lane) for a in run.agents])
        except Fault as fault:
            return f"{fault} with n = {n}, m = {m}"
    return None
