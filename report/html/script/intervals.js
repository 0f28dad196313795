// report/html/script/intervals.js: when each tally's time was spent, and its sum in a range.

import { numberReader } from "./digits.js";
import { profile, tallyThreads } from "./profile.js";

/** The ids of the measures in an interval's `costs`. */
const SAMPLED = ["cpu", "wall", "kernel"];

/** @type {(written: WrittenIntervals | undefined) => Intervals} */
function decodeIntervals(written) {
    const count = written?.count ?? 0;
    const next = numberReader(written?.intervals ?? "");
    const tally = new Int32Array(count);
    const [start, length, cpu, wall, kernel] = [0, 1, 2, 3, 4].map(() => new Float64Array(count));
    for (let i = 0, end = 0; i < count; i++) {
        tally[i] = next();
        start[i] = end + next();
        length[i] = next();
        cpu[i] = length[i] + next();
        wall[i] = length[i] + next();
        kernel[i] = next();
        end = start[i] + length[i];
    }
    return { tally, start, length, costs: [cpu, wall, kernel] };
}

const decodedIntervals = [decodeIntervals(profile.timeline)];

/** @type {(onPath: boolean) => Intervals} All of them, or those of the critical path. */
export function intervalsOf(onPath) {
    decodedIntervals[Number(onPath)] ??= decodeIntervals(profile.timeline?.path);
    return decodedIntervals[Number(onPath)];
}

/** @type {(id: string) => boolean} */
export const hasIntervals = id => Boolean(profile.timeline) && SAMPLED.includes(id);

/**
 * Each tally's cost in a range. An interval's is spread evenly over it, as for --from and --to.
 * @type {(intervals: Intervals, id: string, range: Span) => Float64Array}
 */
function sumRange(intervals, id, [from, to]) {
    const { tally, start, length } = intervals;
    const costs = intervals.costs[SAMPLED.indexOf(id)];
    const sums = new Float64Array(tallyThreads.length);
    for (let i = 0; i < tally.length; i++) {
        const end = start[i] + (length[i] || 1);
        if (start[i] >= from && end <= to) sums[tally[i]] += costs[i];
        else if (start[i] < to && end > from)
            sums[tally[i]] +=
                costs[i] * ((Math.min(end, to) - Math.max(start[i], from)) / length[i]);
    }
    return sums;
}

/** @type {Map<string, {key: string, costs: Float64Array}>} The latest of each measure. */
const summedRanges = new Map();

/** @type {(onPath: boolean, id: string, range: Span) => Float64Array} Not to be changed. */
export function costsInRange(onPath, id, range) {
    const key = `${onPath} ${range}`;
    let summed = summedRanges.get(id);
    if (summed?.key !== key) summed = { key, costs: sumRange(intervalsOf(onPath), id, range) };
    summedRanges.set(id, summed);
    return summed.costs;
}
