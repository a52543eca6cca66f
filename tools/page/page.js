// Draws the results. Everything from them enters the document as text, through `element`.
"use strict";

const results = JSON.parse(document.getElementById("results").textContent);
const WORST_FIRST = ["faulty", "unproven", "silenced", "conditional", "proved"];
const MEANINGS = {
  proved: "No race, no divergent barrier and no hang at a barrier.",
  conditional: "Safe if a condition on its launch holds, which nothing enforces.",
  silenced: "Not proved: the findings that stand in the way were silenced.",
  unproven: "Neither proved nor refuted.",
  faulty: "A fault was found.",
};
const MOMENT_KINDS = ["wait", "signal", "work", "fault"];
const UNTOUCHED = -1;
const SEVERAL_THREADS = -2;
const BANKS = 32;
const WARP = 32;
const MOST_CELLS = 4096;

// A source's control and direction characters would show other code than the compiler read.
const OBEYED = /[\0-\x08\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
const visible = (child) => (typeof child === "string" ? child.replace(OBEYED, "\ufffd") : child);

function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  for (const child of children.flat()) if (child || child === 0) made.append(visible(child));
  return made;
}

function styled(made, style) {
  Object.assign(made.style, style);
  return made;
}

const themed = (name) => getComputedStyle(document.body).getPropertyValue(name);
const numbers = (text) => (text ? text.split(" ").map(Number) : []);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const kibibytes = (bytes) => `${Number((bytes / 1024).toFixed(1))} KiB`;
const percent = (part, whole) => `${(100 * part) / Math.max(whole, 1)}%`;
const objectColour = (index) => `hsl(${(210 + 67 * index) % 360} 70% 74%)`;
const verdictClass = (verdict) => (WORST_FIRST.includes(verdict) ? verdict : "unproven");

// A warp has a hue, and its lanes run from light to dark.
function threadColour(rank, threads) {
  if (threads <= WARP) return `hsl(${(200 + 137.5 * rank) % 360} 62% 72%)`;
  const hue = (200 + 137.5 * Math.floor(rank / WARP)) % 360;
  return `hsl(${hue} 58% ${84 - (rank % WARP) * 0.9}%)`;
}

function shortPath(file) {
  return file.startsWith(`${results.root}/`) ? file.slice(results.root.length + 1) : file;
}

const where = (place) => (place ? `${shortPath(place.file)}:${place.line}` : "");
const fileName = (path) => path.split("/").pop();
const sameLine = (a, b) => a && b && a.file === b.file && a.line === b.line;

function sourceLine(place) {
  if (!place) return null;
  const characters = Array.from(place.source ?? "");
  const at = (place.character ?? 1) - 1;
  const rest = characters.slice(at).join("");
  const marked = rest.match(/^(\w+|.?)/u)[0];
  const label = element("span", "faint", `${fileName(place.file)}:${place.line}`);
  label.title = where(place);
  return element("pre", "", label, characters.slice(0, at).join("").trimStart(),
                 element("mark", "", marked), rest.slice(marked.length));
}

// `cell(i)` gives {colour, label, tip} for each of `count` elements, `row` of them to a line.
function grid(count, row, room, cell) {
  const rows = Math.ceil(count / row);
  const side = Math.max(3, Math.min(24, Math.floor(room / row)));
  const canvas = element("canvas");
  const scale = window.devicePixelRatio;
  canvas.width = row * side * scale;
  canvas.height = rows * side * scale;
  styled(canvas, {width: `${row * side}px`, height: `${rows * side}px`});
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.font = "10px system-ui, sans-serif";
  const inner = side > 4 ? side - 1 : side;
  for (let i = 0; i < count; i++) {
    const {colour, label} = cell(i);
    const [x, y] = [(i % row) * side, Math.floor(i / row) * side];
    pen.fillStyle = colour;
    pen.fillRect(x, y, inner, inner);
    pen.fillStyle = "#10141b";
    if (label && side >= 20) pen.fillText(label, x + inner / 2, y + side / 2, inner);
  }
  canvas.onmousemove = (event) => {
    const i = Math.floor(event.offsetY / side) * row + Math.floor(event.offsetX / side);
    canvas.title = i < count ? cell(i).tip : "";
  };
  return element("div", "scroll", canvas);
}

function rowLength(rowElements, count) {
  return rowElements > 1 && rowElements < count && rowElements <= 160 ? rowElements
                                                                      : Math.min(count, BANKS);
}

function subscripts(object, index) {
  let text = "";
  for (const extent of object.extents.slice(1).reverse()) {
    text = `[${index % extent}]${text}`;
    index = Math.floor(index / extent);
  }
  return object.extents.length ? `${object.name}[${index}]${text}` : object.name;
}

function collision(finding) {
  const object = finding.object;
  if (!object?.element_bytes || typeof finding.offset !== "number") return null;
  const index = Math.floor(finding.offset / object.element_bytes);
  const all = object.dynamic ? (Math.floor(index / BANKS) + 2) * BANKS
                             : object.bytes / object.element_bytes;
  const caption = element("p", "caption", element("b", "code", finding.element),
                          `, at byte ${finding.offset}`);
  if (index < 0 || index >= all) return element("div", "", caption);
  const row = rowLength(object.extents.at(-1), all);
  const first = Math.max(0, Math.floor(index / row) - 8) * row;
  const [hit, cross, empty] = ["--faulty", "--crosshair", "--line"].map(themed);
  const cell = (i) => {
    const at = first + i;
    const inLine = at % row === index % row || Math.floor(at / row) === Math.floor(index / row);
    return {colour: at === index ? hit : inLine ? cross : empty, tip: subscripts(object, at)};
  };
  const count = Math.min(all - first, 16 * row);
  return element("div", "", grid(count, row, Math.min(270, 10 * row), cell), caption);
}

// One finding stands for many instantiations, each with words of its own.
function caseIn(kernel, finding) {
  return {...finding, ...finding.cases?.find((one) => one.kernels.includes(kernel.name))};
}

// A lane for each role, and a row for each moment.
function timeline(finding) {
  const moments = finding.timeline ?? [];
  const roles = [...new Set(moments.map(({role}) => role))];
  if (!roles.length) return null;
  const lanes = styled(element("div", "timeline"), {
    gridTemplateColumns: `repeat(${roles.length}, minmax(190px, 1fr))`,
  });
  roles.forEach((role, i) => lanes.append(styled(element("div", "lane", element("b", "", role)), {
    gridColumn: i + 1, gridRow: `1 / ${moments.length + 2}`,
  })));
  moments.forEach(({kind, role, text, place}, i) => {
    const classes = `moment ${MOMENT_KINDS.includes(kind) ? kind : ""}`;
    const line = place && element("span", "faint", `${fileName(place.file)}:${place.line}`);
    lanes.append(styled(element("div", classes, element("span", "", text), line), {
      gridColumn: roles.indexOf(role) + 1, gridRow: i + 2,
    }));
  });
  return element("div", "story", lanes,
                 element("p", "caption", "The last steps of each role in the witness, from the top."));
}

function findingCard(finding) {
  const open = ["smem-unproven", "smem-assumes", "smem-bank", "smem-uninit", "smem-proxy-reuse"]
    .includes(finding.tag);
  const kind = finding.silenced ? "silenced" : open ? "unproven" : "faulty";
  const badge = element("span", "badge", finding.tag, finding.silenced && ", silenced");
  const text = element("div", "", element("p", "", badge, element("b", "", finding.message)),
                       sourceLine(finding.place));
  const shown = [finding.place];
  const show = (place) => {
    if (!place || shown.some((other) => sameLine(other, place))) return;
    text.append(sourceLine(place));
    shown.push(place);
  };
  for (const note of finding.notes) {
    const again = shown.some((other) => sameLine(other, note.place));
    text.append(element("p", "", again && element("span", "faint", `line ${note.place.line}: `),
                        note.message));
    show(note.place);
  }
  show(finding.other_place);
  return element("div", `card finding ${kind}`, text, collision(finding), timeline(finding));
}

// Objects that take the bytes of released ones go on a further bar.
function memoryBars(kernel) {
  const bars = [];
  const statics = kernel.objects.filter((object) => !object.dynamic && object.offset !== null);
  for (const object of statics.sort((a, b) => a.offset - b.offset)) {
    let bar = bars.find(({end}) => end <= object.offset);
    if (!bar) bars.push(bar = {view: element("div", "bar")});
    bar.end = object.offset + object.bytes;
    const piece = styled(element("span", "", object.name), {
      left: percent(object.offset, kernel.total),
      width: percent(object.bytes, kernel.total),
      background: objectColour(kernel.objects.indexOf(object)),
    });
    piece.title = `${object.name}: ${counted(object.bytes, "byte")} at ${object.offset}`;
    bar.view.append(piece);
  }
  return bars.map(({view}) => view);
}

function limitBar(kernel) {
  const whole = Math.max(kernel.limit, kernel.static_limit, kernel.total);
  const over = kernel.total > kernel.static_limit;
  return element("div", "bar thin",
                 styled(element("span"), {width: percent(kernel.total, whole),
                                          background: `var(--${over ? "faulty" : "conditional"})`}),
                 styled(element("span"), {left: percent(kernel.static_limit, whole),
                                          background: "var(--ink)"}));
}

function memoryCard(kernel) {
  const row = (tag, cells) => element("tr", "", cells.map((cell) => element(tag, "", cell)));
  const rows = kernel.objects.map((object, index) => row("td", [
    [styled(element("span", "swatch"), {background: objectColour(index)}),
     element("span", "code", object.name, object.extents.map((extent) => `[${extent || ""}]`)),
     element("span", "faint", object.annotated && " annotated")],
    object.offset ?? "?", object.dynamic ? "dynamic" : object.bytes, object.alignment,
    object.padding, where(object.place)]));
  const dynamic = kernel.objects.some((object) => object.dynamic);
  const limit = kernel.limit
    ? ` A block on ${kernel.architecture} can have ${kibibytes(kernel.limit)} in all.` : "";
  return element(
    "div", "card",
    element("p", "", element("b", "", counted(kernel.total, "static byte")),
            dynamic && " and the launch's dynamic memory",
            `; the static limit, at the mark, is ${kibibytes(kernel.static_limit)}.${limit}`),
    limitBar(kernel), memoryBars(kernel),
    element("div", "scroll", element(
      "table", "", row("th", ["object", "offset", "bytes", "alignment", "padding", "declared"]),
      rows)));
}

function ownersCard(kernel, picture) {
  const object = kernel.objects[picture.object];
  const owners = numbers(picture.owners).slice(0, MOST_CELLS);
  if (!object || !owners.length) return null;
  const [x, y, z] = picture.block ?? [1, 1, 1];
  const [empty, several] = [themed("--empty"), themed("--faulty")];
  const cell = (i) => {
    const rank = owners[i];
    const name = picture.element_bytes === object.element_bytes
      ? subscripts(object, i) : `${object.name}, byte ${i * picture.element_bytes}`;
    if (rank === UNTOUCHED) return {colour: empty, tip: `${name}: not written`};
    if (rank === SEVERAL_THREADS) return {colour: several, label: "*", tip: `${name}: several`};
    const thread = [rank % x, Math.floor(rank / x) % y, Math.floor(rank / (x * y))];
    return {colour: threadColour(rank, x * y * z), label: String(rank),
            tip: `${name}: thread (${thread})`};
  };
  const cut = owners.length * picture.element_bytes < object.bytes ? ", its first part" : "";
  return element(
    "div", "card", sourceLine(picture.place),
    grid(owners.length, rowLength(picture.row_elements, owners.length), 400, cell),
    element("p", "caption", `${object.name}${cut}, in a block of ${x}×${y}×${z}. `,
            x * y * z > WARP ? "A hue is a warp. " : "A colour is a thread. ",
            owners.includes(SEVERAL_THREADS) && "Red: several threads. ",
            "Point at an element for its thread."));
}

function bankRow(kernel, picture) {
  const cells = numbers(picture.bank_words).map((words, bank) => {
    const heat = picture.bank_degree > 1 && words > 1 ? Math.log2(words) / Math.log2(WARP) : 0;
    const colour = heat ? `hsl(${45 - 45 * heat} 90% ${72 - 10 * heat}%)` : "hsl(150 45% 72%)";
    const cell = element("td", "", words > 1 && words);
    cell.title = `bank ${bank}: ${counted(words, "word")}`;
    return styled(cell, {background: words ? colour : "var(--empty)", color: "#10141b"});
  });
  const access = element("td", "", picture.writes ? "write " : "read ",
                         element("span", "code", kernel.objects[picture.object]?.name),
                         element("span", "faint", picture.place && ` line ${picture.place.line}`));
  access.title = picture.place?.source?.trim() ?? "";
  const degree = picture.bank_degree > 1 ? element("b", "", `${picture.bank_degree}-way`) : "none";
  return element("tr", "", access, element("td", "", degree), cells);
}

function banksCard(kernel) {
  // An unrolled loop repeats its accesses; one row for each kind is enough.
  const rows = new Map(kernel.pictures.map((picture) => [
    [where(picture.place), picture.object, picture.writes, picture.bank_words].join(), picture]));
  if (!rows.size) return null;
  const heads = Array.from({length: BANKS}, (_, bank) => element("th", "", bank % 4 === 0 && bank));
  return element(
    "div", "card",
    element("div", "scroll", element(
      "table", "banks",
      element("tr", "", element("th", "", "access"), element("th", "", "conflict"), heads),
      [...rows.values()].map((picture) => bankRow(kernel, picture)))),
    element("p", "caption", "The distinct words that each bank serves in the worst request."));
}

function section(title, content, classes = "") {
  const parts = [content].flat().filter(Boolean);
  return parts.length ? [element("h3", "", title), element("div", classes, parts)] : [];
}

function kernelView(kernel) {
  const verdicts = Object.entries(kernel.verdicts)
    .map(([name, verdict]) => (verdict === kernel.verdict ? name : `${name} (${verdict})`));
  const checks = kernel.checks.map(
    (check) => element("p", "", element("span", "faint", `${where(check.place)} `), check.text));
  return [
    element("h2", verdictClass(kernel.verdict), kernel.name,
            element("span", "badge", kernel.verdict)),
    element("p", "faint", `${where(kernel.place)} · ${verdicts.join(", ")}`,
            kernel.block && ` · block ${kernel.block.join("×")}`,
            ` · ${MEANINGS[verdictClass(kernel.verdict)]}`),
    kernel.relied_on && element("p", "", `Relies on: ${kernel.relied_on}`),
    kernel.for_launches_seen && element("p", "", "The proof holds only for the launches seen."),
    section("Findings", kernel.findings.map((index) => results.findings[index])
      .filter((finding) => !finding.folded)
      .map((finding) => findingCard(caseIn(kernel, finding)))),
    section("Memory", memoryCard(kernel)),
    section("Run-time checks", checks, "card"),
    section("Banks", banksCard(kernel)),
    section("Which thread writes which element",
            kernel.pictures.filter((picture) => picture.writes)
              .map((picture) => ownersCard(kernel, picture)), "pictures"),
  ];
}

function troubleEntries() {
  const files = results.files.filter((file) => !file.compiled).map((file) => ({
    name: fileName(file.file), verdict: "not compiled", kind: "faulty", place: shortPath(file.file),
    view: () => [element("h2", "", shortPath(file.file)),
                 element("p", "", `This file did not compile for ${file.architectures.join(", ")}, `,
                         "so its kernels went unchecked."),
                 section("Errors", file.errors && element("pre", "", file.errors), "card")],
  }));
  const loose = results.findings.filter((finding) => !finding.kernels.length);
  if (!loose.length) return files;
  return [...files, {
    name: "Type rules and attributes", verdict: counted(loose.length, "finding"), place: "",
    kind: loose.every((finding) => finding.silenced) ? "silenced" : "faulty",
    view: () => [element("h2", "", "Type rules and attributes"),
                 section("Findings", loose.map(findingCard))],
  }];
}

function leftOutEntries() {
  if (!results.left_out?.length) return [];
  const line = (entry) => element(
    "p", "", element("span", "faint", entry.line ? where(entry) : shortPath(entry.file), " "),
    entry.kind !== "file" && element("b", "code", entry.name, " "), entry.reason);
  return [{
    name: "Left out", verdict: `${results.left_out.length} unchecked`, kind: "silenced", place: "",
    view: () => [element("h2", "", "Left out"),
                 section("Not checked", results.left_out.map(line), "card")],
  }];
}

const entries = [
  ...troubleEntries(),
  ...WORST_FIRST.flatMap((kind) => results.kernels
    .filter((kernel) => verdictClass(kernel.verdict) === kind)
    .map((kernel) => ({name: kernel.name, verdict: kernel.verdict, kind, place: where(kernel.place),
                       view: () => kernelView(kernel)}))),
  ...leftOutEntries(),
];
const picked = new Set();

function filterList() {
  const wanted = document.getElementById("filter").value.toLowerCase();
  for (const entry of entries) {
    entry.link.hidden = (picked.size > 0 && !picked.has(entry.verdict)) ||
                        !`${entry.name} ${entry.place}`.toLowerCase().includes(wanted);
  }
}

function showChosen() {
  const chosen = entries[Number(location.hash.slice(1))] ?? entries[0];
  for (const entry of entries) entry.link.setAttribute("aria-current", entry === chosen);
  const detail = document.getElementById("detail");
  detail.replaceChildren(element("div", "", chosen ? chosen.view().flat()
                                                   : "No kernel was checked."));
  detail.scrollTop = 0;
  chosen?.link.scrollIntoView({block: "nearest"});
}

function start() {
  const summary = results.summary;
  document.getElementById("totals").textContent =
    `${counted(summary.kernels, "kernel")} in ${counted(summary.files, "file")}, ` +
    counted(summary.findings, "finding") +
    (summary.not_compiled ? `; ${counted(summary.not_compiled, "file")} did not compile` : "") +
    (summary.left_out ? `; ${summary.left_out} left out` : "");
  for (const verdict of WORST_FIRST.filter((name) => summary.verdicts[name])) {
    const button = element("button", `badge ${verdict}`, `${summary.verdicts[verdict]} ${verdict}`);
    button.onclick = () => {
      if (!picked.delete(verdict)) picked.add(verdict);
      button.setAttribute("aria-pressed", picked.has(verdict));
      filterList();
    };
    document.getElementById("verdicts").append(button);
  }
  entries.forEach((entry, index) => {
    entry.link = element("a", entry.kind, element("div", "code", entry.name),
                         element("div", "faint", element("b", "", entry.verdict),
                                 fileName(entry.place)));
    entry.link.href = `#${index}`;
    entry.link.title = `${entry.name}\n${entry.place}`;
    document.getElementById("list").append(entry.link);
  });
  document.getElementById("filter").oninput = filterList;
  window.onhashchange = showChosen;
  showChosen();
}

start();
