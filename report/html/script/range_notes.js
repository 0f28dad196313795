// report/html/script/range_notes.js: says where the figures of a range would mislead, above all
// where the threads waited and CPU time shows next to nothing.

import { element, link, refill } from "./dom.js";
import { amount } from "./format.js";
import { showHeading } from "./heading.js";
import { costsInRange, hasIntervals } from "./intervals.js";
import { eventsInRange, hasMoments } from "./moments.js";
import { chosenThreads } from "./processes.js";
import { profile, tallyThreads } from "./profile.js";
import { sumBy } from "./sums.js";

/** With CPU time for less than this part of a range, the threads count as having waited. */
const BUSY_SHARE = 1 / 4;

/** @type {(view: View, id: string, range: Span) => number} */
function timeIn(view, id, range) {
    const threads = chosenThreads(view);
    const costs = sumBy(costsInRange(view.path, id, range), tallyThreads, threads.length);
    return costs.reduce((sum, cost, thread) => (threads[thread] ? sum + cost : sum), 0);
}

/** @type {(view: View) => number | null} The CPU time of a range that was mostly waited through. */
function cpuInWait(view) {
    if (!view.range || !hasIntervals(view.measure)) return null;
    const cpu = timeIn(view, "cpu", view.range);
    const isQuiet = cpu < BUSY_SHARE * (view.range[1] - view.range[0]);
    return isQuiet && cpu < BUSY_SHARE * timeIn(view, "wall", view.range) ? cpu : null;
}

/**
 * Adds to a choice of range what follows from it: the stall that was chosen is given up, and a wait
 * is shown by wall-clock time, unless the user has asked for CPU time.
 * @type {(view: View, change: Partial<View>, isMeasureAsked: boolean) => Partial<View>}
 */
export function withRange(view, change, isMeasureAsked) {
    if (change.range === undefined) return change;
    const next = { ...view, ...change };
    const showsWait = next.measure === "cpu" && !isMeasureAsked && cpuInWait(next) !== null;
    return { stall: -1, ...change, ...(showsWait ? { measure: "wall" } : {}) };
}

/** @type {(view: View, go: Navigate) => (string | Node)[]} */
function rangeNotes(view, go) {
    if (!view.range) return [];
    if (hasMoments(view.measure)) {
        const { edgeNs } = eventsInRange(view.measure, view.range);
        const edge = amount(Math.ceil(edgeNs / 1e6) * 1e6, "ns");
        return edgeNs
            ? [`Events within ${edge} of the range's edges are placed only roughly.`]
            : [];
    }
    const cpu = cpuInWait(view);
    if (cpu === null) return [];
    const length = amount(view.range[1] - view.range[0], "ns");
    const note = `This range is mostly waiting: it has ${amount(cpu, "ns")} of CPU time in ${length}. `;
    return view.measure === "wall"
        ? [`${note}The figures below are wall-clock time.`]
        : [note, link("Show the waits", () => go({ measure: "wall" }))];
}

/** @type {(view: View, go: Navigate) => void} */
export function showRangeNotes(view, go) {
    const notes = document.createDocumentFragment();
    notes.append(...rangeNotes(view, go));
    refill(element("range-notes"), [notes]);
    const part = view.range
        ? "Note:     this is the range's part of the whole run's path; with --to, the command finds another"
        : "";
    element("path-heading").hidden = !view.path;
    showHeading((profile.timeline?.path?.heading ?? "") + part, "path-heading");
}
