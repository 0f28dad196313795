// report/html/script/tracks.js: paints the timeline's tracks, a column of pixels to each slice of time.

import { COLOURS, nthColour } from "./colours.js";
import { tallyPhases, tallyThreads } from "./profile.js";

/** @typedef {{cpu: Float32Array, wall: Float32Array, phase: Int32Array}} Slices Shares of each. */

const TRACK_PIXELS = 24;
const PHASE_PIXELS = 5;
export const STALL_PIXELS = 4;
const OFF_PATH_OPACITY = 0.25;

export const TRACK_COLOURS = {
    wait: "#e5484d",
    run: "#b05ad6",
    runningOnPath: "#c2570c",
    waitingOnPath: "#e9b384",
};

/** @type {(intervals: Intervals, threads: number[], axis: Span, width: number) => Map<number, Slices>} */
export function sliceThreads(intervals, threads, [from, to], width) {
    const sliced = new Map(
        threads.map(thread => [
            thread,
            {
                cpu: new Float32Array(width),
                wall: new Float32Array(width),
                phase: new Int32Array(width),
            },
        ]),
    );
    const { tally, start, length, costs } = intervals;
    const sliceNs = (to - from) / width;
    const ofTally = Array.from(tallyThreads, thread => sliced.get(thread));
    for (let i = 0; i < tally.length; i++) {
        const slices = ofTally[tally[i]];
        const lasted = length[i] || 1;
        const left = Math.max((start[i] - from) / sliceNs, 0);
        const right = Math.min((start[i] + lasted - from) / sliceNs, width);
        for (let x = Math.floor(left); slices && x < right; x++) {
            const share = (Math.min(right, x + 1) - Math.max(left, x)) / lasted;
            slices.cpu[x] += costs[0][i] * share;
            slices.wall[x] += costs[1][i] * share;
            slices.phase[x] = tallyPhases[tally[i]];
        }
    }
    return sliced;
}

/** @type {(width: number, paint: (context: CanvasRenderingContext2D) => void) => HTMLElement} */
function trackCanvas(width, paint) {
    const canvas = document.createElement("canvas");
    canvas.width = width;
    canvas.height = TRACK_PIXELS;
    paint(/** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")));
    return canvas;
}

/** @type {(context: CanvasRenderingContext2D, shares: Float32Array, colour: string) => void} */
function paintShares(context, shares, colour) {
    const floor = TRACK_PIXELS - PHASE_PIXELS;
    const height = floor - STALL_PIXELS;
    context.fillStyle = colour;
    shares.forEach((share, x) => {
        if (share) context.fillRect(x, floor, 1, -Math.max(Math.min(share, 1) * height, 1));
    });
}

/** @typedef {{left: number, right: number, colour: string}} Mark In pixels, along a track's top. */

/** @type {(slices: Slices, path: Slices | undefined, marks: Mark[]) => HTMLElement} */
export const threadCanvas = ({ cpu, wall, phase }, path, marks) =>
    trackCanvas(cpu.length, context => {
        context.globalAlpha = path ? OFF_PATH_OPACITY : 1;
        paintShares(context, wall, COLOURS.waiting);
        paintShares(context, cpu, COLOURS.running);
        context.globalAlpha = 1;
        if (path) {
            paintShares(context, path.wall, TRACK_COLOURS.waitingOnPath);
            paintShares(context, path.cpu, TRACK_COLOURS.runningOnPath);
        }
        for (const { left, right, colour } of marks) {
            context.fillStyle = colour;
            context.fillRect(left, 0, Math.max(right - left - 1, 1), STALL_PIXELS - 1);
        }
        phase.forEach((number, x) => {
            if (!number) return;
            context.fillStyle = nthColour(number - 1);
            context.fillRect(x, TRACK_PIXELS - PHASE_PIXELS + 1, 1, PHASE_PIXELS - 1);
        });
    });

/**
 * The counter's highest value in each slice. A value holds until the next, or until `end`.
 * @type {(counter: Counter, end: number, axis: Span, width: number) => Float64Array}
 */
export function sliceCounter({ values }, end, [from, to], width) {
    const highest = new Float64Array(width);
    const sliceNs = (to - from) / width;
    values.forEach(([moment, value], i) => {
        const right = Math.min(((values[i + 1]?.[0] ?? end) - from) / sliceNs, width - 1);
        for (let x = Math.max(Math.floor((moment - from) / sliceNs), 0); x <= right; x++)
            highest[x] = Math.max(highest[x], value);
    });
    return highest;
}

/** @type {(values: Float64Array, most: number) => HTMLElement} */
export const counterCanvas = (values, most) =>
    trackCanvas(values.length, context => {
        context.fillStyle = nthColour(2);
        values.forEach((value, x) => {
            context.fillRect(x, TRACK_PIXELS, 1, (-value / (most || 1)) * TRACK_PIXELS);
        });
    });
