// report/html/script/boxes.js: chooses the frames to draw. The library slows with every box that it holds,
// seen or not, so it gets only those that can be seen at this zoom.

import { frameName, groupOf } from "./frames.js";

/** @typedef {{name: string, value: number, frame: Frame, children: Box[], fade?: boolean}} Box */

const MIN_PIXELS = 3;
const MAX_BOXES = 300;
const GROUP_PARTS = 20;

/** @type {(frame: Frame) => Box} */
const boxOf = frame => ({ name: frameName(frame), value: frame.total, frame, children: [] });

/**
 * Children under `least` become one group. Those of an opened group become several smaller ones,
 * so that opening always leads on.
 * @type {(frame: Frame, least: number, isFocus: boolean) => Frame[]}
 */
function visibleChildren(frame, least, isFocus) {
    if (frame.members && !isFocus) return [];
    const all = frame.children();
    const firstNarrow = all.findIndex(child => child.total < least);
    if (firstNarrow < 0) return all;
    const shown = all.slice(0, firstNarrow);
    const step = Math.ceil((all.length - firstNarrow) / (frame.members ? GROUP_PARTS : 1));
    for (let from = firstNarrow; from < all.length; from += step) {
        const group = step > 1 ? groupOf(frame, from, from + step) : all[from];
        if (group.total >= least || isFocus) shown.push(group);
    }
    return shown;
}

/** @type {(focus: Frame, least: number, limit: number) => Box[][] | null} Null past the limit. */
function rowsUnder(focus, least, limit) {
    const rows = [];
    let count = 0;
    for (let row = [boxOf(focus)]; row.length; row = row.flatMap(box => box.children)) {
        count += row.length;
        if (count > limit) return null;
        rows.push(row);
        for (const box of row)
            box.children = visibleChildren(box.frame, least, box.frame === focus).map(boxOf);
    }
    return rows;
}

/** @type {(focus: Frame, width: number) => Box[][]} Rows from the root's down, left to right. */
export function visibleBoxes(focus, width) {
    let rows = null;
    for (let pixels = MIN_PIXELS; !rows; pixels *= 1.5) {
        const limit = pixels < width / 16 ? MAX_BOXES : Number.POSITIVE_INFINITY;
        rows = rowsUnder(focus, (focus.total * pixels) / width, limit);
    }
    for (let frame = focus.parent; frame; frame = frame.parent)
        rows.unshift([{ ...boxOf(frame), value: focus.total, children: rows[0], fade: true }]);
    return rows;
}
