// report/html/script/page.js: shows the view that the address holds, and redraws only what has changed.

import { hashOf, viewFrom } from "./address.js";
import { showChangeDetails } from "./change_details.js";
import { showSummary } from "./change_summary.js";
import { comparedOf } from "./changes.js";
import { isMeasureAsked, makeControls, showControls } from "./controls.js";
import { showDetails } from "./details.js";
import { element, input } from "./dom.js";
import { bottomUpRoot, frameAt, topDownRoot } from "./frames.js";
import { showGraph, showLegend } from "./graph_section.js";
import { showHeading } from "./heading.js";
import { showObjects } from "./objects.js";
import { fillPickers, showPickers } from "./pickers.js";
import { profile } from "./profile.js";
import { showRange } from "./range.js";
import { showRangeNotes, withRange } from "./range_notes.js";
import { changeRows, rowsOf } from "./rows.js";
import { matchesOf, searchSummary } from "./search.js";
import { centreListings } from "./source.js";
import { showStalls } from "./stalls.js";
import { costsOf, sumsOf } from "./sums.js";
import { fitColumns, markRow, showTable } from "./table.js";
import { markTracks, showTracks } from "./timeline.js";

/**
 * Returns a function that runs a step again only if one of its inputs is another than last time.
 * @type {<T>() => (inputs: unknown[], step: () => T) => T}
 */
function remembered() {
    /** @type {{inputs: unknown[], result: never} | undefined} */
    let last;
    return (inputs, step) => {
        if (!last?.inputs.every((before, i) => before === inputs[i]))
            last = { inputs, result: /** @type {never} */ (step()) };
        return last.result;
    };
}

/** @template T @typedef {(inputs: unknown[], step: () => T) => T} Step */
const steps = {
    /** @type {Step<Float64Array>} */ costs: remembered(),
    /** @type {Step<Sums>} */ sums: remembered(),
    /** @type {Step<Row[]>} */ rows: remembered(),
    /** @type {Step<Frame>} */ root: remembered(),
    /** @type {Step<Frame>} */ focus: remembered(),
    /** @type {Step<Uint8Array | null>} */ matches: remembered(),
    /** @type {Step<string[]>} */ pickers: remembered(),
    objects: remembered(),
    notes: remembered(),
    tracks: remembered(),
    summary: remembered(),
    legend: remembered(),
    found: remembered(),
    graph: remembered(),
    table: remembered(),
    details: remembered(),
    listings: remembered(),
};

/** @type {() => void} */
function show() {
    const view = viewFrom(location.hash);
    const width = document.body.clientWidth;
    const { timeline, comparison } = profile;
    const costs = steps.costs([view.measure, view.path, `${view.range}`], () => costsOf(view));
    const chosen = [costs, view.process, view.thread, view.phase, view.lock, view.file];
    const sums = steps.sums([...chosen, view.own], () => sumsOf(view, costs));
    const rows = steps.rows([sums], () => rowsOf(view, sums));
    const root = steps.root([sums, view.bottomUp], () =>
        (view.bottomUp ? bottomUpRoot : topDownRoot)(sums),
    );
    const focus = steps.focus([root, `${view.zoom}`], () => frameAt(root, view.zoom));
    const matches = steps.matches([view.search], () => matchesOf(view.search));
    const shares = steps.pickers(chosen, () => fillPickers(view, costs));
    showPickers(view, go);
    steps.objects(chosen, () => showObjects(view, go));
    showControls(view, sums);
    if (comparison) steps.summary([root], () => showSummary(view, comparison, go));
    if (timeline) {
        steps.tracks([width, `${view.axis}`, view.process, view.thread, view.path], () =>
            showTracks(view, timeline, go),
        );
        markTracks(view, shares);
        steps.notes(chosen, () => showRangeNotes(view, go));
        showStalls(view, go);
        showRange(view, go);
    }
    steps.found([sums, matches], () =>
        element("found").replaceChildren(...searchSummary(view.search, matches, sums, go)),
    );
    steps.legend([rows], () => showLegend(sums, rows));
    steps.graph([focus, matches, width], () => showGraph(view, sums, focus, matches, go));
    steps.table([rows, matches, view.sort, view.ascending], () => {
        const all = comparison ? changeRows(comparedOf(view)) : rows;
        showTable(view, sums, matches ? all.filter(({ fn }) => matches[fn]) : all, go);
    });
    markRow(view.fn);
    steps.details([focus, view.fn], () =>
        comparison ? showChangeDetails(view, focus, go) : showDetails(view, sums, rows, focus, go),
    );
    fitColumns();
    steps.listings([focus, view.fn], centreListings);
}

/** @type {Navigate} */
function go(change, replace = false) {
    const view = viewFrom(location.hash);
    const hash = hashOf({ ...view, ...withRange(view, change, isMeasureAsked) });
    if (hash !== (location.hash || "#"))
        history[replace ? "replaceState" : "pushState"](null, "", hash);
    show();
}

/** @type {(event: KeyboardEvent) => void} Escape undoes one choice, the narrowest first. */
function undoChoice(event) {
    if (event.key !== "Escape") return;
    const { zoom, fn, search, range } = viewFrom(location.hash);
    if (event.target === input("search") && search) go({ search: "" });
    else if (zoom.length || fn) go({ zoom: [], fn: 0 });
    else go(search ? { search: "" } : range ? { range: null } : { axis: null });
}

document.title = `${profile.program} - tickprof`;
document.body.classList.toggle("comparison", Boolean(profile.comparison));
element("program").textContent = profile.program;
showHeading(profile.heading);
element("timeline").hidden = !profile.timeline;
element("no-timeline").hidden = Boolean(profile.timeline ?? profile.comparison);
makeControls(go);
// One search is one step back, however many letters it has.
element("search").oninput = () =>
    go({ search: input("search").value }, viewFrom(location.hash).search !== "");
document.onkeydown = undoChoice;
window.onpopstate = window.onresize = show;
show();
