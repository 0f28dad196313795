// report/html/script/change_summary.js: the top of a comparison: its verdict, measures and processes.

import {
    comparedMeasures,
    comparedOf,
    deltaLine,
    deltaTable,
    mostChangedFirst,
    unitOf,
} from "./changes.js";
import { breakable, element, input, link, make, refill } from "./dom.js";
import { showHeading } from "./heading.js";
import { labelName } from "./profile.js";

/** @type {(verdict: string) => HTMLElement} */
const badge = verdict => make("span", `badge ${verdict.replace(" ", "-")}`, verdict);

/** @type {(view: View, compared: Compared) => string} Keeps to the run that is shown. */
const measureIn = (view, { runs }) => runs[comparedOf(view).runs.indexOf(view.measure)];

/** @type {(view: View, go: Navigate) => HTMLElement} */
function measuresTable(view, go) {
    const lines = comparedMeasures.map(compared => {
        const { title, judged, verdict } = compared;
        const button = link(title, () => go({ measure: measureIn(view, compared) }));
        button.setAttribute("aria-pressed", String(compared === comparedOf(view)));
        const name = comparedMeasures.length > 1 ? button : title;
        return deltaLine(name, judged, unitOf(compared), verdict ? badge(verdict) : undefined);
    });
    return deltaTable("Measure", lines);
}

/** @type {(view: View, go: Navigate) => HTMLElement} */
function processesTable(view, go) {
    const compared = comparedOf(view);
    const ranked = [...compared.processes].sort((a, b) => mostChangedFirst(a[1], b[1]));
    const lines = ranked.map(([label, delta]) => {
        const zoom = view.bottomUp ? [] : [String(label)];
        const name = link(breakable(labelName(label)), () => go({ fn: label, zoom }));
        return deltaLine(name, delta, unitOf(compared));
    });
    return deltaTable("Process", lines, compared.partsTitle);
}

/** @type {(view: View, comparison: Comparison, go: Navigate) => HTMLElement[]} */
function verdictParts(view, { verdict, cutShort }, go) {
    const growths = comparedMeasures.flatMap(compared => {
        if (!compared.growth) return [];
        const [fn, text] = compared.growth;
        const choose = () => go({ measure: measureIn(view, compared), fn, zoom: [] });
        return make("div", "", `${compared.title} grew in `, link(text, choose));
    });
    const reason = cutShort ? ` The runs may not have done the same work (${cutShort}).` : "";
    return verdict || reason
        ? [make("div", "", verdict ? badge(verdict) : "", reason), ...growths]
        : [];
}

/** @type {(view: View, comparison: Comparison, go: Navigate) => void} */
export function showSummary(view, comparison, go) {
    const compared = comparedOf(view);
    showHeading(compared.heading);
    refill(element("verdict"), verdictParts(view, comparison, go));
    refill(element("compared"), [measuresTable(view, go)]);
    refill(
        element("changed-processes"),
        compared.processes.length ? [processesTable(view, go)] : [],
    );
    for (const other of comparedMeasures)
        for (const run of other.runs)
            for (const label of input(run).labels ?? []) label.hidden = other !== compared;
    element("summary").hidden = false;
}
