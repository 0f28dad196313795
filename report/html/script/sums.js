// report/html/script/sums.js: sums the costs of one selection: a measure, threads, a phase, a range.

import { costsInRange, hasIntervals } from "./intervals.js";
import { eventsInRange, hasMoments } from "./moments.js";
import { chosenThreads } from "./processes.js";
import { phasePaths, profile, tallyPhases, tallyThreads } from "./profile.js";
import { stacksOf } from "./stacks.js";

/** @type {(view: View) => Measure} */
export const measureOf = view =>
    profile.measures.find(({ id }) => id === view.measure) ?? profile.measures[0];

/** @type {(view: View) => Span | null} The range, if it applies to the measure. */
export const rangeOf = view =>
    hasIntervals(view.measure) || hasMoments(view.measure) ? view.range : null;

/** @type {(view: View) => Objects | undefined} The locks or files that the measure is of. */
export const objectsOf = view =>
    profile.objects?.find(({ measures }) => measures.includes(view.measure));

/** @type {(view: View) => number} The chosen lock or file, if it applies to the measure; or 0. */
export function objectOf(view) {
    const objects = objectsOf(view);
    return objects ? view[objects.key] : 0;
}

/** @type {(view: View) => Float64Array} Each tally's cost, whatever its thread and phase. */
export function costsOf(view) {
    const range = rangeOf(view) ?? (view.path ? profile.timeline?.range : null);
    if (!range) return new Float64Array(measureOf(view).costs);
    return hasIntervals(view.measure)
        ? costsInRange(view.path, view.measure, range)
        : eventsInRange(view.measure, range).costs;
}

/** @type {(view: View) => boolean[]} For each phase, whether the view has it. */
export const chosenPhases = view =>
    phasePaths.map(
        (path, phase) => view.phase < 0 || phase === view.phase || path.includes(view.phase),
    );

/** @type {(view: View) => boolean} */
const choosesThreads = view => view.thread >= 0 || view.process >= 0;

/** @type {(view: View) => boolean} */
const choosesTallies = view => choosesThreads(view) || view.phase >= 0 || objectOf(view) > 0;

/** @type {(view: View, allCosts: Float64Array) => Float64Array} With 0 for what is not chosen. */
export function chosenCosts(view, allCosts) {
    if (!choosesTallies(view)) return allCosts;
    const [threads, phases, object] = [chosenThreads(view), chosenPhases(view), objectOf(view)];
    const objects = objectsOf(view)?.ofTallies ?? [];
    const costs = new Float64Array(allCosts.length);
    for (let i = 0; i < costs.length; i++)
        if (
            threads[tallyThreads[i]] &&
            phases[tallyPhases[i]] &&
            (!object || objects[i] === object)
        )
            costs[i] = allCosts[i];
    return costs;
}

/** @type {(costs: ArrayLike<number>, keys: ArrayLike<number>, keyCount: number) => Float64Array} */
export function sumBy(costs, keys, keyCount) {
    const sums = new Float64Array(keyCount);
    for (let i = 0; i < costs.length; i++) sums[keys[i]] += costs[i];
    return sums;
}

/** @type {(view: View, allCosts: Float64Array) => Sums} */
export function sumsOf(view, allCosts) {
    const stacks = stacksOf(view.own);
    const measure = measureOf(view);
    const costs = chosenCosts(view, allCosts);
    const self = new Float64Array(stacks.parent.length);
    const total = self.slice();
    const charged = measure.goesToCaller ? stacks.callers : stacks.leaves;
    let whole = 0;
    for (let i = 0; i < costs.length; i++) {
        whole += measure.costs[i];
        self[charged[i]] += costs[i];
        total[stacks.leaves[i]] += costs[i];
    }
    for (let node = total.length - 1; node > 0; node--) total[stacks.parent[node]] += total[node];
    const isPart = choosesTallies(view) || view.path || rangeOf(view) !== null;
    return { stacks, measure, costs, charged, self, total, whole, isPart };
}

/** @type {(view: View) => Profile["arcs"]} Those of the chosen threads, where that is known. */
export function arcsOf(view) {
    if (!choosesThreads(view) || !profile.arcsHaveThreads) return profile.arcs;
    const threads = chosenThreads(view);
    return profile.arcs.filter(([, , thread]) => threads[thread]);
}

/** @type {(view: View) => string} Says where calls do not follow the selection. */
export function callsTitle(view) {
    const followThreads = choosesThreads(view) && profile.arcsHaveThreads;
    const isDivided = view.phase >= 0 || view.path || rangeOf(view) || objectOf(view);
    if (!isDivided && (!choosesThreads(view) || followThreads)) return "Calls";
    const chosen = view.thread >= 0 ? "thread" : "process";
    return `Calls in the whole ${followThreads ? chosen : profile.whole}`;
}
