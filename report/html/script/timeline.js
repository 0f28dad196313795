// report/html/script/timeline.js: a track to each thread and counter, under its process, over an axis
// of time.

import { COLOURS, nthColour } from "./colours.js";
import { element, fillLegend, link, make, refill } from "./dom.js";
import { amount, grouped, percent } from "./format.js";
import { intervalsOf } from "./intervals.js";
import {
    choiceOfThread,
    hasSeveralProcesses,
    orderedProcesses,
    processes,
    processFacts,
    processName,
    threadProcesses,
} from "./processes.js";
import { phaseName, profile } from "./profile.js";
import { choiceOfStall, isMarked, isWait, stallName, stalls } from "./stalls.js";
import { measureOf } from "./sums.js";
import { rankedThreads, shortThreadNames, threadNames } from "./threads.js";
import { hideTip, showTip } from "./tip.js";
import {
    counterCanvas,
    STALL_PIXELS,
    sliceCounter,
    sliceThreads,
    TRACK_COLOURS,
    threadCanvas,
} from "./tracks.js";

/** @typedef {import("./tracks.js").Slices} Slices */
/** @typedef {{axis: Span, width: number, all: Map<number, Slices>, path?: Map<number, Slices>}} Sliced */

const MAX_TRACKS = 100;
const MAX_LEGEND_PHASES = 20;
const TICK_PIXELS = 90;
const MAX_CLICK_PIXELS = 2;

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

/** @type {(title: HTMLElement, canvas: HTMLElement, axis: Span, describe: (x: number, event: MouseEvent) => string) => HTMLElement} */
function trackOf(title, canvas, [from, to], describe) {
    canvas.onpointerleave = hideTip;
    canvas.onpointermove = event => {
        const x = Math.min(Math.max(Math.floor(event.offsetX), 0), canvas.clientWidth - 1);
        const moment = amount(from + ((to - from) * x) / canvas.clientWidth, "ns");
        showTip(`${title.title}\nAt ${moment}: ${describe(x, event)}`, event);
    };
    return make("div", "track", title, canvas);
}

/** @type {(button: HTMLElement) => boolean} */
const isPressed = button => button.getAttribute("aria-pressed") === "true";

/** @type {(view: View, thread: number, sliced: Sliced) => (import("./tracks.js").Mark & {stall: Stall})[]} */
function marksOf(view, thread, { axis: [from, to], width }) {
    const marks = [];
    for (const stall of stalls) {
        if (stall.thread !== thread || stall.span[1] <= from || stall.span[0] >= to) continue;
        const [left, right] = stall.span.map(ns => Math.round(((ns - from) * width) / (to - from)));
        const colour = isWait(stall) ? TRACK_COLOURS.wait : TRACK_COLOURS.run;
        const isShown = isMarked(view, stall) && (!view.path || stall.isOnPath);
        marks.push({ stall, left, right, colour: isShown ? colour : "transparent" });
    }
    return marks.reverse(); // so that a short one is found before one that it lies in
}

/** @type {(view: View, thread: number, sliced: Sliced, go: Navigate) => HTMLElement} */
function threadTrack(view, thread, sliced, go) {
    const slices = /** @type {Slices} */ (sliced.all.get(thread));
    const title = link(shortThreadNames[thread], () =>
        go(choiceOfThread(view, isPressed(title) ? -1 : thread)),
    );
    title.title = threadNames[thread];
    title.dataset.thread = String(thread);
    const marks = marksOf(view, thread, sliced);
    const canvas = threadCanvas(slices, sliced.path?.get(thread), marks);
    /** @type {(event: MouseEvent) => Stall | undefined} A wait at any height, and others by their mark. */
    const stallAt = ({ offsetX, offsetY }) =>
        marks.find(
            ({ left, right, stall }) =>
                offsetX >= left - 1 &&
                offsetX <= right + 1 &&
                (isWait(stall) || offsetY <= STALL_PIXELS),
        )?.stall;
    canvas.onpointerdown = start => {
        canvas.onclick = end => {
            const stall = Math.abs(end.clientX - start.clientX) <= MAX_CLICK_PIXELS && stallAt(end);
            if (stall) go(choiceOfStall(stall));
        };
    };
    return trackOf(title, canvas, sliced.axis, (x, event) => {
        const stall = stallAt(event);
        canvas.classList.toggle("on-stall", Boolean(stall));
        const phase = slices.phase[x] ? `, in ${phaseName(slices.phase[x])}` : "";
        const state = slices.wall[x]
            ? `running ${percent(slices.cpu[x], slices.wall[x])} of the time${phase}`
            : "nothing recorded";
        if (!stall) return state;
        return `${state}\n${stallName(stall)}\nClick to ${stall.story ? "see who ended" : "select"} it`;
    });
}

/** @type {(counter: Counter, sliced: Sliced) => HTMLElement} */
function counterTrack(counter, { axis, width }) {
    const [start, end] = processes[counter.process].span;
    const values = sliceCounter(counter, end, axis, width);
    const most = Math.max(...values);
    const name = counter.name + (hasSeveralProcesses ? ` of ${processName(counter.process)}` : "");
    const title = make("span", "", `${name}, up to ${amount(most, counter.unit)}`);
    title.title = title.textContent ?? "";
    const sliceNs = (axis[1] - axis[0]) / width;
    return trackOf(title, counterCanvas(values, most), axis, x => {
        if (axis[0] + (x + 1) * sliceNs < start) return "its profile had not begun";
        return axis[0] + x * sliceNs > end
            ? "its profile had ended"
            : amount(values[x], counter.unit);
    });
}

/** @type {(process: number, go: Navigate) => HTMLElement} markTracks fills in its share. */
function processTitle(process, go) {
    const button = link(processName(process), () =>
        go({ process: isPressed(button) ? -1 : process, thread: -1 }),
    );
    const facts = make("span", "", processFacts(process));
    facts.title = processFacts(process);
    const title = make("div", "process", button, make("output", ""), facts);
    title.dataset.process = String(process);
    return title;
}

/** @type {(view: View) => number[]} The busiest, those of the chosen process, and the chosen one. */
function trackedThreads(view) {
    let ofProcess = 0;
    return rankedThreads.filter(
        (thread, rank) =>
            (threadProcesses[thread] === view.process && ofProcess++ < MAX_TRACKS) ||
            rank < MAX_TRACKS ||
            thread === view.thread,
    );
}

/** @type {Sliced & {key: string} | undefined} */
let lastSliced;

/** @type {(view: View, threads: number[]) => Sliced} */
function slicedFor(view, threads) {
    const axis = axisOf(view);
    const width = Math.max(element("axis").clientWidth, 1);
    const key = `${axis} ${width} ${threads}`;
    if (lastSliced?.key !== key)
        lastSliced = {
            key,
            axis,
            width,
            all: sliceThreads(intervalsOf(false), threads, axis, width),
        };
    const path = view.path ? sliceThreads(intervalsOf(true), threads, axis, width) : undefined;
    return { ...lastSliced, path };
}

/** @type {(view: View, sliced: Sliced) => void} */
function showTrackLegend(view, { all }) {
    const phases = [...new Set([...all.values()].flatMap(({ phase }) => [...new Set(phase)]))];
    const marked = stalls.filter(stall => isMarked(view, stall));
    const entries = [
        [COLOURS.running, "running"],
        [COLOURS.waiting, "waiting"],
        view.path && [TRACK_COLOURS.runningOnPath, "running on the path"],
        view.path && [TRACK_COLOURS.waitingOnPath, "waiting on it"],
        marked.some(isWait) && [TRACK_COLOURS.wait, "long wait"],
        !marked.every(isWait) && [TRACK_COLOURS.run, "long run or stay"],
        ...phases
            .filter(Boolean)
            .slice(0, MAX_LEGEND_PHASES)
            .map(phase => [nthColour(phase - 1), phaseName(phase)]),
    ];
    fillLegend("track-legend", entries.filter(Array.isArray));
}

/** @type {(view: View, timeline: Timeline, go: Navigate) => void} */
export function showTracks(view, timeline, go) {
    const threads = trackedThreads(view);
    element("lanes").classList.toggle("of-processes", hasSeveralProcesses);
    const sliced = slicedFor(view, threads);
    showTicks(sliced.axis, sliced.width);
    const lanes = orderedProcesses.flatMap(process => {
        const own = threads.filter(thread => threadProcesses[thread] === process);
        if (!own.length && hasSeveralProcesses) return [];
        const tracks = [
            ...timeline.counters
                .filter(counter => counter.process === process)
                .map(counter => counterTrack(counter, sliced)),
            ...own.map(thread => threadTrack(view, thread, sliced, go)),
        ];
        for (const track of tracks)
            track.classList.toggle("left-out", view.process >= 0 && process !== view.process);
        return hasSeveralProcesses ? [processTitle(process, go), ...tracks] : tracks;
    });
    refill(element("tracks"), lanes);
    showTrackLegend(view, sliced);
    const notes = [
        threads.length < rankedThreads.length &&
            `These are the ${grouped(threads.length)} busiest of ${grouped(rankedThreads.length)} threads.`,
        timeline.stallsLeftOut &&
            `The ${grouped(timeline.stallsLeftOut)} shortest stalls are left out.`,
        timeline.groupSamples > 1 &&
            `Late in the run one stack stands for up to ${grouped(timeline.groupSamples)} samples, so short ranges there are rough.`,
    ];
    element("track-notes").textContent = notes.filter(Boolean).join(" ");
}

/** @type {(view: View, shares: string[]) => void} Each process has one of `shares`. */
export function markTracks(view, shares) {
    for (const title of element("tracks").querySelectorAll("button"))
        title.setAttribute("aria-pressed", String(title.dataset.thread === String(view.thread)));
    for (const share of element("tracks").querySelectorAll("output")) {
        const process = Number(share.parentElement?.dataset.process);
        share.previousElementSibling?.setAttribute(
            "aria-pressed",
            String(process === view.process),
        );
        share.textContent = `${measureOf(view).label}: ${shares[process]}`;
    }
}
