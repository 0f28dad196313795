// report/html/script/range.js: selects a range of time, by dragging over the tracks or by typing.

import { spanOf } from "./address.js";
import { element, input } from "./dom.js";
import { profile } from "./profile.js";
import { axisOf } from "./timeline.js";

const MIN_DRAG_PIXELS = 3;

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

/** @type {(go: Navigate) => void} */
function takeTypedRange(go) {
    const [from, to] = ["from", "to"].map(id => {
        const text = input(id).value.replace(/s\s*$/i, "").replace(",", ".").trim();
        return text ? Number(text) * 1e9 : null;
    });
    const range = spanOf(from ?? 0, to ?? Number.POSITIVE_INFINITY);
    if (range) go({ range: from === null && to === null ? null : range });
    else
        element("range-error").textContent =
            `Give seconds from ${profile.timeline?.range.map(ns => ns / 1e9).join(" to ")}, the earlier first.`;
}

/** @type {(view: View, go: Navigate) => void} */
export function showRange(view, go) {
    shadeRange(view.range, axisOf(view));
    followDrags(view, go);
    ["from", "to"].forEach((id, end) => {
        input(id).value = view.range ? String(view.range[end] / 1e9) : "";
        input(id).onchange = () => takeTypedRange(go);
    });
    element("range-error").textContent = "";
    input("magnify").disabled = !view.range || String(view.range) === String(view.axis);
    element("magnify").onclick = () => go({ axis: view.range });
    input("whole").disabled = !view.range && !view.axis;
    element("whole").onclick = () => go({ range: null, axis: null });
}
