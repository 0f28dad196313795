// report/html/script/boxes.js: chooses the frames to draw. The library slows with every box that it holds,
// seen or not, so it gets only those that can be seen at this zoom.

import { frameName, groupOf } from "./frames.js";

/**
 * @typedef {object} Box
 * @property {string} name
 * @property {number} value Its width, in the unit of totals.
 * @property {Frame} frame
 * @property {Box[]} children
 * @property {boolean} [fade]
 * @property {boolean} [hidesMatch] A match is in or under it, and has no box.
 */

/** @typedef {{focus: Frame, matches: Uint8Array | null, perPixel: number, least: number}} Scale */

const MIN_PIXELS = 3;
const MATCH_PIXELS = 6;
const MAX_BOXES = 300;
const GROUP_PARTS = 20;

/** @type {(frame: Frame) => Box} */
const boxOf = frame => ({ name: frameName(frame), value: frame.total, frame, children: [] });

/**
 * Children under `least` become one group. Those of an opened group become several smaller ones,
 * so that opening always leads on.
 * @type {(frame: Frame, scale: Scale) => Frame[]}
 */
function visibleChildren(frame, { focus, matches, least }) {
    if (frame !== focus && (frame.members || frame.total < least)) return [];
    const all = frame.children();
    const firstNarrow = all.findIndex(child => child.total < least);
    if (firstNarrow < 0) return all;
    const shown = all.slice(0, firstNarrow);
    const step = Math.ceil((all.length - firstNarrow) / (frame.members ? GROUP_PARTS : 1));
    for (let from = firstNarrow; from < all.length; from += step) {
        const group = step > 1 ? groupOf(frame, from, from + step) : all[from];
        if (group.total >= least || frame === focus || (matches && group.holds(matches)))
            shown.push(group);
    }
    return shown;
}

/** @type {(box: Box, scale: Scale) => void} What leads to a match is widened until it can be seen. */
function addChildren(box, scale) {
    const { matches, perPixel } = scale;
    const leastOfMatch = MATCH_PIXELS * perPixel;
    box.children = visibleChildren(box.frame, scale).map(boxOf);
    for (const child of box.children)
        if (matches && child.value < leastOfMatch && child.frame.holds(matches))
            child.value = leastOfMatch;
    const sum = box.children.reduce((value, child) => value + child.value, 0);
    if (sum > box.value) for (const child of box.children) child.value *= box.value / sum;
    if (matches && !box.children.length && !matches[box.frame.label])
        box.hidesMatch = box.frame.holds(matches);
}

/** @type {(scale: Scale, limit: number) => Box[][] | null} Null past the limit. */
function rowsUnder(scale, limit) {
    const rows = [];
    let count = 0;
    for (let row = [boxOf(scale.focus)]; row.length; row = row.flatMap(box => box.children)) {
        // Those that are only there for a match do not count, so a search moves no other box.
        count += row.filter(box => box.frame.total >= scale.least).length;
        if (count > limit) return null;
        rows.push(row);
        for (const box of row) addChildren(box, scale);
    }
    return rows;
}

/**
 * Rows from the root's down, left to right.
 * @type {(focus: Frame, width: number, matches: Uint8Array | null) => Box[][]}
 */
export function visibleBoxes(focus, width, matches) {
    const perPixel = focus.total / width;
    let rows = null;
    for (let pixels = MIN_PIXELS; !rows; pixels *= 1.5) {
        const limit = pixels < width / 16 ? MAX_BOXES : Number.POSITIVE_INFINITY;
        rows = rowsUnder({ focus, matches, perPixel, least: pixels * perPixel }, limit);
    }
    for (let frame = focus.parent; frame; frame = frame.parent)
        rows.unshift([{ ...boxOf(frame), value: focus.total, children: rows[0], fade: true }]);
    return rows;
}
