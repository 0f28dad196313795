// report/html/script/controls.js: the switches above everything.

import { element, input, make } from "./dom.js";
import { amount, percent } from "./format.js";
import { profile } from "./profile.js";
import { rangeOf } from "./sums.js";

/** Whether the user has clicked on a measure since the page opened. */
export let isMeasureAsked = false;

/** @type {(go: Navigate) => void} */
export function makeControls(go) {
    for (const { id, label } of profile.measures) {
        const radio = Object.assign(document.createElement("input"), {
            type: "radio",
            name: "measure",
            id,
        });
        radio.onchange = () => {
            isMeasureAsked = true;
            go({ measure: id });
        };
        element("measures").append(make("label", "", radio, label));
    }
    element("path").onchange = () =>
        go(input("path").checked ? { path: true, measure: "wall" } : { path: false });
    element("own").onchange = () => go({ own: input("own").checked, zoom: [] });
    element("bottom-up").onchange = () => go({ bottomUp: input("bottom-up").checked, zoom: [] });
    element("reset").onclick = () => go({ zoom: [] });
    element("controls").onsubmit = event => event.preventDefault();
    element("path-switch").hidden = !(profile.timeline?.path ?? profile.isPath);
    input("path").disabled = Boolean(profile.isPath);
    input("own").disabled = Boolean(profile.isOwn);
}

/** @type {(view: View, sums: Sums) => void} */
export function showControls(view, sums) {
    input(view.measure).checked = true;
    input("path").checked = view.path || Boolean(profile.isPath);
    input("own").checked = view.own || Boolean(profile.isOwn);
    input("bottom-up").checked = view.bottomUp;
    input("reset").disabled = !view.zoom.length;
    if (input("search").value !== view.search) input("search").value = view.search;
    const { unit, noun } = sums.measure;
    element("total").textContent = [
        `${amount(sums.total[0], unit)} ${unit === "ns" ? "of " : ""}${noun}`,
        view.path && "on the critical path",
        sums.isPart && `${percent(sums.total[0], sums.whole)} of the ${profile.whole}`,
        view.range && !rangeOf(view) && "whatever the range, as these are not recorded by time",
    ]
        .filter(Boolean)
        .join(", ");
}
