// report/html/script/range.js: selects a range of time, by dragging over the tracks or by typing.

import { spanOf } from "./address.js";
import { element, input } from "./dom.js";
import { durationOf } from "./duration.js";
import { profile } from "./profile.js";
import { axisOf } from "./timeline.js";

const MIN_DRAG_PIXELS = 3;
const TIME_BOXES = ["from", "to"];

/** @type {Set<HTMLInputElement>} Those that the user has not touched since the page filled them. */
const filledBoxes = new Set();
let shownRange = "";

/** @type {(range: Span | null, axis: Span) => void} */
function shadeRange(range, [from, to]) {
    const shade = element("shade");
    const [left, right] = (range ?? [0, 0]).map(ns =>
        Math.min(Math.max((ns - from) / (to - from), 0), 1),
    );
    shade.hidden = !range;
    shade.style.left = `${100 * left}%`;
    shade.style.right = `${100 * (1 - right)}%`;
}

/** @type {(view: View, go: Navigate) => void} */
function followDrags(view, go) {
    const axis = axisOf(view);
    const tracks = element("tracks");
    /** @type {(start: PointerEvent, end: PointerEvent) => Span | null} */
    function dragged(start, end) {
        const { left, width } = element("axis").getBoundingClientRect();
        const pixelNs = (axis[1] - axis[0]) / width;
        // Round figures, as fine as a pixel, are easier to read and to type again.
        const step = 10 ** Math.max(Math.floor(Math.log10(pixelNs)), 0);
        const [from, to] = [start.clientX, end.clientX]
            .sort((a, b) => a - b)
            .map(
                x =>
                    Math.round(
                        (axis[0] + Math.min(Math.max(x - left, 0), width) * pixelNs) / step,
                    ) * step,
            );
        return Math.abs(end.clientX - start.clientX) < MIN_DRAG_PIXELS ? null : spanOf(from, to);
    }
    tracks.onpointerdown = start => {
        if (start.button || !(start.target instanceof HTMLCanvasElement)) return;
        start.target.setPointerCapture(start.pointerId);
        /** @type {(range: Span | null) => void} */
        function finish(range) {
            tracks.onpointermove = tracks.onpointerup = tracks.onpointercancel = null;
            go({ range });
        }
        tracks.onpointermove = now => shadeRange(dragged(start, now), axis);
        tracks.onpointerup = end => finish(dragged(start, end));
        tracks.onpointercancel = () => finish(view.range);
    };
}

/** @type {() => Span | null | string} Null if both boxes are empty, or else what is wrong. */
function typedRange() {
    const texts = TIME_BOXES.map(id => input(id).value.trim());
    const wrong = texts.find(text => text && Number.isNaN(durationOf(text)));
    if (wrong) return `Give a time, such as 1.5, 250ms or 1:30, not '${wrong}'.`;
    const [from, to] = texts.map(text => (text ? durationOf(text) : null));
    if (from === null && to === null) return null;
    return (
        spanOf(from ?? 0, to ?? Number.POSITIVE_INFINITY) ??
        `Give seconds from ${profile.timeline?.range.map(ns => ns / 1e9).join(" to ")}, the earlier first.`
    );
}

/** @type {(go: Navigate) => void} */
function takeTypedRange(go) {
    const range = typedRange();
    if (typeof range === "string") element("range-error").textContent = range;
    else go({ range });
}

/** @type {(box: HTMLInputElement) => void} So that typing replaces a time, as it does after Tab. */
function selectOnFirstClick(box) {
    box.onmousedown = event => {
        if (!filledBoxes.delete(box) && document.activeElement === box) return;
        event.preventDefault();
        box.focus();
        box.select();
    };
    box.oninput = () => filledBoxes.delete(box);
}

/** @type {(box: HTMLInputElement, text: string) => void} */
function fillBox(box, text) {
    box.value = text;
    filledBoxes.add(box);
    if (document.activeElement === box) box.select();
}

/**
 * What the user typed stays as it is, for as long as it gives the range. An empty box is an open end.
 * @type {(range: Span | null, go: Navigate) => void}
 */
function showTimeBoxes(range, go) {
    const isTyping = TIME_BOXES.some(id => document.activeElement === input(id));
    const isTyped = `${typedRange()}` === `${range}`;
    const isKept = isTyped || (isTyping && `${range}` === shownRange);
    shownRange = `${range}`;
    TIME_BOXES.forEach((id, end) => {
        if (!isKept) fillBox(input(id), range ? String(range[end] / 1e9) : "");
        input(id).onchange = () => takeTypedRange(go);
        selectOnFirstClick(input(id));
    });
    if (isTyped || !isKept) element("range-error").textContent = "";
}

/** @type {(view: View, go: Navigate) => void} */
export function showRange(view, go) {
    shadeRange(view.range, axisOf(view));
    followDrags(view, go);
    showTimeBoxes(view.range, go);
    input("magnify").disabled = !view.range || String(view.range) === String(view.axis);
    element("magnify").onclick = () => go({ axis: view.range });
    input("whole").disabled = !view.range && !view.axis;
    element("whole").onclick = () => go({ range: null, axis: null });
}
