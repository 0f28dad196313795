// report/html/script/calls.js: the chosen function's callers or callees, and the lines of those calls,
// as report --callers has them.

import { levels, lineKey, totalsByKey } from "./levels.js";
import { CUT_LABEL, profile } from "./profile.js";
import { arcsOf } from "./sums.js";

/** @type {(stacks: Stacks, node: number) => boolean} Whether the same call is made further out. */
function repeatsCall({ parent, label, isRecursive }, node) {
    if (!isRecursive[node]) return false;
    for (let outer = parent[node]; outer; outer = parent[outer])
        if (label[outer] === label[node] && label[parent[outer]] === label[parent[node]])
            return true;
    return false;
}

/** @type {(a: {cost: number, calls: bigint}, b: {cost: number, calls: bigint}) => number} */
const costliestFirst = (a, b) => b.cost - a.cost || Number(b.calls - a.calls);

/** @type {(view: View, sums: Sums, byLevel: LevelSums, ofCallers: boolean) => Neighbour[]} */
export function neighboursOf(view, sums, byLevel, ofCallers) {
    /** @type {(caller: number, callee: number) => number} 0 if the call is none of the list's. */
    function otherEnd(caller, callee) {
        const other = ofCallers ? caller : callee;
        return (ofCallers ? callee : caller) === view.fn && other <= CUT_LABEL ? other : 0;
    }
    /** @type {Map<number, Neighbour>} */
    const neighbours = new Map();
    /** @type {(label: number) => Neighbour} */
    function neighbourOf(label) {
        const found = neighbours.get(label) ?? { label, cost: 0, calls: 0n, lines: [] };
        neighbours.set(label, found);
        return found;
    }
    /** @type {(label: number, file: number, line: number) => CallLine} */
    function lineOf(label, file, line) {
        const { lines } = neighbourOf(label);
        const found = lines.find(known => known.file === file && known.line === line);
        return found ?? lines[lines.push({ file, line, cost: 0, calls: 0n }) - 1];
    }
    const { parent, label } = sums.stacks;
    for (let node = 1; node < label.length; node++) {
        const other = sums.total[node] && otherEnd(label[parent[node]], label[node]);
        if (other && other !== view.fn && !repeatsCall(sums.stacks, node))
            neighbourOf(other).cost += sums.total[node];
    }
    const byLine = totalsByKey(byLevel, level => {
        const caller = byLevel.parentOf(level);
        const other = caller && otherEnd(levels[caller][1], levels[level][1]);
        return other && other !== view.fn ? `${other}:${lineKey(caller)}` : "";
    });
    for (const [key, cost] of byLine) {
        const [other, file, line] = key.split(":").map(Number);
        lineOf(other, file, line).cost = cost;
    }
    // With library code left out, its calls would seem to be missing from their callers.
    const chosenArcs = new Set(view.own ? [] : arcsOf(view));
    profile.arcs.forEach((arc, i) => {
        const other = otherEnd(arc[0], arc[1]);
        if (!other || !chosenArcs.has(arc)) return;
        const [file, line] = profile.arcLines?.[i] ?? [0, 0];
        neighbourOf(other).calls += BigInt(arc[3]);
        lineOf(other, file, line).calls += BigInt(arc[3]);
    });
    /** @type {(entry: {cost: number, calls: bigint}) => boolean} */
    const counts = ({ cost, calls }) => Boolean(cost || (calls && sums.measure.isSampled));
    for (const neighbour of neighbours.values())
        neighbour.lines = neighbour.lines
            .filter(counts)
            .sort((a, b) => costliestFirst(a, b) || a.line - b.line);
    return [...neighbours.values()].filter(counts).sort(costliestFirst);
}
