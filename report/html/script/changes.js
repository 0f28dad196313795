// report/html/script/changes.js: looks up how a part of a comparison changed, and puts that in words.
// The command has judged each part already.

import { COLOURS, changeColour } from "./colours.js";
import { make } from "./dom.js";
import { amount, signed } from "./format.js";
import { profile } from "./profile.js";

export const comparedMeasures = profile.comparison?.measures ?? [];

/** @type {(view: View) => Compared} */
export const comparedOf = view =>
    comparedMeasures.find(({ runs }) => runs.includes(view.measure)) ?? comparedMeasures[0];

/** @type {(compared: Compared) => Unit} */
export const unitOf = ({ runs }) =>
    (profile.measures.find(({ id }) => id === runs[0]) ?? profile.measures[0]).unit;

/** @type {Delta} */
export const NO_DELTA = [0, 0, 0, "", 0];

/** @type {WeakMap<FrameDelta[], Map<string, number>>} */
const entryIndexes = new WeakMap();

/** @type {(view: View, frame: Frame) => Delta} Not for a group of narrow frames. */
export function frameDelta(view, frame) {
    const compared = comparedOf(view);
    const entries = view.bottomUp ? compared.bottomUp : compared.topDown;
    const index =
        entryIndexes.get(entries) ??
        new Map(entries.map(([parent, depth, label], i) => [`${parent} ${depth} ${label}`, i + 1]));
    entryIndexes.set(entries, index);
    const labels = [];
    for (let at = frame; at.parent; at = at.parent) if (!at.members) labels.push(at.label);
    const entry = labels
        .reverse()
        .reduce((parent, label, depth) => index.get(`${parent} ${depth} ${label}`) ?? parent, 0);
    return entry ? entries[entry - 1][3] : compared.whole;
}

/** @type {(delta: Delta) => number} */
const growthOf = ([old, latest]) => latest - old;

/** @type {(delta: Delta) => string} */
export function deltaColour(delta) {
    const [old, latest, , , isBeyondNoise] = delta;
    return isBeyondNoise ? changeColour(growthOf(delta) / Math.max(old, latest)) : COLOURS.plain;
}

/** @type {(delta: Delta) => string} The class of its figures. */
const deltaStyle = delta => (!delta[4] ? "steady" : growthOf(delta) > 0 ? "grew" : "shrank");

/** @type {(delta: Delta) => string} */
function deltaPercent([old, latest]) {
    if (!old || !latest) return old ? "gone" : latest ? "new" : "";
    const size = (100 * Math.abs(latest - old)) / old;
    return size ? `${latest < old ? "-" : "+"}${size.toFixed(size < 100 ? 1 : 0)}%` : "0%";
}

/** @type {(a: Delta, b: Delta) => number} The largest beyond its noise first. */
export const mostChangedFirst = (a, b) =>
    b[4] - a[4] || Math.abs(growthOf(b)) - Math.abs(growthOf(a)) || b[1] - a[1];

/** @type {(delta: Delta, unit: Unit) => string} */
export function deltaSentence(delta, unit) {
    const [old, latest, noise, verdict, isBeyondNoise] = delta;
    return [
        `Old ${amount(old, unit)}, new ${amount(latest, unit)}: ${signed(latest - old, unit)}`,
        deltaPercent(delta) && ` (${deltaPercent(delta)})`,
        isBeyondNoise && `, ${verdict}`,
        noise === null && " in single runs",
        noise && (isBeyondNoise ? "; noise " : ", within the noise of ") + amount(noise, unit),
    ]
        .filter(Boolean)
        .join("");
}

/** @type {(delta: Delta, unit: Unit) => HTMLElement[]} */
function deltaCells(delta, unit) {
    const [old, latest, noise] = delta;
    return [
        make("td", "number", amount(old, unit)),
        make("td", "number", amount(latest, unit)),
        make("td", `number ${deltaStyle(delta)}`, signed(latest - old, unit)),
        make("td", `number ${deltaStyle(delta)}`, deltaPercent(delta)),
        make("td", "share noise", noise === null ? "not known" : amount(noise, unit)),
    ];
}

/** @type {(delta: Delta, unit: Unit) => HTMLElement[]} Two cells, for the table of functions. */
export function briefDeltaCells(delta, unit) {
    const [old, latest] = delta;
    const pair = [old, latest].map(value => amount(value, unit).split(" ")[0]).join(" \u2192 ");
    return [
        make("td", "share pair", old || latest ? pair : ""),
        make("td", `number amount ${deltaStyle(delta)}`, signed(latest - old, unit)),
    ];
}

/** @type {(first: string, lines: HTMLElement[], caption?: string) => HTMLElement} */
export function deltaTable(first, lines, caption) {
    const titles = ["Old", "New", "Change", ""].map(title => make("th", "number", title));
    titles.push(make("th", "number noise", "Noise"));
    const head = make("tr", "", make("th", "", first), ...titles, make("th", "", "Verdict"));
    const table = make("table", "deltas", make("thead", "", head), make("tbody", "", ...lines));
    if (caption) table.prepend(make("caption", "", caption));
    return make("div", "list", table);
}

/** @type {(name: Node | string, delta: Delta, unit: Unit, verdict?: Node | string) => HTMLElement} */
export const deltaLine = (name, delta, unit, verdict = delta[3]) =>
    make("tr", "", make("td", "name", name), ...deltaCells(delta, unit), make("td", "", verdict));
