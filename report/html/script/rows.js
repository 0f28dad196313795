// report/html/script/rows.js: sums the selection by function. Recursion counts once.

import { CUT_LABEL, LABEL_COUNT, labelName, moduleOf, profile } from "./profile.js";
import { ownNodes } from "./stacks.js";
import { arcsOf, callsTitle } from "./sums.js";

/**
 * The function whose self a tally's cost is. For a wait, that is not the system's.
 * @type {(view: View, sums: Sums, tally: number) => number}
 */
export function chargedFunction(view, { measure, stacks }, tally) {
    const row = measure.goesToCaller ? profile.tallies[tally] : null;
    return row && !(view.own && ownNodes[row[2]]) ? row[5] : stacks.label[stacks.leaves[tally]];
}

/** @type {(view: View) => bigint[]} */
function callsByFunction(view) {
    const arcs = arcsOf(view);
    if (arcs === profile.arcs)
        return profile.functions.map(([, , calls]) => BigInt(calls.replace("+", "")));
    const calls = profile.functions.map(() => 0n);
    for (const [, callee, , count] of arcs) calls[callee] += BigInt(count);
    return calls;
}

/** @type {(waits: Map<number, number> | undefined) => string} */
function longestWait(waits) {
    const [call] = [...(waits ?? [])].reduce((a, b) => (b[1] > a[1] ? b : a), [0, 0]);
    return call ? labelName(call) : "";
}

/** @type {(view: View, sums: Sums) => Row[]} */
export function rowsOf(view, sums) {
    const { label, isRecursive } = sums.stacks;
    const self = new Float64Array(LABEL_COUNT);
    const total = new Float64Array(LABEL_COUNT);
    for (let node = 1; node < label.length; node++)
        if (!isRecursive[node]) total[label[node]] += sums.total[node];
    /** @type {Map<number, number>[]} By function, then by what it waited in. */
    const waits = new Array(LABEL_COUNT);
    for (let tally = 0; tally < sums.costs.length; tally++) {
        const cost = sums.costs[tally];
        if (!cost) continue;
        const fn = chargedFunction(view, sums, tally);
        self[fn] += cost;
        if (!sums.measure.goesToCaller || !profile.tallies[tally][7]) continue;
        const call = profile.tallies[tally][6];
        waits[fn] ??= new Map();
        waits[fn].set(call, (waits[fn].get(call) ?? 0) + cost);
    }
    const calls = callsByFunction(view);
    const listsCalled = callsTitle(view) === "Calls" && sums.measure.unit === "ns";
    const rows = [];
    for (let fn = 1; fn < CUT_LABEL; fn++) {
        const isCalled = listsCalled && calls[fn] && (!view.own || profile.functions[fn][3]);
        if (total[fn] || isCalled)
            rows.push({
                fn,
                name: labelName(fn),
                module: moduleOf(fn),
                self: self[fn],
                total: total[fn],
                calls: calls[fn],
                remark: waits[fn] ? longestWait(waits[fn]) : "",
            });
    }
    return rows;
}

/** @type {(comparison: Comparison) => Row[]} Their self and total are changes. */
export const changeRows = comparison =>
    comparison.changes.map(([fn, self, total, remark]) => ({
        fn,
        name: labelName(fn),
        module: moduleOf(fn),
        self: self[1] - self[0],
        total: total[1] - total[0],
        calls: 0n,
        remark,
    }));
