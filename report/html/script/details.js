// report/html/script/details.js: the chosen function's callers and callees, or the frames of a group.

import { neighboursOf } from "./calls.js";
import { breakable, element, link, make, refill } from "./dom.js";
import { amount, grouped, percent, selfAndTotal } from "./format.js";
import { zoomOf } from "./frames.js";
import { levelSums } from "./levels.js";
import { processSharesOf } from "./process_shares.js";
import { fullName, isFunction, labelName, moduleOf, profile } from "./profile.js";
import { sourceOf } from "./source.js";
import { callsTitle } from "./sums.js";

export const MAX_LISTED = 200;

/** @typedef {Neighbour & {choose?: () => void}} Listed */

/** @type {(call: CallLine) => string} */
const calledAt = ({ file, line }) => (file ? `${profile.sourceNames?.[file]}:${line}` : "");

/**
 * A row for the function, and one to each line if the calls are on several.
 * @type {(listed: Listed, whole: number, unit: Unit) => HTMLElement[]}
 */
function listedRows(listed, whole, unit) {
    /** @type {(style: string, of: Listed | CallLine, name: Node | string, place: string) => HTMLElement} */
    const tableLine = (style, { cost, calls }, name, place) =>
        make(
            "tr",
            style,
            make("td", "share", percent(cost, whole)),
            make("td", "number", amount(cost, unit)),
            make("td", "number", calls ? grouped(calls) : ""),
            make("td", "name", name),
            make("td", "place", place),
        );
    const { label, lines, choose } = listed;
    const text = breakable(labelName(label));
    const name = choose ? link(text, choose) : text;
    if (lines.length < 2) return [tableLine("", listed, name, lines.map(calledAt).join(""))];
    return [
        tableLine("", listed, name, `${lines.length} lines:`),
        ...lines
            .slice(0, MAX_LISTED)
            .map(call => tableLine("call", call, "", calledAt(call) || "-")),
    ];
}

/** @type {(id: string, title: string, all: Listed[], whole: number, view: View, sums: Sums) => HTMLElement} */
function listOf(id, title, all, whole, view, sums) {
    const hasCalls = all.some(({ calls }) => calls);
    const lines = all
        .slice(0, MAX_LISTED)
        .flatMap(listed => listedRows(listed, whole, sums.measure.unit));
    const notes = [
        all.length && id !== "members" ? "as shares of its total" : "",
        all.length > MAX_LISTED ? `the first ${MAX_LISTED} of ${grouped(all.length)}` : "",
        hasCalls ? `with ${callsTitle(view).toLowerCase()}` : "",
        all.length ? "" : "none seen",
    ];
    const heading = make("h3", "", title, " ", make("small", "", notes.filter(Boolean).join(", ")));
    const list = make("div", "", heading, make("div", "list", make("table", "", ...lines)));
    list.id = id;
    return list;
}

/** @type {(fn: number) => HTMLElement[]} */
export const titleParts = fn => [
    make("h2", "", labelName(fn), " ", make("small", "", moduleOf(fn))),
    ...(fullName(fn) === labelName(fn) ? [] : [make("pre", "", fullName(fn))]),
];

/** @type {(view: View, sums: Sums, row: Row | undefined, go: Navigate) => HTMLElement[]} */
function functionParts(view, sums, row, go) {
    const byLevel = levelSums(view, sums);
    const lists = ["Callers", "Callees"].map(title => {
        const all = neighboursOf(view, sums, byLevel, title === "Callers").map(other =>
            isFunction(other.label) ? { ...other, choose: () => go({ fn: other.label }) } : other,
        );
        return listOf(title.toLowerCase(), title, all, row?.total ?? 0, view, sums);
    });
    return [
        ...titleParts(view.fn),
        make("p", "", selfAndTotal(row?.self ?? 0, row?.total ?? 0, sums)),
        ...sourceOf(view, sums, byLevel),
        ...lists,
        ...processSharesOf(view, sums, go),
    ];
}

/** @type {(view: View, sums: Sums, rows: Row[], focus: Frame, go: Navigate) => void} */
export function showDetails(view, sums, rows, focus, go) {
    const members = focus.members?.map(frame => ({
        label: frame.label,
        cost: frame.total,
        calls: 0n,
        lines: [],
        choose: () => go({ zoom: zoomOf(frame), fn: isFunction(frame.label) ? frame.label : 0 }),
    }));
    let parts = members
        ? [listOf("members", "Narrow frames", members, sums.total[0], view, sums)]
        : [];
    const row = rows.find(({ fn }) => fn === view.fn);
    if (view.fn) parts = functionParts(view, sums, row, go);
    const holder = element("details");
    holder.hidden = !parts.length;
    refill(holder, parts);
}
