// report/html/script/timeline.js: a track to each thread and counter, over an axis of time.

import { COLOURS, nthColour } from "./colours.js";
import { element, fillLegend, link, make, refill } from "./dom.js";
import { amount, grouped, percent } from "./format.js";
import { phaseName, profile } from "./profile.js";
import { rankedThreads, threadNames } from "./threads.js";
import { hideTip, showTip } from "./tip.js";
import { counterCanvas, sliceCounter, sliceThreads, threadCanvas } from "./tracks.js";

const MAX_TRACKS = 100;
const MAX_LEGEND_PHASES = 20;
const TICK_PIXELS = 90;

/** @type {(view: View) => Span} */
export const axisOf = view => view.axis ?? profile.timeline?.range ?? [0, 0];

/** @type {(axis: Span, width: number) => void} */
function showTicks([from, to], width) {
    const least = Math.max(((to - from) * TICK_PIXELS) / width, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find(factor => power * factor >= least) ?? 10);
    const ticks = [];
    for (let moment = Math.ceil(from / step) * step; moment < to; moment += step) {
        const tick = make("span", "", `${moment / 1e9} s`);
        tick.style.left = percent(moment - from, to - from);
        ticks.push(tick);
    }
    element("axis").replaceChildren(...ticks);
}

/** @type {(title: HTMLElement, canvas: HTMLElement, axis: Span, describe: (x: number) => string) => HTMLElement} */
function trackOf(title, canvas, [from, to], describe) {
    canvas.onpointerleave = hideTip;
    canvas.onpointermove = event => {
        const x = Math.min(Math.max(Math.floor(event.offsetX), 0), canvas.clientWidth - 1);
        const moment = amount(from + ((to - from) * x) / canvas.clientWidth, "ns");
        showTip(`${title.title}\nAt ${moment}: ${describe(x)}`, event);
    };
    return make("div", "track", title, canvas);
}

/** @type {(thread: number, slices: import("./tracks.js").Slices, axis: Span, go: Navigate) => HTMLElement} */
function threadTrack(thread, slices, axis, go) {
    const title = link(threadNames[thread], () =>
        go({ thread: title.getAttribute("aria-pressed") === "true" ? -1 : thread }),
    );
    title.title = threadNames[thread];
    title.dataset.thread = String(thread);
    return trackOf(title, threadCanvas(slices), axis, x => {
        if (!slices.wall[x]) return "nothing recorded";
        const phase = slices.phase[x] ? `, in ${phaseName(slices.phase[x])}` : "";
        return `running ${percent(slices.cpu[x], slices.wall[x])} of the time${phase}`;
    });
}

/** @type {(counter: Counter, axis: Span, width: number) => HTMLElement} */
function counterTrack(counter, axis, width) {
    const values = sliceCounter(counter, axis, width);
    const most = Math.max(...values);
    const title = make("span", "", `${counter.name}, up to ${amount(most, counter.unit)}`);
    title.title = counter.name;
    return trackOf(title, counterCanvas(values, most), axis, x => amount(values[x], counter.unit));
}

/** @type {(view: View) => number[]} The busiest, and the chosen one. */
export const trackedThreads = view =>
    rankedThreads.filter((thread, rank) => rank < MAX_TRACKS || thread === view.thread);

/** @type {(view: View, timeline: Timeline, go: Navigate) => void} */
export function showTracks(view, timeline, go) {
    const axis = axisOf(view);
    const width = Math.max(element("axis").clientWidth, 1);
    const threads = trackedThreads(view);
    const sliced = sliceThreads(threads, axis, width);
    showTicks(axis, width);
    refill(element("tracks"), [
        ...timeline.counters.map(counter => counterTrack(counter, axis, width)),
        ...Array.from(sliced, ([thread, slices]) => threadTrack(thread, slices, axis, go)),
    ]);
    const phases = [...new Set([...sliced.values()].flatMap(({ phase }) => [...new Set(phase)]))];
    fillLegend("track-legend", [
        [COLOURS.running, "running"],
        [COLOURS.waiting, "waiting"],
        ...phases
            .filter(Boolean)
            .slice(0, MAX_LEGEND_PHASES)
            .map(phase => [nthColour(phase - 1), phaseName(phase)]),
    ]);
    const notes = [
        threads.length < rankedThreads.length &&
            `These are the ${MAX_TRACKS} busiest of ${grouped(rankedThreads.length)} threads.`,
        timeline.groupSamples > 1 &&
            `Late in the run one stack stands for up to ${grouped(timeline.groupSamples)} samples, so short ranges there are rough.`,
    ];
    element("track-notes").textContent = notes.filter(Boolean).join(" ");
}

/** @type {(view: View) => void} */
export function markTrack(view) {
    for (const title of element("tracks").querySelectorAll("button"))
        title.setAttribute("aria-pressed", String(title.dataset.thread === String(view.thread)));
}
