// report/html/script/graph_scroll.js: keeps what the user asked for in sight, in a graph that is
// deeper than its holder.

import { element, link, refill } from "./dom.js";
import { grouped } from "./format.js";
import { zoomOf } from "./frames.js";

export const ROW_PIXELS = 22;
const CALLERS_IN_SIGHT = 2;

/** @type {{zoom: string, matches: Uint8Array | null}} */
let lastDrawn = { zoom: "", matches: null };

/** @type {(top: number) => void} Room is made under the last rows, so that they too can rise. */
function scrollGraphTo(top) {
    const holder = element("graph");
    const drawing = holder.querySelector("svg");
    if (!drawing) return;
    const hidden = drawing.height.baseVal.value - holder.clientHeight;
    drawing.style.marginBottom = `${hidden > 0 ? Math.max(top - hidden, 0) : 0}px`;
    holder.scrollTop = top;
}

/** @type {(depth: number) => void} */
const scrollToRow = depth => scrollGraphTo((depth - CALLERS_IN_SIGHT) * ROW_PIXELS);

/** @type {(depth: number, height: number) => number} -1 above so much of the holder, 1 below, or 0. */
function sideOfRow(depth, height) {
    const middle = (depth + 0.5) * ROW_PIXELS - element("graph").scrollTop;
    return middle < 0 ? -1 : Number(middle > height);
}

/** @type {(depths: number[]) => void} Those of the marked frames, in order. */
function showUnseen(depths) {
    const height = element("graph").clientHeight;
    const links = [-1, 1].flatMap(side => {
        const unseen = depths.filter(depth => sideOfRow(depth, height) === side);
        if (!unseen.length) return [];
        const text = `${grouped(unseen.length)} marked ${side < 0 ? "above" : "below"}`;
        return [link(text, () => scrollToRow(unseen[side < 0 ? unseen.length - 1 : 0]))];
    });
    refill(element("unseen"), links);
}

/**
 * A new search shows its widest match, and a new zoom the callees of the focus. Otherwise the
 * graph stays where it was `scrolled` to.
 * @type {(rows: import("./boxes.js").Box[][], focus: Frame, matches: Uint8Array | null,
 *         isMarked: (box: import("./boxes.js").Box) => boolean, scrolled: number) => void}
 */
export function scrollGraph(rows, focus, matches, isMarked, scrolled) {
    const zoom = zoomOf(focus);
    const marked = rows.flatMap((row, depth) => row.filter(isMarked).map(box => ({ box, depth })));
    const [widest] = marked
        .filter(({ box }) => !box.fade)
        .sort((a, b) => b.box.value - a.box.value);
    if (`${zoom}` !== lastDrawn.zoom || scrolled >= rows.length * ROW_PIXELS)
        scrollToRow(zoom.length);
    else scrollGraphTo(scrolled);
    const { top, height } = element("graph").getBoundingClientRect();
    const inWindow = Math.min(height, window.innerHeight - top);
    if (matches !== lastDrawn.matches && !widest) scrollToRow(zoom.length);
    else if (matches !== lastDrawn.matches && sideOfRow(widest.depth, inWindow))
        scrollToRow(widest.depth);
    lastDrawn = { zoom: `${zoom}`, matches };
    const depths = marked.map(({ depth }) => depth);
    element("graph").onscroll = depths.length ? () => showUnseen(depths) : null;
    showUnseen(depths);
}
