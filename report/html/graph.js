// report/html/graph.js: draws frames with d3-flame-graph.

/**
 * A frame as the library takes it.
 * @typedef {{name: string, value: number, frame: Frame, children: Box[], fade?: boolean}} Box
 */

const ROW_PIXELS = 22;
const MIN_PIXELS = 2;
const MAX_BOXES = 4000;

/**
 * The library slows with every box that it holds, seen or not. So it gets only what can be seen at
 * this zoom, and each frame's children under `leastNs` become one box.
 * @type {(focus: Frame, leastNs: number) => {root: Box, count: number, rows: number}}
 */
function visibleBoxes(focus, leastNs) {
    /** @type {(frame: Frame) => Box} */
    const boxOf = frame => ({ name: frame.name, value: frame.totalNs, frame, children: [] });
    let root = boxOf(focus);
    let count = 0;
    let rows = 0;
    for (let row = [root]; row.length; row = row.flatMap(box => box.children), rows++) {
        count += row.length;
        for (const box of row) {
            const rest = newFrame("", "narrow", box.frame);
            let restCount = 0;
            for (const frame of box.frame.children?.values() ?? []) {
                if (frame.totalNs >= leastNs) {
                    box.children.push(boxOf(frame));
                    continue;
                }
                restCount++;
                rest.totalNs += frame.totalNs;
                rest.matches ||= frame.matchedNs > 0;
            }
            box.children.sort((a, b) => b.value - a.value);
            rest.name = `[${grouped(restCount)} narrow frames]`;
            if (rest.totalNs >= leastNs)
                box.children.push(boxOf(rest));
        }
    }
    for (let frame = focus.parent; frame; frame = frame.parent, rows++)
        root = { ...boxOf(frame), value: focus.totalNs, children: [root], fade: true };
    return { root, count, rows };
}

/**
 * @param {HTMLElement} holder
 * @param {Frame} focus Takes the whole width.
 * @param {{colour: (frame: Frame) => string, click: (frame: Frame) => void,
 *          hover: (frame: Frame) => void}} handlers
 */
function drawGraph(holder, focus, handlers) {
    if (!focus.totalNs) {
        holder.textContent = "No time was recorded for this choice.";
        return;
    }
    const width = Math.max(holder.clientWidth, 100);
    let pixels = MIN_PIXELS;
    let boxes;
    do {
        boxes = visibleBoxes(focus, focus.totalNs * pixels / width);
        pixels *= 2;
    } while (boxes.count > MAX_BOXES && pixels < width / 8);
    /** @type {<T>(handler: (frame: Frame) => T) => (node: {data: Box}) => T} */
    const onFrame = handler => node => handler(node.data.frame);
    const { d3, flamegraph } = /** @type {any} */ (window);
    // Any tooltip keeps the library from adding titles; the page shows its own.
    const noTooltip = Object.assign(() => {}, { show() {}, hide() {} });
    const chart = flamegraph().width(width).height(boxes.rows * ROW_PIXELS).cellHeight(ROW_PIXELS)
        .inverted(true).transitionDuration(0).tooltip(noTooltip)
        .setColorMapper(onFrame(handlers.colour))
        .onClick(onFrame(handlers.click))
        .onHover(onFrame(handlers.hover));
    const scrolled = holder.scrollTop;
    holder.replaceChildren();
    d3.select(holder).datum(boxes.root).call(chart);
    // New boxes grow from nothing whatever the duration; a second pass cuts that short.
    chart.update();
    holder.scrollTop = scrolled;
}
