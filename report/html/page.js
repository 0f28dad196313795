// report/html/page.js: joins the controls to the graph and the table. Names only ever become text.

const PAGE_ROWS = 200;
const MODULE_COLOURS = ["#f8b26a", "#8fc1f0", "#9bd6a0", "#c8b0ee", "#f3dc78", "#84d6d0", "#dcb99b",
                        "#c5d97c", "#aab4f2", "#f2b8c6"];
const COLOURS = { plain: "#d9dee6", phase: "#aebccf", cut: "#f28b82", match: "#f772dc" };

/** @type {(id: string) => HTMLElement} */
const element = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(id: string) => HTMLInputElement} */
const input = id => /** @type {HTMLInputElement} */ (element(id));

/** @type {Profile} */
const profile = JSON.parse(element("profile").textContent ?? "");

const shown = {
    frames: /** @type {Frame[]} */ ([]),
    focus: newFrame("", "root", null),
    rows: /** @type {Row[]} */ ([]),
    rowLimit: PAGE_ROWS,
    order: /** @type {Order} */ ({ column: "self", descending: true }),
};

/** @type {Map<string, string>} Given out as first needed, and then kept through every choice. */
const moduleColours = new Map();

/** @type {(module: string) => string} */
function moduleColour(module) {
    if (!module)
        return COLOURS.plain;
    const next = moduleColours.size;
    const colour = moduleColours.get(module) ?? MODULE_COLOURS[next] ??
        `hsl(${next * 137.5 % 360} 45% 76%)`;
    moduleColours.set(module, colour);
    return colour;
}

/** @type {(frame: Frame) => string} */
const moduleOf = frame => profile.modules[profile.functions[frame.fn][1]];

/** @type {(frame: Frame) => string} */
function frameColour(frame) {
    if (frame.matches)
        return COLOURS.match;
    if (frame.kind === "phase" || frame.kind === "cut")
        return COLOURS[frame.kind];
    return moduleColour(moduleOf(frame));
}

/** @type {(frame: Frame) => void} */
function showTip(frame) {
    const about = {
        root: "",
        phase: "A phase",
        cut: "These stacks do not reach their thread's root, so outer callers are missing",
        narrow: "Zoom in, or see the table",
        function: moduleOf(frame) + (frame.inlined ? ", inlined" : ""),
    }[frame.kind];
    const total = `${seconds(frame.totalNs)} (${percent(frame.totalNs, shown.frames[0].totalNs)})`;
    const self = frame.fn ? `, ${seconds(frame.selfNs)} in itself` : "";
    const whole = frame.kind === "function" && frame.fullName !== frame.name ? frame.fullName : "";
    element("tip").textContent =
        [frame.name, about, total + self, whole].filter(Boolean).join("\n");
    element("tip").hidden = false;
}

/** @type {(event: MouseEvent) => void} */
function moveTip({ clientX, clientY }) {
    const tip = element("tip");
    const page = document.documentElement;
    tip.style.left = "0";
    const left = Math.min(clientX + 12, page.clientWidth - tip.offsetWidth - 4);
    const top = Math.min(clientY + 16, page.clientHeight - tip.offsetHeight - 4);
    tip.style.left = `${Math.max(left, 0)}px`;
    tip.style.top = `${Math.max(top, 0)}px`;
}

/** @type {(focus: Frame) => void} */
function showGraph(focus) {
    shown.focus = focus.kind === "narrow" && focus.parent ? focus.parent : focus;
    element("tip").hidden = true;
    input("reset").disabled = !shown.focus.parent;
    drawGraph(element("graph"), shown.focus,
              { colour: frameColour, click: showGraph, hover: showTip });
}

function showLegend() {
    /** @type {Map<string, number>} */
    const sums = new Map();
    for (const row of shown.rows)
        if (row.module && row.total)
            sums.set(row.module, (sums.get(row.module) ?? 0) + row.self);
    const entries = [...sums].sort((a, b) => b[1] - a[1]).map(([module, ns]) =>
        [moduleColour(module), `${module} ${percent(ns, shown.frames[0].totalNs)}`]);
    if (shown.frames.some(frame => frame.kind === "phase"))
        entries.push([COLOURS.phase, "phase"]);
    if (shown.frames.some(frame => frame.kind === "cut"))
        entries.push([COLOURS.cut, "cut stack"]);
    element("legend").replaceChildren(...entries.map(([colour, label]) => {
        const item = document.createElement("li");
        item.append(swatch(colour), label);
        return item;
    }));
}

function showTable() {
    const term = input("search").value;
    const rows = sortRows(shown.rows.filter(row => nameMatches(row, term)), shown.order);
    const lines = document.createDocumentFragment();
    for (const row of rows.slice(0, shown.rowLimit))
        lines.append(tableRow(row, shown.frames[0].totalNs, moduleColour(row.module)));
    element("count").textContent =
        `${grouped(lines.childElementCount)} of ${grouped(rows.length)} functions`;
    element("rows").replaceChildren(lines);
    element("more").hidden = rows.length <= shown.rowLimit;
    for (const head of document.querySelectorAll("th"))
        head.removeAttribute("aria-sort");
    element(`by-${shown.order.column}`)
        .setAttribute("aria-sort", shown.order.descending ? "descending" : "ascending");
}

function showSearch() {
    const term = input("search").value;
    markMatches(shown.frames, term);
    const { matchedNs, totalNs } = shown.frames[0];
    element("found").textContent =
        term && `Matches: ${seconds(matchedNs)} (${percent(matchedNs, totalNs)})`;
    shown.rowLimit = PAGE_ROWS;
    showGraph(shown.focus);
    showTable();
}

function showChoice() {
    const choice = { wall: input("wall").checked, thread: Number(input("thread").value),
                     phase: Number(input("phase").value) };
    const whole = choice.thread < 0 && choice.phase < 0;
    shown.frames = buildFrames(profile, choice);
    shown.focus = shown.frames[0];
    shown.rows = buildRows(profile, shown.focus, whole);
    element("total").textContent =
        `${seconds(shown.focus.totalNs)} of ${choice.wall ? "wall-clock" : "CPU"} time`;
    element("by-calls").children[0].textContent = whole ? "Calls" : "Calls in the whole run";
    showLegend();
    showSearch();
}

/**
 * Offers the threads or phases that have time, the busiest first.
 * @type {(id: "thread" | "phase", label: (number: number) => string,
 *         owners: (tally: number[]) => number[]) => void}
 */
function fillPicker(id, label, owners) {
    /** @type {Map<number, number>} */
    const sums = new Map();
    for (const tally of profile.tallies)
        for (const owner of owners(tally))
            sums.set(owner, (sums.get(owner) ?? 0) + tally[4]);
    element(id).append(new Option(`All ${id}s`, "-1"));
    for (const [number] of [...sums].sort((a, b) => b[1] - a[1]))
        element(id).append(new Option(label(number), String(number)));
}

function start() {
    document.title = `${profile.program} - tickprof`;
    element("program").textContent = profile.program;
    element("heading").textContent = profile.heading;
    fillPicker("thread", number => `${profile.threads[number][1]} ${profile.threads[number][0]}`,
               ([thread]) => [thread]);
    fillPicker("phase",
               number => phasePath(profile, number).map(at => profile.phases[at][0]).join(" / ") ||
                   "[no phase]",
               ([, phase]) => phase ? phasePath(profile, phase) : [0]);
    element("phase").hidden = !profile.tallies.some(([, phase]) => phase);

    for (const id of ["cpu", "wall", "thread", "phase"])
        element(id).onchange = showChoice;
    element("controls").onsubmit = event => event.preventDefault();
    element("search").oninput = showSearch;
    element("reset").onclick = () => showGraph(shown.frames[0]);
    element("graph").onmousemove = moveTip;
    element("graph").onmouseout = () => { element("tip").hidden = true; };
    element("more").onclick = () => {
        shown.rowLimit *= 2;
        showTable();
    };
    for (const column of /** @type {const} */ (["self", "total", "calls", "module", "name"])) {
        element(`by-${column}`).onclick = () => {
            const descending = column === shown.order.column ? !shown.order.descending
                : column !== "module" && column !== "name";
            shown.order = { column, descending };
            showTable();
        };
    }
    window.onresize = () => showGraph(shown.focus);
    showChoice();
}

start();
