// report/html/script/threads.js: what tells one thread from another.

import { isOwn, labelName, profile, tallyThreads } from "./profile.js";

/**
 * Each thread's entry: the outermost function of the user's own, on its costliest whole stack.
 * @type {() => number[]}
 */
function findEntries() {
    const outermost = new Int32Array(profile.nodes.length);
    profile.nodes.forEach(([parent, fn], node) => {
        outermost[node] =
            outermost[parent] || (node && isOwn(fn) && profile.functions[fn][1] ? fn : 0);
    });
    const entries = profile.threads.map(() => 0);
    const most = profile.threads.map(() => -1);
    profile.tallies.forEach(([thread, , node, isCut], tally) => {
        const cost = profile.measures[1].costs[tally];
        if (isCut || !outermost[node] || cost <= most[thread]) return;
        entries[thread] = outermost[node];
        most[thread] = cost;
    });
    return entries;
}

export const threadNames = findEntries().map((entry, thread) => {
    const [name, id, process] = profile.threads[thread];
    const start = entry && labelName(entry) !== name ? `(${labelName(entry)})` : "";
    return [process, id || "", name, start].filter(Boolean).join(" ");
});

/** @type {(costs: ArrayLike<number>) => Float64Array} */
export function costsByThread(costs) {
    const sums = new Float64Array(profile.threads.length);
    for (let tally = 0; tally < costs.length; tally++) sums[tallyThreads[tally]] += costs[tally];
    return sums;
}

/** @type {() => number[]} */
function rankThreads() {
    const costs = costsByThread(profile.measures[0].costs);
    const threads = new Set(tallyThreads);
    return [...threads].sort((a, b) => costs[b] - costs[a] || a - b);
}

/** Those that have a tally, the busiest first. */
export const rankedThreads = rankThreads();
