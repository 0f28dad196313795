// report/html/script/threads.js: what tells one thread from another.

import { hasSeveralProcesses, processName, threadProcesses } from "./processes.js";
import { isOwn, labelName, profile, tallyThreads } from "./profile.js";
import { sumBy } from "./sums.js";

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

/** Within its process. */
export const shortThreadNames = findEntries().map((entry, thread) => {
    const [name, id] = profile.threads[thread];
    const start = entry && labelName(entry) !== name ? `(${labelName(entry)})` : "";
    return [id || "", name, start].filter(Boolean).join(" ");
});

export const threadNames = shortThreadNames.map((name, thread) =>
    hasSeveralProcesses ? `${name} of ${processName(threadProcesses[thread])}` : name,
);

/** @type {() => number[]} */
function rankThreads() {
    const costs = sumBy(profile.measures[0].costs, tallyThreads, profile.threads.length);
    const threads = new Set(tallyThreads);
    return [...threads].sort((a, b) => costs[b] - costs[a] || a - b);
}

/** Those that have a tally, the busiest first. */
export const rankedThreads = rankThreads();
