// report/html/script/levels.js: sums the selection by source line. A level is one frame of a stack,
// with the line that it is at.

import { isOwn, profile } from "./profile.js";

export const levels = profile.levels ?? [];

/** @type {Int32Array | undefined} For each level, the innermost in the user's own code, or 0. */
let ownLevels;

/** @type {() => Int32Array} */
function findOwnLevels() {
    const found = new Int32Array(levels.length);
    for (let level = 1; level < levels.length; level++)
        found[level] = isOwn(levels[level][1]) ? level : found[levels[level][0]];
    return found;
}

/** @type {(view: View, sums: Sums) => LevelSums} */
export function levelSums(view, sums) {
    if (view.own) ownLevels ??= findOwnLevels();
    const owners = view.own ? ownLevels : undefined;
    /** @type {(level: number) => number} */
    const parentOf = level => (owners?.[level] ? owners[levels[level][0]] : levels[level][0]);
    const self = new Float64Array(levels.length);
    const total = self.slice();
    for (let tally = 0; levels.length && tally < sums.costs.length; tally++) {
        const cost = sums.costs[tally];
        if (!cost) continue;
        let level = owners?.[profile.tallies[tally][4]] || profile.tallies[tally][4];
        total[level] += cost;
        if (sums.stacks.label[sums.charged[tally]] !== view.fn) continue;
        while (level && levels[level][1] !== view.fn) level = parentOf(level);
        self[level] += cost;
    }
    for (let level = levels.length - 1; level > 0; level--) total[parentOf(level)] += total[level];
    return { parentOf, self, total };
}

/**
 * The total of each key that levels have. A stack with the same key at several counts once.
 * @type {(sums: LevelSums, keyOf: (level: number) => string) => Map<string, number>}
 */
export function totalsByKey({ parentOf, total }, keyOf) {
    /** @type {string[]} */
    const keys = new Array(levels.length);
    const totals = new Map();
    for (let level = 1; level < levels.length; level++) {
        const key = total[level] ? keyOf(level) : "";
        keys[level] = key;
        if (!key) continue;
        let outer = parentOf(level);
        while (outer && keys[outer] !== key) outer = parentOf(outer);
        if (!outer) totals.set(key, (totals.get(key) ?? 0) + total[level]);
    }
    return totals;
}

/** @type {(level: number) => string} As "file:line", with the file's number. */
export const lineKey = level => `${levels[level][2]}:${levels[level][3]}`;
