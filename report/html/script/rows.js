// report/html/script/rows.js: sums the selection by function. Recursion counts once.

import { CUT_LABEL, LABEL_COUNT, labelName, moduleOf, profile } from "./profile.js";
import { arcsOf, callsTitle } from "./sums.js";

/** @type {(view: View) => bigint[]} */
function callsByFunction(view) {
    const arcs = arcsOf(view);
    if (arcs === profile.arcs)
        return profile.functions.map(([, , calls]) => BigInt(calls.replace("+", "")));
    const calls = profile.functions.map(() => 0n);
    for (const [, callee, , count] of arcs) calls[callee] += BigInt(count);
    return calls;
}

/** @type {(waits?: Map<number, number>) => string} */
function longestWait(waits = new Map()) {
    const [call] = [...waits].reduce((a, b) => (b[1] > a[1] ? b : a), [0, 0]);
    return call ? labelName(call) : "";
}

/** @type {(fn: number, self: number, total: number, calls: bigint, remark: string) => Row} */
function rowOf(fn, self, total, calls, remark) {
    return { fn, name: labelName(fn), module: moduleOf(fn), self, total, calls, remark };
}

/** @type {(view: View, sums: Sums) => Row[]} */
export function rowsOf(view, sums) {
    const { label, isRecursive } = sums.stacks;
    const self = new Float64Array(LABEL_COUNT);
    const total = new Float64Array(LABEL_COUNT);
    for (let node = 1; node < label.length; node++) {
        self[label[node]] += sums.self[node];
        if (!isRecursive[node]) total[label[node]] += sums.total[node];
    }
    /** @type {Map<number, number>[]} By function, then by what it waited in. */
    const waits = new Array(LABEL_COUNT);
    for (let tally = 0; view.measure === "wall" && tally < sums.costs.length; tally++) {
        const [, , , , , fn, call, isWait] = profile.tallies[tally];
        if (!isWait) continue;
        waits[fn] ??= new Map();
        waits[fn].set(call, (waits[fn].get(call) ?? 0) + sums.costs[tally]);
    }
    const calls = callsByFunction(view);
    const listsCalled = callsTitle(view) === "Calls" && ["cpu", "wall"].includes(view.measure);
    const rows = [];
    for (let fn = 1; fn < CUT_LABEL; fn++) {
        const isCalled = listsCalled && calls[fn] && (!view.own || profile.functions[fn][3]);
        if (total[fn] || isCalled)
            rows.push(rowOf(fn, self[fn], total[fn], calls[fn], longestWait(waits[fn])));
    }
    return rows;
}

/** @type {(compared: Compared) => Row[]} Their self and total are changes. */
export const changeRows = compared =>
    compared.changes.map(([fn, self, total, verdict]) => ({
        ...rowOf(fn, self[1] - self[0], total[1] - total[0], 0n, verdict),
        deltas: [self, total],
    }));
