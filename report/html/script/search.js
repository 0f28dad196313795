// report/html/script/search.js: finds functions, phases or modules by a part of their name.

import { link, make } from "./dom.js";
import { selfAndTotal } from "./format.js";
import {
    CUT_LABEL,
    fullName,
    isProcess,
    LABEL_COUNT,
    labelName,
    moduleOf,
    profile,
    startsThreads,
    tallyPhases,
} from "./profile.js";

const MAX_NAMED = 3;

/**
 * Less a mark such as " [parse.c]". An offset in a module is no name, and mainCRTStartup is not
 * what "main" is after.
 * @type {(label: number) => string}
 */
function plainName(label) {
    const name = labelName(label);
    if (label >= CUT_LABEL) return name;
    if (startsThreads[label] || name.startsWith(`${moduleOf(label)}+0x`)) return "";
    return name.replace(/ \[.*\]$/, "");
}

/** @type {(label: number) => string} */
const anyName = label => `${labelName(label)}\n${fullName(label)}`;

/** @type {Map<(label: number) => string, string[]>} */
const searchedTexts = new Map();

/** @type {(textOf: (label: number) => string, term: string) => Uint8Array} */
function labelsWith(textOf, term) {
    const texts =
        searchedTexts.get(textOf) ??
        Array.from({ length: LABEL_COUNT }, (_, at) =>
            at && !isProcess(at) ? textOf(at).toLowerCase() : "",
        );
    searchedTexts.set(textOf, texts);
    return Uint8Array.from(texts, text => Number(text.includes(term)));
}

/** @type {(search: string) => string} */
const termOf = search => search.trim().toLowerCase();

/**
 * The first of ever looser readings that fits, so that a function is not lost in the module that is
 * named after it, nor among those that take a type of its name.
 * @type {(term: string) => (label: number) => string}
 */
function readingOf(term) {
    const isModule = profile.modules.some(module => module.toLowerCase() === term);
    const readings = isModule ? [moduleOf] : [plainName, moduleOf];
    return readings.find(textOf => labelsWith(textOf, term).includes(1)) ?? anyName;
}

/** @type {(search: string) => Uint8Array | null} 1 for each label that matches; null for no search. */
export function matchesOf(search) {
    const term = termOf(search);
    return term ? labelsWith(readingOf(term), term) : null;
}

/** @type {(matches: Uint8Array, nameOf: (label: number) => string, sums: Sums) => string} */
function figuresOfMatches(matches, nameOf, sums) {
    const { parent, label, leaves } = sums.stacks;
    const isUnderMatch = new Uint8Array(parent.length);
    /** @type {Map<number, number>} */
    const largest = new Map();
    for (let node = 1; node < parent.length; node++) {
        isUnderMatch[node] = isUnderMatch[parent[node]] | matches[label[node]];
        if (matches[label[node]] && sums.total[node] > (largest.get(label[node]) ?? 0))
            largest.set(label[node], sums.total[node]);
    }
    if (!largest.size) return "";
    let [self, total] = [0, 0];
    sums.costs.forEach((cost, tally) => {
        const isInPhase = tallyPhases[tally] && matches[CUT_LABEL + tallyPhases[tally]];
        if (isInPhase || matches[label[sums.charged[tally]]]) self += cost;
        if (isUnderMatch[leaves[tally]]) total += cost;
    });
    const ranked = [...largest].sort((a, b) => b[1] - a[1]);
    const names = [...new Set(ranked.map(([match]) => nameOf(match)))];
    const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
    return `${names.slice(0, MAX_NAMED).join(", ")}${more}. ${selfAndTotal(self, total, sums)}`;
}

/** @type {(search: string, matches: Uint8Array | null, sums: Sums, go: Navigate) => HTMLElement[]} */
export function searchSummary(search, matches, sums, go) {
    if (!matches) return [];
    if (!matches.includes(1)) return [make("div", "", "No name matches")];
    const term = termOf(search);
    const isOfModules = readingOf(term) === moduleOf;
    const lines = [
        figuresOfMatches(
            matches.slice().fill(0, CUT_LABEL + 1),
            isOfModules ? moduleOf : labelName,
            sums,
        ),
        matches.includes(1, CUT_LABEL + 1) &&
            figuresOfMatches(
                matches.slice().fill(0, 0, CUT_LABEL + 1),
                phase => `phase ${labelName(phase)}`,
                sums,
            ),
    ].flatMap(text => (text ? [make("div", "", text)] : []));
    if (!lines.length)
        lines.push(make("div", "", "Nothing that matches was recorded for this choice"));
    const modules = [...new Set(isOfModules ? [] : profile.modules)]
        .filter(module => module.toLowerCase().includes(term))
        .slice(0, MAX_NAMED)
        .flatMap(module => [" ", link(module, () => go({ search: module }))]);
    if (modules.length) lines.push(make("div", "faint", "Or find the module", ...modules));
    return lines;
}
