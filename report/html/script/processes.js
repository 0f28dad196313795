// report/html/script/processes.js: the run's processes, and which threads are whose.

import { profile } from "./profile.js";

export const processes = profile.processes ?? [];
export const hasSeveralProcesses = processes.length > 1;

/** Each thread's position in `processes`. */
export const threadProcesses = new Int32Array(profile.threads.length);
processes.forEach(({ threads: [first, count] }, process) => {
    threadProcesses.fill(process, first, first + count);
});

/** @type {(process: number) => string} */
export const processName = process => `${processes[process].name} ${processes[process].id}`;

/** @type {(process: number) => string} Its parent, how it ended and its command line, if known. */
export function processFacts(process) {
    const { parent, ending, command } = processes[process];
    return [parent && `child of ${processName(parent - 1)}`, ending, command]
        .filter(Boolean)
        .join("; ");
}

/** @type {() => number[]} */
function orderProcesses() {
    /** @type {number[][]} By the parent's position + 1, the latest first. */
    const children = Array.from({ length: processes.length + 1 }, () => []);
    const latestFirst = [...processes.keys()].sort(
        (a, b) => processes[b].span[0] - processes[a].span[0] || b - a,
    );
    for (const process of latestFirst) children[processes[process].parent].push(process);
    const order = [];
    const waiting = children[0];
    for (let next = waiting.pop(); next !== undefined; next = waiting.pop()) {
        order.push(next);
        for (const child of children[next + 1]) waiting.push(child);
    }
    return order.filter(process => !processes[process].isLeftOut);
}

/** Each is followed by its children, in the order of their starts. */
export const orderedProcesses = orderProcesses();

/** @type {(view: View) => boolean[]} For each thread, whether the view has it. */
export const chosenThreads = view =>
    Array.from(
        threadProcesses,
        (process, thread) =>
            (view.thread < 0 || thread === view.thread) &&
            (view.process < 0 || process === view.process),
    );

/** @type {(view: View, thread: number) => Partial<View>} Gives up a process that lacks it. */
export const choiceOfThread = (view, thread) => ({
    thread,
    process: thread < 0 || threadProcesses[thread] === view.process ? view.process : -1,
});
