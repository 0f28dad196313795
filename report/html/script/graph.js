// report/html/script/graph.js: draws frames with d3-flame-graph, and lets the keyboard move among them.

import { visibleBoxes } from "./boxes.js";
import { COLOURS } from "./colours.js";
import { element } from "./dom.js";
import { ROW_PIXELS, scrollGraph } from "./graph_scroll.js";
import { hideTip, showTip } from "./tip.js";

/** @typedef {import("./boxes.js").Box} Box */

/**
 * @typedef {object} GraphHandlers
 * @property {(frame: Frame) => string} colour
 * @property {(frame: Frame) => string} describe
 * @property {(frame: Frame) => void} choose
 */

/** @type {(box: Box, handlers: GraphHandlers) => string} */
const boxText = (box, handlers) =>
    handlers.describe(box.frame) + (box.hidesMatch ? "\nZoom in on it to see a match" : "");

/** @type {(rows: Box[][], box: Box, key: string) => Box | undefined} */
function neighbour(rows, box, key) {
    const depth = rows.findIndex(row => row.includes(box));
    const place = rows[depth].indexOf(box);
    return {
        ArrowUp: rows[depth - 1]?.find(outer => outer.children.includes(box)),
        ArrowDown: box.children[0],
        ArrowLeft: rows[depth][place - 1],
        ArrowRight: rows[depth][place + 1],
    }[key];
}

/** @type {(rows: Box[][], focus: Frame, handlers: GraphHandlers) => SVGElement | undefined} */
function addKeyboard(rows, focus, handlers) {
    /** @type {Map<Box | undefined, SVGElement>} */
    const shapes = new Map();
    for (const shape of element("graph").querySelectorAll("g")) {
        const box = /** @type {{__data__: {data: Box}} & SVGGElement} */ (shape).__data__.data;
        shapes.set(box, shape);
        shape.tabIndex = box.frame === focus ? 0 : -1;
        shape.setAttribute("role", "button");
        shape.setAttribute("aria-label", box.name);
        shape.onpointermove = event => showTip(boxText(box, handlers), event);
        shape.onpointerleave = hideTip;
        shape.onfocus = () => {
            element("frame").textContent = boxText(box, handlers);
        };
        shape.onkeydown = event => {
            if (event.altKey) return;
            if (event.key === "Enter" || event.key === " ") handlers.choose(box.frame);
            else if (event.key.startsWith("Arrow"))
                shapes.get(neighbour(rows, box, event.key))?.focus();
            else return;
            event.preventDefault();
        };
    }
    return [...shapes.values()].find(shape => shape.tabIndex === 0);
}

/**
 * The focus takes the whole width.
 * @type {(focus: Frame, matches: Uint8Array | null, handlers: GraphHandlers) => void}
 */
export function drawGraph(focus, matches, handlers) {
    const holder = element("graph");
    const hadKeyboard = holder.contains(document.activeElement);
    const width = Math.max(holder.clientWidth, 100);
    const rows = visibleBoxes(focus, width, matches);
    /** @type {(box: {frame: Frame, hidesMatch?: boolean}) => boolean} */
    const isMarked = box => Boolean(box.hidesMatch || matches?.[box.frame.label]);
    const { d3, flamegraph } = /** @type {Window & Libraries} */ (/** @type {unknown} */ (window));
    // Any tooltip keeps the library from adding titles; the page shows its own.
    const noTooltip = Object.assign(() => {}, { show() {}, hide() {} });
    const chart = flamegraph()
        .width(width)
        .height(rows.length * ROW_PIXELS)
        .cellHeight(ROW_PIXELS)
        .inverted(true)
        .transitionDuration(0)
        .tooltip(noTooltip)
        .setColorMapper(({ data }) =>
            isMarked(data) ? COLOURS.match : handlers.colour(data.frame),
        )
        .onClick(node => handlers.choose(node.data.frame));
    const scrolled = holder.scrollTop;
    holder.replaceChildren();
    d3.select(holder).datum(rows[0][0]).call(chart);
    // New boxes grow from nothing whatever the duration; a second pass cuts that short.
    chart.update();
    scrollGraph(rows, focus, matches, isMarked, scrolled);
    hideTip();
    const shape = addKeyboard(rows, focus, handlers);
    if (hadKeyboard) shape?.focus({ preventScroll: true });
    element("frame").textContent = handlers.describe(focus);
}
