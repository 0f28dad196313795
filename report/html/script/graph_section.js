// report/html/script/graph_section.js: what the flame graph's colours and figures say, and its legend.

import { deltaColour, deltaSentence, frameDelta } from "./changes.js";
import { COLOURS, changeColour, labelColour, moduleColour } from "./colours.js";
import { element, fillLegend } from "./dom.js";
import { amount, amountWithShares, percent } from "./format.js";
import { frameName, zoomOf } from "./frames.js";
import { drawGraph } from "./graph.js";
import {
    CUT_LABEL,
    fullName,
    isFunction,
    isProcess,
    labelName,
    moduleOf,
    profile,
} from "./profile.js";
import { revealSource } from "./source.js";

/** @type {(view: View, sums: Sums, frame: Frame) => string} */
function figuresOf(view, sums, frame) {
    const { unit } = sums.measure;
    if (profile.comparison && !frame.members) return deltaSentence(frameDelta(view, frame), unit);
    const hasSelf = frame.node && isFunction(frame.label);
    const own = frame.nodes.reduce((sum, node) => sum + sums.self[node], 0);
    const self = hasSelf ? `, ${amount(own, unit)} in itself` : "";
    return amountWithShares(frame.total, sums) + self;
}

/** @type {(sums: Sums, frame: Frame) => string} */
function kindOf({ stacks }, { label, node, members }) {
    if (members) return "Choose it to see them";
    if (isProcess(label)) return "A process, or all those of one name";
    if (label > CUT_LABEL) return "A phase";
    if (label === CUT_LABEL)
        return "These stacks do not reach their thread's root, so outer callers are missing";
    return moduleOf(label) + (profile.nodes[stacks.origin[node]][2] ? ", inlined" : "");
}

/** @type {(view: View, frame: Frame) => string} */
function frameColour(view, frame) {
    if (!profile.comparison || frame.members) return labelColour(frame.label);
    return deltaColour(frameDelta(view, frame));
}

/** @type {(sums: Sums, rows: Row[]) => void} */
export function showLegend(sums, rows) {
    if (profile.comparison) {
        element("legend-title").textContent = "Change:";
        fillLegend("legend", [
            [changeColour(1), "grew"],
            [changeColour(-1), "shrank"],
            [COLOURS.plain, "same or noise"],
        ]);
        return;
    }
    /** @type {Map<string, number>} */
    const byModule = new Map();
    for (const { module, self, total } of rows)
        if (module && total) byModule.set(module, (byModule.get(module) ?? 0) + self);
    const entries = [...byModule]
        .sort((a, b) => b[1] - a[1])
        .map(([module, self]) => [
            moduleColour(module),
            `${module} ${percent(self, sums.total[0])}`,
        ]);
    const labels = sums.stacks.label.filter(
        (label, node) => label >= CUT_LABEL && sums.total[node],
    );
    if (labels.some(label => label > CUT_LABEL)) entries.push([COLOURS.phase, "phase"]);
    if (labels.includes(CUT_LABEL)) entries.push([COLOURS.cut, "cut stack"]);
    const what = sums.measure.unit === "ns" ? "Self time" : "Self";
    element("legend-title").textContent =
        `${what} by module${sums.isPart ? ", of the selection" : ""}:`;
    fillLegend("legend", entries);
}

/** @type {(view: View, sums: Sums, focus: Frame, matches: Uint8Array | null, go: Navigate) => void} */
export function showGraph(view, sums, focus, matches, go) {
    if (!focus.total) {
        element("graph").textContent =
            `No ${sums.measure.unit === "ns" ? "time" : "allocation"} was recorded for this choice.`;
        element("frame").textContent = element("unseen").textContent = "";
        return;
    }
    drawGraph(focus, matches, {
        colour: frame => frameColour(view, frame),
        choose(frame) {
            go({ zoom: zoomOf(frame), fn: isFunction(frame.label) ? frame.label : 0 });
            revealSource();
        },
        describe(frame) {
            const whole =
                fullName(frame.label) === labelName(frame.label) ? "" : fullName(frame.label);
            const parts = [
                frameName(frame),
                kindOf(sums, frame),
                figuresOf(view, sums, frame),
                whole,
            ];
            return parts.filter(Boolean).join("\n");
        },
    });
}
