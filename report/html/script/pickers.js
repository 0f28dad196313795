// report/html/script/pickers.js: the pickers of a process, a thread and a phase.

import { element, input } from "./dom.js";
import { percent } from "./format.js";
import {
    choiceOfThread,
    hasSeveralProcesses,
    orderedProcesses,
    processes,
    processName,
    threadProcesses,
} from "./processes.js";
import { phaseName, phasePaths, profile, tallyPhases, tallyThreads } from "./profile.js";
import { chosenCosts, sumBy } from "./sums.js";
import { rankedThreads, threadNames } from "./threads.js";

const hasPhases = tallyPhases.some(Boolean);

/** @type {(id: string, choices: number[], nameOf: (choice: number) => string, costs: Float64Array, whole: number) => void} */
function fillPicker(id, choices, nameOf, costs, whole) {
    element(id).replaceChildren(
        new Option(id === "process" ? "All processes" : `All ${id}s`, "-1"),
    );
    for (const choice of choices)
        element(id).append(
            new Option(`${percent(costs[choice], whole)} ${nameOf(choice)}`, String(choice)),
        );
}

/** @type {(costs: Float64Array) => number} */
const sumOf = costs => costs.reduce((sum, cost) => sum + cost, 0);

/** @type {(view: View, costs: Float64Array) => void} Offers the phases of the chosen threads. */
function fillPhases(view, costs) {
    const all = { ...view, phase: -1 };
    const count = profile.phases.length;
    const innermost = sumBy(chosenCosts(all, costs), tallyPhases, count);
    const tallyCounts = sumBy(chosenCosts(all, costs.slice().fill(1)), tallyPhases, count);
    const byPhase = new Float64Array(count);
    const used = new Set(view.phase < 0 ? [] : [view.phase]);
    phasePaths.forEach((path, phase) => {
        if (!tallyCounts[phase]) return;
        for (const outer of phase ? path : [0]) {
            byPhase[outer] += innermost[phase];
            used.add(outer);
        }
    });
    const phases = [...used].sort((a, b) => a - b);
    fillPicker("phase", phases, phaseName, byPhase, sumOf(innermost));
}

/**
 * A choice shows its share of what the other pickers have left. Returns that of each process.
 * @type {(view: View, costs: Float64Array) => string[]}
 */
export function fillPickers(view, costs) {
    const inAnyThread = chosenCosts({ ...view, process: -1, thread: -1 }, costs);
    const byThread = sumBy(inAnyThread, tallyThreads, profile.threads.length);
    const byProcess = sumBy(byThread, threadProcesses, processes.length);
    const whole = sumOf(byThread);
    const threads = rankedThreads.filter(
        thread => view.process < 0 || threadProcesses[thread] === view.process,
    );
    fillPicker("process", orderedProcesses, processName, byProcess, whole);
    const ofProcess = byProcess[view.process] ?? whole;
    fillPicker("thread", threads, thread => threadNames[thread], byThread, ofProcess);
    if (hasPhases) fillPhases(view, costs);
    return Array.from(byProcess, cost => percent(cost, whole));
}

/** @type {(view: View, go: Navigate) => void} */
export function showPickers(view, go) {
    for (const id of /** @type {const} */ (["process", "thread", "phase"]))
        input(id).value = String(view[id]);
    element("process").hidden = !hasSeveralProcesses;
    element("phase").hidden = !hasPhases;
    element("process").onchange = () => go({ process: Number(input("process").value), thread: -1 });
    element("thread").onchange = () => go(choiceOfThread(view, Number(input("thread").value)));
    element("phase").onchange = () => go({ phase: Number(input("phase").value) });
}
