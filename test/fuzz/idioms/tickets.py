"""Atomics, and slots that an atomic counter hands out."""

from builder import Builder, idiom


@idiom(0.7)
def atomics(g: Builder) -> None:
    operation = g.pick("atomicAdd", "atomicMax", "atomicExch")
    at = g.anywhere()
    g.emit(g.slip(f"{operation}(&s[{at}], 1);", f"s[{at}] ^= 1;"))
    g.emit(g.slip(f"atomicAdd(s + {g.anywhere()}, t);", "acc += s[0];", "s[t] = 0;"))


def start_counter(g: Builder, first: object = 0) -> None:
    g.uses.add("schedule")
    g.declare("counter", 4)
    g.emit(f"if (t == 0) counter[0] = counter[1] = {first};", "__syncthreads();")


@idiom(3, "small")
def slots(g: Builder) -> None:
    start_counter(g, g.pick(0, 0, 1))
    size = g.pick(1, 1, 2)
    take = g.slip(
        f"atomicAdd(counter, {size})",
        f"atomicAdd(counter, {size - 1})",
        "atomicExch(counter, t / 2)",
        f"atomicAdd(counter, {size}) / 2",
        "atomicAdd(counter, t & 1)",
        f"atomicAdd(counter + (t & 1), {size})",
        f"atomicAdd(counter, t & 1 ? -{size} : {size}) + T",
    )
    spoil = g.slip(
        "",
        "if (t == 0) atomicAdd(counter, -1);",
        "if (t == 0) atomicExch(counter, 0);",
        "if (t == 0) atomicAdd(counter, 0x7fffffff), atomicAdd(counter, 0x7fffffff);",
    )
    with g.block(f"if ({g.varying_test()})" if g.chance(0.4) else ""):
        g.emit(f"const int slot = {take};", "s[slot] = t;", "s[slot + 1] = t;" * (size == 2), spoil)


@idiom(2, "few")
def counter_runs(g: Builder) -> None:
    """Slots differ only between two resets of their counter."""
    start_counter(g)
    reset = ["__syncthreads();", "if (t == 0) counter[0] = 0;", "__syncthreads();"]
    form = g.pick("two draws", "rounds", "carried")
    if form == "two draws":
        g.emit("const int first = atomicAdd(counter, 1);", *g.slip([], reset))
        g.emit(f"const int second = atomicAdd(counter + {g.slip(0, 1)}, 1);")
        g.emit("__syncthreads();", "s[first] = t;", "s[second] = t;")
        g.emit(g.slip("", "s[first + 1] = t;"))
    elif form == "rounds":
        with g.block("for (int k = 0; k < u; k++)"):
            g.emit(f"s[atomicAdd(counter, 1) {g.slip('', '% 2', '& ~1')}] = k;", *reset)
    else:
        g.emit("int before = 3 * T + t;")
        with g.block("for (int k = 0; k < u; k++)"):
            g.emit("const int slot = atomicAdd(counter, 1);")
            g.emit(f"s[slot] = s[before{g.slip('', ' ^ 1')}];", "before = slot;")
            g.emit(*g.slip(reset[:1], reset))


@idiom(2, "warps", "small")
def counter_limit(g: Builder) -> None:
    """How far a counter gets: its last slot is just clear of another access."""
    first, amount = g.pick(0, 0, 5), g.pick(1, 1, 2, 3)
    start_counter(g, first)
    g.uses.add("samples")
    head, trips = g.pick(("", 1), ("for (int k = 0; k < 3; k++)", 3), ("while (left-- > 0)", 3))
    resets, earlier = g.chance(0.3), g.chance(0.3)
    reset = f"if (t == 0{g.slip('', ' && v', ' && u < 3') if resets else ''}) counter[0] = {first};"
    most = max(g.shape.counts)
    end = first + amount * most * (1 if resets else trips) + most * earlier
    g.declare("queue", first + 12 * most, filled=True)
    g.emit("int left = u & 3;", "atomicAdd(counter, 1);" * earlier)
    with g.block(head):
        g.emit(f"const int slot = atomicAdd(counter, {amount});")
        g.emit(
            *g.pick(
                ["queue[slot] = t;", f"acc += queue[{g.slip(end, end - amount)}];"],
                ["queue[slot] = t;", f"acc += queue[{g.slip(end, end - amount)}];"],
                [f"queue[slot % {g.slip(end, max(end - amount - first, 1))}] = t;"],
            )
        )
        if resets:
            g.emit("__syncthreads();", reset, "__syncthreads();")


def draw_for_group(g: Builder, counter: str, each: int) -> None:
    """Defines `slot`, the first of the thread's own."""
    again = g.slip("mask", "ACTIVE_MASK()")
    g.emit("const unsigned mask = ACTIVE_MASK(), lane = t % 32;")
    lower = g.slip(g.pick("(1u << lane) - 1", "~(~0u << lane)"), "((1u << lane) - 1) & ~1u")
    g.emit(f"const int rank = __popc({again} & ({lower}));", "int base = 0;")
    first, last = "__builtin_ffs(mask) - 1", "31 - __builtin_clz(mask)"
    leader, other, leads = g.pick(
        (first, last, "rank == 0"),
        (first, last, f"lane == {first}"),
        (last, first, f"lane == {last}"),
    )
    size = g.slip("__popc(mask)", "__popc(mask >> 1)", "__popc(mask) - 1", "1", "32")
    leads = g.slip(leads, f"{leads} && t < 32 + u", "lane == 0")
    g.emit(f"if ({leads}) base = atomicAdd({counter}, {each} * ({size}));")
    g.emit(f"base = SHUFFLE(idx, mask, base, {g.slip(leader, other, 'lane')}, 31);")
    g.emit(f"const int slot = base + {each} * {g.slip('rank', 'lane', '(rank / 2)')};")


@idiom(3, "warps", "small", "once")
def group_slots(g: Builder) -> None:
    """One of the lanes that are active together draws for all, whichever iteration each is in."""
    start_counter(g)
    g.uses.add("samples")
    each, draws = g.pick(1, 1, 2), g.pick(1, 1, 2)
    head, trips = g.pick(("", 1), ("for (int k = 0; k < 3; k++)", 3))
    resets = bool(head) and g.chance(0.3)
    k = "k" if head else "u"
    room = each * max(g.shape.counts) * draws * (1 if resets else trips)
    g.declare("queue", 4 * room + 64)
    with g.block(head):
        for _ in range(draws):
            test = g.pick(f"(t + {k}) % 3", f"t % 5 != {k}", f"{g.datum()} & 1", "true")
            side = g.slip("0", "t & 1", f"{k} & 1")
            at = g.pick("slot", f"slot % {g.slip(room, room // 2)}")
            with g.block(f"if ({test})"):
                draw_for_group(g, f"counter + ({side})", each)
                for i in range(each):
                    g.emit(f"queue[{g.slip(0, f'({side}) * {2 * room}')} + {at} + {i}] = t;")
        if resets:
            g.barrier()
            g.emit("if (t == 0) counter[0] = 0;")
            g.barrier()
        g.emit(g.slip("", "if (t == 0) atomicExch(counter, 0);", "if (t == 0) counter[0] = 0;"))


def rake(g: Builder, kind: str) -> None:
    """Scans `r` in place: each lane of the first warp walks along a stretch of it."""
    g.barrier()
    with g.block("if (t < 32)"):
        g.emit(f"{kind} part = 0;")
        g.emit(f"for (int j = {g.slip(0, 1)}; j < T / 32; j++) part += r[t * (T / 32) + j];")
        g.emit(f"{kind} running = part;")
        with g.block(f"for (int d = 1; d < {g.slip(32, 16)}; d *= 2)"):
            g.emit(f"const {kind} lower = SHUFFLE(up, 0xffffffffu, running, d, 0);")
            g.emit(f"if (t {g.slip('>=', '>')} d) running += lower;")
        g.emit(g.slip("running -= part;", "running -= part + (t == 9);", "running -= part * 2;"))
        step = g.slip("running += r[at]", "running + r[at]")
        g.emit(f"for (int j = 0, at = t * (T / 32); j < T / 32; j++, at++) r[at] = {step};")


@idiom(2, "once")
def scanned_places(g: Builder) -> None:
    """A scan of the block gives each thread the end of its own places."""
    kind, most = g.pick("int", "unsigned"), g.pick(1, 1, 3)
    amount = g.pick(f"{g.datum()} & {most}", f"(t * 5 + u) % {most + 1}")
    g.emit(f"const int own = {g.slip(amount, f'({amount}) - (t == 2)')};")
    g.emit(f"{kind} sum = own;")
    if g.shape.all_divisible_by(32) and g.chance(0.5):
        with g.block(f"for (int d = 1; d < {g.slip(32, 16)}; d *= 2)"):
            g.emit("const int lower = SHUFFLE(up, 0xffffffffu, sum, d, 0);")
            g.emit(f"if (t % 32 {g.slip('>=', '>')} d) sum += lower;")
        g.emit(f"if (t % 32 == {g.slip(31, 30)}) r[t / 32] = sum;")
        g.barrier()
        for warp in range(min(max(g.shape.counts) // 32, 4)):
            g.emit(f"if (t / 32 > {warp}) sum += r[{warp}];")
    elif g.shape.all_divisible_by(32) and g.chance(0.6):
        g.emit("r[t] = sum;")
        rake(g, kind)
        g.barrier()
        g.emit("sum = r[t];")
    else:
        g.emit("r[t] = sum;")
        with g.block(f"for (int d = {g.slip(1, 2)}; d < {g.slip('T', 'T / 2')}; d *= 2)"):
            g.barrier()
            g.emit(f"const {kind} lower = t {g.slip('>=', '>')} d ? r[t - d] : 0;")
            g.barrier()
            g.emit("r[t] += lower;")
        g.emit(g.slip("", "if (t == 1 && u == 3) r[t] = 0;"), "sum = r[t];")
    if most == 1 and g.chance(0.3):
        g.emit("r[T + t] = sum;")
        g.barrier()
        g.emit(f"const {kind} without = T - r[2 * T - {g.slip(1, 2)}];")
        g.emit(f"s[1 + (own ? without + sum - {g.slip(1, 2)} : t - sum)] = t;")
        return
    g.emit(f"for (int i = 0; i < {g.slip('own', 'own + (t == 1)')}; i++) s[sum - own + i] = t;")


def scan_of_block(g: Builder) -> None:
    """Turns each thread's `sum` into that of the threads below it, and defines `total`."""
    g.emit("r[t] = sum;")
    if g.shape.all_divisible_by(32) and g.chance(0.6):
        rake(g, "unsigned")
    else:
        with g.block(f"for (int d = {g.slip(1, 2)}; d < {g.slip('T', 'T / 2')}; d *= 2)"):
            g.barrier()
            g.emit(f"const unsigned lower = t {g.slip('>=', '>')} d ? r[t - d] : 0;")
            g.barrier()
            g.emit("r[t] = r[t] + lower;")
    g.barrier()
    g.emit(f"const unsigned total = r[T - {g.slip(1, 2)}];")
    g.emit(f"sum = r[t] {g.slip('- sum', '', '- (sum & 1)')};")


@idiom(2, "small", "once")
def counting_sort(g: Builder) -> None:
    """An item's place is the scanned counter of its key, plus the ticket that it drew from it."""
    form, items, rows = g.pick("packed", "words", "atomic"), g.pick(1, 2, 3), g.pick(1, 2, 4)
    kind = "unsigned short" if form == "packed" else "int"
    if form == "atomic":
        g.uses.add("schedule")
    table = f"(({kind} *)s)"
    own, first = f"{table}[counters[i]]", f"{table}[counters[0]]"
    g.emit(f"int counters[{items}], places[{items}];")
    g.emit(f"for (int j = {g.slip(0, 1)}; j < {rows}; j++) s[j * T + t] = {g.slip(0, 'u & t')};")
    if form == "atomic":
        g.barrier()
    keeps = g.pick("", "", "", "t != 1")
    with g.block(f"for (int i = 0; i < {items}; i++)"):
        g.emit(f"const unsigned key = {g.pick(g.datum(), '(t * 7 + u * 3)')} * (i + 3u) >> 1;")
        column = g.pick("(key >> 2) % T", "0") if form == "atomic" else g.slip("t", "t / 2")
        word = f"key % {rows} * T + {column}"
        at = f"({word}) * 2 + (key >> 2) % 2" if form == "packed" else word
        g.emit(f"counters[i] = {at};", "places[i] = 0;")
        step = g.slip(1, 0, "(i & 1)", -1)
        with g.block(f"if ({keeps})" if keeps else ""):
            if form == "atomic":
                g.emit(f"places[i] = atomicAdd(&s[counters[i]], {step});")
            else:
                g.emit(f"places[i] = {own};", f"{own} = places[i] + {step};")
    g.emit(g.slip("", f"if (u == 2) {first} = 0;"))
    g.barrier()
    g.emit(f"unsigned counts[{rows}], sum = 0;")
    g.emit(f"for (int j = 0; j < {rows}; j++) sum += counts[j] = s[t * {rows} + j];")
    scan_of_block(g)
    if form == "packed":
        g.emit(f"sum += {g.slip('total << 16', '0', 'total << 17', '(total << 16) - 65536')};")
    store, add = f"s[t * {rows} + j] = sum", "sum += counts[j]"
    steps = g.slip(f"{store}, {add}", f"{add}, {store}", store)
    g.emit(f"for (int j = 0; j < {rows}; j++) {steps};")
    g.emit(g.slip("", "if (t == 1 && u == 3) s[t] = 0;"))
    g.barrier()
    start = g.slip(own, first, f"{own} / 2")
    g.emit(f"for (int i = 0; i < {items}; i++) places[i] {g.slip('+=', '=')} {start};")
    g.barrier()
    at = g.pick("places[i]", "places[i] + places[i] / 32", f"places[i] % {g.slip('(3 * T)', 'T')}")
    with g.block(f"if ({g.slip(keeps, 'true')})" if keeps else ""):
        g.emit(f"for (int i = 0; i < {items}; i++) s[{at}] = t;")
    g.emit(g.slip("", f"if (t == 0) s[{items} * T - 1] = 0;"))


@idiom(2, "small", "once")
def bin_of_histogram(g: Builder) -> None:
    """Only one bin takes the totals of a scanned histogram from below a number to at least it."""
    rows = g.pick(1, 2, 4)
    g.declare("found", 4)
    g.emit(f"for (int j = {g.slip(0, 1)}; j < {rows}; j++) s[j * T + t] = {g.slip(0, '-(t & 1)')};")
    g.barrier()
    with g.block(f"for (int i = 0; i < {g.pick(1, 2, 'u')}; i++)"):
        key = f"{g.pick(g.datum(), '(t * 7 + u * 3)')} * (i + 3u) % ({rows} * T)"
        amount = g.slip(g.pick(1, 2, "t & 1"), "t & 1 ? -3 : 3")
        g.emit(f"atomicAdd(&s[{key}], {amount});")
    g.barrier()
    g.emit(f"int counts[{rows}];", "unsigned sum = 0;")
    g.emit(f"for (int j = 0; j < {rows}; j++) sum += counts[j] = s[t * {rows} + j];")
    scan_of_block(g)
    g.barrier()
    g.emit(f"r[t] = {g.slip('sum', 'sum % 4')};", "int running = r[t];")
    total = g.slip("running += counts[j]", "counts[j]", "running ^= counts[j]")
    g.emit(f"for (int j = 0; j < {rows}; j++) s[t * {rows} + j] = {total};")
    g.emit(g.slip("", f"if (t % 4 == 1) s[t * {rows}] = 0;"))
    g.barrier()
    wanted = g.slip(g.pick(1, 3, "u"), "(1 + t)")
    test = f"(i ? s[i - 1] : 0) {g.slip('<', '<=')} {wanted} && s[i] >= {wanted}"
    g.emit(f"for (int i = t; i < {rows} * T; i += T) if ({test}) found[0] = i;")
