// report/html/script/change_details.js: how the chosen function or process changed, and where.

import {
    comparedOf,
    deltaLine,
    deltaSentence,
    deltaTable,
    frameDelta,
    mostChangedFirst,
    NO_DELTA,
    unitOf,
} from "./changes.js";
import { MAX_LISTED, titleParts } from "./details.js";
import { breakable, element, link, make, refill } from "./dom.js";
import { grouped } from "./format.js";
import { zoomOf } from "./frames.js";
import { isProcess, labelName, moduleOf } from "./profile.js";

/** @typedef {{label: number, delta: Delta, zoom?: string[]}} ChangedPart */

/** @type {(id: string, title: string, all: ChangedPart[], view: View, go: Navigate) => HTMLElement} */
function changedList(id, title, all, view, go) {
    const unit = unitOf(comparedOf(view));
    const lines = all
        .filter(({ delta: [old, latest] }) => old || latest)
        .sort((a, b) => mostChangedFirst(a.delta, b.delta));
    const shown = lines.slice(0, MAX_LISTED).map(({ label, delta, zoom }) => {
        const choose = () => go(zoom ? { fn: label, zoom } : { fn: label });
        const line = deltaLine(link(breakable(labelName(label)), choose), delta, unit);
        line.title = `${moduleOf(label)}\n${deltaSentence(delta, unit)}`.trim();
        return line;
    });
    const note =
        lines.length > MAX_LISTED ? `the first ${MAX_LISTED} of ${grouped(lines.length)}` : "";
    const list = make(
        "div",
        "",
        make("h3", "", title, " ", make("small", "", lines.length ? note : "none seen")),
    );
    if (lines.length) list.append(deltaTable("", shown));
    list.id = id;
    return list;
}

/** @type {(view: View, lines: HTMLElement[]) => HTMLElement} */
const chosenTable = (view, lines) =>
    Object.assign(deltaTable("", lines, comparedOf(view).partsTitle), { id: "chosen-change" });

/** @type {(view: View, go: Navigate) => HTMLElement[]} */
function changedFunction(view, go) {
    const { inAll, byCaller, inProcess, changes, counted } = comparedOf(view);
    const unit = unitOf(comparedOf(view));
    const [, , total = NO_DELTA, self = NO_DELTA] = inAll.find(([fn]) => fn === view.fn) ?? [];
    const counts = changes.find(([fn]) => fn === view.fn)?.[4];
    /** @type {(parts: PartDelta[]) => ChangedPart[]} */
    const sharesOf = parts =>
        parts.flatMap(([fn, label, delta]) => (fn === view.fn ? { label, delta } : []));
    const callees = byCaller.flatMap(([label, caller, delta]) =>
        caller === view.fn ? { label, delta } : [],
    );
    return [
        chosenTable(view, [deltaLine("Self", self, unit), deltaLine("Total", total, unit)]),
        ...(counts ? [make("p", "", `Old ${counts[0]}, new ${counts[1]} ${counted}`)] : []),
        ...(inProcess.length
            ? [changedList("in-processes", "Total in each process", sharesOf(inProcess), view, go)]
            : []),
        changedList("callers", "Callers", sharesOf(byCaller), view, go),
        changedList("callees", "Callees", callees, view, go),
    ];
}

/** @type {(view: View, go: Navigate) => HTMLElement[]} */
function changedProcess(view, go) {
    const { processes, inProcess } = comparedOf(view);
    const [, total = NO_DELTA] = processes.find(([label]) => label === view.fn) ?? [];
    const functions = inProcess.flatMap(([label, process, , delta = NO_DELTA]) =>
        process === view.fn ? { label, delta } : [],
    );
    return [
        chosenTable(view, [deltaLine("Total", total, unitOf(comparedOf(view)))]),
        changedList("its-functions", "Self of each function", functions, view, go),
    ];
}

/** @type {(view: View, focus: Frame, go: Navigate) => void} */
export function showChangeDetails(view, focus, go) {
    const members = focus.members?.map(frame => ({
        label: frame.label,
        delta: frameDelta(view, frame),
        zoom: zoomOf(frame),
    }));
    let parts = members ? [changedList("members", "Narrow frames", members, view, go)] : [];
    if (view.fn)
        parts = [
            ...titleParts(view.fn),
            ...(isProcess(view.fn) ? changedProcess : changedFunction)(view, go),
        ];
    element("details").hidden = !parts.length;
    refill(element("details"), parts);
}
