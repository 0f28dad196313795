// report/html/script/search.js: finds functions, modules and phases by a part of their name.

import { amountWithShares } from "./format.js";
import { fullName, LABEL_COUNT, labelName, moduleOf } from "./profile.js";

/** @type {string[] | undefined} */
let searchedTexts;

/** @type {(search: string) => Uint8Array | null} 1 for each label that matches; null for no search. */
export function matchesOf(search) {
    const term = search.trim().toLowerCase();
    if (!term) return null;
    searchedTexts ??= Array.from({ length: LABEL_COUNT }, (_, label) =>
        label ? `${labelName(label)}\n${fullName(label)}\n${moduleOf(label)}`.toLowerCase() : "",
    );
    return Uint8Array.from(searchedTexts, text => Number(text.includes(term)));
}

/** @type {(matches: Uint8Array | null, sums: Sums) => string} */
export function searchSummary(matches, sums) {
    if (!matches) return "";
    if (!matches.includes(1)) return "No name matches";
    const { parent, label } = sums.stacks;
    const isUnderMatch = new Uint8Array(parent.length);
    let cost = 0;
    for (let node = 1; node < parent.length; node++) {
        isUnderMatch[node] = isUnderMatch[parent[node]] | matches[label[node]];
        if (isUnderMatch[node]) cost += sums.self[node];
    }
    if (!cost)
        return `What matches has no ${sums.measure.unit === "bytes" ? "bytes " : ""}${sums.measure.noun}${sums.isPart ? " here" : ""}`;
    return `Matches: ${amountWithShares(cost, sums)}`;
}
