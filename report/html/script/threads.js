// report/html/script/threads.js: what tells one thread from another.

import { hasSeveralProcesses, processName, threadProcesses } from "./processes.js";
import { profile, tallyThreads } from "./profile.js";
import { sumBy } from "./sums.js";

/** Within its process. */
export const shortThreadNames = profile.threads.map(([name, id, start]) =>
    [id, name, start && start !== name && `(${start})`].filter(Boolean).join(" "),
);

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
