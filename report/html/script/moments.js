// report/html/script/moments.js: what a range of time holds of the events that are not sampled, such
// as allocations. The rules are those of report/model/moments.h.

import { numberReader } from "./digits.js";
import { processes } from "./processes.js";
import { profile } from "./profile.js";

const IS_EXACT = 1;
const HAS_ENDED = 2;

/** @type {(id: string) => boolean} */
export const hasMoments = id => Boolean(profile.timeline?.moments[id]);

/** @type {(range: Span) => Span} A recording's last moments may lie past its end. */
const openedAtEnds = ([from, to]) => [
    processes.some(({ span }) => span[0] < from) ? from : Number.NEGATIVE_INFINITY,
    processes.some(({ span }) => span[1] > to) ? to : Number.POSITIVE_INFINITY,
];

/**
 * Each tally's cost, and how far from an edge the events can be that are put on its wrong side.
 * @type {(id: string, range: Span) => {costs: Float64Array, edgeNs: number}}
 */
export function eventsInRange(id, range) {
    const { count, digits } = profile.timeline?.moments[id] ?? { count: 0, digits: "" };
    const [from, to] = openedAtEnds(range);
    const next = numberReader(digits);
    const costs = new Float64Array(profile.tallies.length);
    let [flags, edgeNs] = [0, 0];
    /** @type {(cost: number, start: number, length: number, edge: number) => number} */
    function partBefore(cost, start, length, edge) {
        const passed = edge - start;
        if (passed <= 0 || passed >= length) return passed > 0 ? cost : 0;
        if (!(flags & IS_EXACT)) edgeNs = Math.max(edgeNs, passed, length - passed);
        return Math.floor((cost * passed) / length);
    }
    for (let i = 0; i < count; i++) {
        const tally = next();
        const cost = next();
        flags = next();
        const start = next();
        const length = next();
        let part = partBefore(cost, start, length, to) - partBefore(cost, start, length, from);
        if (flags & HAS_ENDED) {
            const endStart = start + next();
            const endLength = next();
            if (part) part -= partBefore(part, endStart, endLength, to);
        }
        costs[tally] += part;
    }
    return { costs, edgeNs };
}
