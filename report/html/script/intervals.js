// report/html/script/intervals.js: decodes what data_timeline.c writes, and sums a range of it.

import { profile } from "./profile.js";

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const GOES_ON = 32;

/** @type {(text: string) => () => number} Gives each signed Base64 VLQ in turn. */
function numberReader(text) {
    const values = new Uint8Array(128);
    for (let value = 0; value < DIGITS.length; value++) values[DIGITS.charCodeAt(value)] = value;
    let at = 0;
    return () => {
        let digit = values[text.charCodeAt(at++)];
        const sign = digit & 1 ? -1 : 1;
        let sum = (digit % GOES_ON) >> 1;
        for (let scale = GOES_ON / 2; digit >= GOES_ON; scale *= GOES_ON) {
            digit = values[text.charCodeAt(at++)];
            sum += (digit % GOES_ON) * scale;
        }
        return sign * sum;
    };
}

/** @type {(timeline: Timeline | undefined) => Intervals} */
function decodeIntervals(timeline) {
    const count = timeline?.count ?? 0;
    const next = numberReader(timeline?.intervals ?? "");
    const tally = new Int32Array(count);
    const [start, length, cpu, wall] = [0, 1, 2, 3].map(() => new Float64Array(count));
    for (let i = 0, end = 0; i < count; i++) {
        tally[i] = next();
        start[i] = end + next();
        length[i] = next();
        cpu[i] = length[i] + next();
        wall[i] = length[i] + next();
        end = start[i] + length[i];
    }
    return { tally, start, length, costs: [cpu, wall] };
}

export const intervals = decodeIntervals(profile.timeline);

/** @type {(id: string) => boolean} */
export const hasIntervals = id => profile.timeline?.measures.includes(id) ?? false;

/**
 * Each tally's cost in a range. An interval's is spread evenly over it, as for --from and --to.
 * @type {(id: string, range: Span) => Float64Array}
 */
export function costsInRange(id, [from, to]) {
    const { tally, start, length } = intervals;
    const costs = intervals.costs[profile.timeline?.measures.indexOf(id) ?? 0];
    const sums = new Float64Array(profile.tallies.length);
    for (let i = 0; i < tally.length; i++) {
        const end = start[i] + (length[i] || 1);
        if (start[i] >= from && end <= to) sums[tally[i]] += costs[i];
        else if (start[i] < to && end > from)
            sums[tally[i]] +=
                costs[i] * ((Math.min(end, to) - Math.max(start[i], from)) / length[i]);
    }
    return sums;
}
