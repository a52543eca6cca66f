"""Generates host code that launches three kernels. `host_helpers.h` has what it calls."""

import itertools
import random
from collections.abc import Callable


class Program:
    """A function of `a` and `b` that makes the launches, or calls a wrapper in another file."""

    def __init__(self, seed: int, number: int) -> None:
        chance = random.Random(f"{seed} {number}")
        self.number, self.name = number, f"host{number}"
        self.kernels = [f"first{number}", f"second{number}", f"rare{number}"]
        self.inputs = chance.sample(list(itertools.product(range(-2, 5), repeat=2)), 12)
        self.exact = chance.random() < 0.4  # it has no loop and no opaque call
        self.wrapper = f"wrapper{number}" if chance.random() < 0.25 else ""
        # The inputs are not all enumerators, which C++ allows.
        kind = chance.choice(["int", "int", "int", "Mode", "SmallMode"])
        start = f"void {self.name}(int a, {kind} b) {{\n  Config config, other;\n"
        self.caller = ""  # the text of the other file
        if self.wrapper:
            head = f'extern "C" void {self.wrapper}(int m, int n, Config config, const Config *to)'
            calls = Body(chance, self.exact, [], self.wrapper).text(1)
            self.caller = f"{head};\n{start}{calls}"
            start = f"{head} {{\n  ENTER_WRAPPER int a = m, b = n; Config other = *to;\n"
        # Only this function names the last kernel, and few of its calls get to the launch.
        gate, test = f"gate{number}", chance.choice(["== 2", "== 7", "> 32", "< 0"])
        launch = f"if (mode {test}) {self.kernels[2]}<<<1, 32>>>(mode, x);"
        body = Body(chance, self.exact, self.kernels[:2], gate=gate)
        self.source = (
            f"static void {gate}(int mode, int x) {{ {launch} }}\n"
            f"{start}  Kernel kernel = {self.kernels[0]};\n{body.text(2 if self.wrapper else 3)}"
        )


class Body:
    """The statements of one function. With a callee, it calls that in place of each launch."""

    def __init__(
        self,
        chance: random.Random,
        exact: bool,
        kernels: list[str],
        callee: str = "",
        gate: str = "",
    ) -> None:
        self.random, self.exact, self.kernels, self.callee = chance, exact, kernels, callee
        self.gate = gate
        self.names = itertools.count()

    def text(self, depth: int) -> str:
        return (
            "  int x = a, y = 1, z = b, table[3] = {4, 8, a}, *p = &x;\n"
            "  Word word{b}; Fields fields{1, a};\n"
            f"{self.statements(depth, False, 6)}  {self.gate and self.gate_call()}\n"
            f"  {self.launch()}\ndone:;\n}}\n"
        )

    def pick(self, *makers: str | Callable[[], str]) -> str:
        maker = self.random.choice(makers)
        return maker if isinstance(maker, str) else maker()

    def place(self) -> str:
        return self.pick(
            "x", "y", "z", "x", "y", "*p", "config.width", "config.depth", "config.block.x",
            "other.width", "table[1]", "table[z & 1]", "(a > 0 ? x : y)", "word.whole",
            "word.half[1]", "word.bytes[y & 3]",
            "y" if self.exact else "global",
        )  # fmt: skip

    def value(self, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.3:
            return self.pick("a", "b", "1", "2", "7", "32", "fields.high", self.place, self.place)
        left, right = self.value(depth - 1), self.value(depth - 1)
        return self.pick(
            f"({left} {self.pick('+', '-', '*', '&', '|', '^', '<', '==', '&&', '||')} {right})",
            f"({left} {self.pick('+', '-', '>=', '!=')} {right})",
            f"({left} {self.pick('/ 3', '% 4', '>> 1', '<< 2', '/ -2', '% 5u')})",
            f"{self.pick('(short)', '(unsigned char)', '(signed char)', '(bool)', '!', '~')}{left}",
            f"({self.test()} ? {left} : {right})",
            f"ceil_div({left}, 4)",
            f"least<int>({left}, {right})",
            f"rounded_up<{self.pick('int', 'unsigned')}, {self.pick('2, 16', '3, 16', '2, 8')}>"
            f"({left} {self.pick('+ 0', '* 8 + 1', '* 65536 + 1')})",
            f"quotient({left}, {right})",
        )

    def test(self) -> str:
        return f"{self.value(1)} {self.pick('<', '>', '==', '!=', '<=')} {self.value(0)}"

    def block(self) -> str:
        return self.pick("config.block", lambda: f"dim3({self.value()}, {self.value(0)})",
                         lambda: f"(unsigned){self.value()}")  # fmt: skip

    def launch(self) -> str:
        first, second = self.value(), self.place()
        if self.callee:
            call = f"{self.callee}({first}, {second}, {self.pick('config', 'other')}"
            # To its caller, it may change what it is given.
            return f"{{ Config own = other; {call}, &{'own' if self.exact else 'other'}); }}"
        named = self.pick(*self.kernels)
        kernel, block, size = self.pick(named, named, "kernel"), self.block(), self.value(1)
        arguments = f"{first}, {second}"

        def chevrons(kernel: str = kernel, block: str = block) -> str:
            return f"{kernel}<<<1, {block}, (unsigned){size}>>>({arguments});"

        if self.random.random() < 0.5:
            return chevrons()
        return self.pick(
            f"start({kernel}, {block}, {arguments});",
            f"forward({kernel}, {block}, (int){first}, {second});",
            f"Launcher{{{kernel}, {block}}}({arguments});",
            f"[&](Kernel chosen) {{ {chevrons(kernel='chosen')} }}({kernel});",
            f"apply([=](dim3 shape) {{ {chevrons(block='shape')} }}, {block});",
            f"start_sized<{named}>({size}, {arguments});",
            f"dispatch({size}, [&](auto size) {{ {chevrons(block='size.value')} }});",
            f"{{ int u = {first}, v = {second}; void *list[] = {{&u, &v}};"
            f" cudaLaunchKernel((const void *){kernel}, 1, {block}, list, (unsigned){size}, 0); }}",
        )

    def gate_call(self) -> str:
        mode = self.pick("1", "2", "7", "y", "config.width", "table[1]", lambda: self.value(1))
        arguments = f"{mode}, {self.place()}"
        direct = f"{self.gate}({arguments});"
        if self.exact:
            return direct
        return self.pick(
            direct,
            direct,
            f"{{ Kernel call = {self.gate}; call({arguments}); }}",
            f"{{ struct Last {{ int &to; ~Last() {{ {self.gate}(to, 0); }} }} last{{y}}; y++; }}",
            f"{{ struct Own : Job {{ void run(int &by) override {{ {self.gate}(by, width); }} }}"
            " own; static_cast<Job &>(own).run(y); }",
            f"{{ {self.gate}(1, 0); call_unseen({self.gate}, {arguments}); }}",
        )

    def virtual_call(self) -> str:
        work = "width += by; by ^= 1;"
        if not self.callee and self.random.random() < 0.3:
            work += f" {self.kernels[1]}<<<1, 64, 8>>>(by, width);"
        return (
            f"{{ struct Own : Job {{ void run(int &by) override {{ {work} }} }} own; Job plain;"
            f" ({self.test()} ? own : plain).run({self.pick('x', '*p')}); y = own.width; }}"
        )

    def statement(self, depth: int, in_loop: bool) -> str:
        def body(looping: bool = in_loop) -> str:
            return f"{{\n{self.statements(depth - 1, looping, 3)}  }}"

        i = f"i{next(self.names)}"
        makers: list[str | Callable[[], str]] = [
            lambda: f"{self.place()} = {self.value()};",
            lambda: f"{self.place()} {self.pick('+=', '-=', '*=', '^=')} {self.value(1)};",
            lambda: self.pick("x++;", "--y;", "config.depth += 200;", "exchange(x, *p);"),
            lambda: self.pick("other = config;", "config = other;", "config.block = dim3(x, 2);"),
            lambda: f"fields.{self.pick('low', 'high')} += {self.value(1)};",
            lambda: self.pick(
                "__builtin_memcpy(table, &config.block, 8);",
                "__builtin_memmove(table + 1, table, 8);",
                "__builtin_memset(&word, x, 3);",
                "{ auto &[width, depth, block] = other; width += depth + block.y; }",
                "config = widened(other, z);",
                "step(Counter(y));",
            ),
            lambda: f"config.widen({self.value(1)});",
            lambda: f"p = {self.pick('&y', '&z', 'table + 1', '&config.width', 'b < 1 ? p : &y')};",
            lambda: f"[&, x](int by) {{ y += x + by; }}({self.value(1)});",
            lambda: f"if ({self.test()}) {self.pick('return', 'goto done')};",
            lambda: f"if ({self.test()} && (z = {self.value(1)})) y++;",
            self.launch,
        ]
        if not self.callee:
            makers.append(self.gate_call)
            makers.append(lambda: f"kernel = {self.test()} ? kernel : {self.kernels[1]};")
        if in_loop:
            makers.append(lambda: f"if ({self.test()}) {self.pick('break', 'continue')};")
        if depth:
            makers += [
                lambda: f"if ({self.test()}) {body()}",
                lambda: f"if ({self.test()}) {body()} else {body()}",
                lambda: (
                    f"switch ((int){self.value(1)}) {{ case 0: {body()} case 2: {body()} break;"
                    f" default: {body()} case -1: {body()} }}"
                ),
            ]
        if not self.exact:
            makers += [
                lambda: self.pick("hide(&x);", "hide(p);", "hide(&config.width);", "hide(table);"),
                "poke();",
                self.virtual_call,
                lambda: f"{{ Guard guard{{{self.pick('x', 'y', '*p')}}}; z++; }}",
            ]
        if depth and not self.exact:
            makers += [
                lambda: (
                    f"for (int {i} = 0; {i} < {self.pick('3', 'a % 5', 'b % 5')}; {i}++)"
                    f" {{ y += {i}; {body(True)} }}"
                ),
                lambda: f"for (int {i} = 1; {i} < a && {i} < 8; {i} *= 2) {body(True)}",
                lambda: f"for (int {i} : table) {{ z = {i}; {body(True)} }}",
                lambda: f"{{ int {i} = b % 5; do {body(True)} while (--{i} > 0); }}",
                lambda: f"try {{ {body()} y = checked(x); {body()} }} catch (int) {body()}",
            ]
        return self.pick(*makers)

    def statements(self, depth: int, in_loop: bool, most: int) -> str:
        count = self.random.randint(1, most)
        return "".join(f"  {self.statement(depth, in_loop)}\n" for _ in range(count))
