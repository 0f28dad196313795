// report/html/script/address.js: keeps the view in the address, which a user may have edited.

import { hasIntervals } from "./intervals.js";
import { profile } from "./profile.js";

/** @type {(text: string | null, count: number, otherwise: number) => number} */
function positionFrom(text, count, otherwise) {
    return text && /^\d+$/.test(text) && Number(text) < count ? Number(text) : otherwise;
}

/**
 * The part of two moments that lies in the timeline, or null.
 * @type {(fromNs: number, toNs: number) => Span | null}
 */
export function spanOf(fromNs, toNs) {
    const [first, last] = profile.timeline?.range ?? [0, 0];
    const from = Math.max(Math.round(fromNs), first);
    const to = Math.min(Math.round(toNs), last);
    return from < to ? [from, to] : null;
}

/** @type {(text: string | null) => Span | null} */
function spanFrom(text) {
    const [from, to] = (text ?? "").split("_");
    return spanOf(Number(from) * 1e9, Number(to) * 1e9);
}

/** @type {(hash: string) => View} */
export function viewFrom(hash) {
    const fields = new URLSearchParams(hash.slice(1));
    const measure = profile.measures.find(({ id }) => id === fields.get("measure"));
    const measureId = measure?.id ?? profile.firstMeasure ?? profile.measures[0].id;
    /** @type {(name: string) => number} */
    const objectFrom = name =>
        positionFrom(
            fields.get(name),
            profile.objects?.find(({ key }) => key === name)?.names.length ?? 0,
            0,
        );
    return {
        measure: measureId,
        process: positionFrom(fields.get("process"), profile.processes?.length ?? 0, -1),
        thread: positionFrom(fields.get("thread"), profile.threads.length, -1),
        phase: positionFrom(fields.get("phase"), profile.phases.length, -1),
        lock: objectFrom("lock"),
        file: objectFrom("file"),
        path: fields.has("path") && Boolean(profile.timeline?.path) && hasIntervals(measureId),
        stall: positionFrom(fields.get("stall"), profile.timeline?.stalls.length ?? 0, -1),
        range: spanFrom(fields.get("range")),
        axis: spanFrom(fields.get("axis")),
        own: fields.has("own") && !profile.comparison,
        bottomUp: fields.has("bottomUp"),
        zoom: fields.get("zoom")?.split(".") ?? [],
        fn: positionFrom(fields.get("fn"), profile.functions.length, 0),
        search: fields.get("search") ?? "",
        sort: fields.get("sort") ?? "",
        ascending: fields.has("ascending"),
    };
}

/** @type {(view: View) => Record<string, string>} */
function textsOf(view) {
    /** @type {(span: Span | null) => string} */
    const spanText = span => span?.map(ns => ns / 1e9).join("_") ?? "";
    const fields = {
        ...view,
        range: spanText(view.range),
        axis: spanText(view.axis),
        zoom: view.zoom.join("."),
    };
    return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, `${value}`]));
}

/** @type {(view: View) => string} */
export function hashOf(view) {
    const usual = textsOf(viewFrom(""));
    const chosen = Object.entries(textsOf(view)).filter(([name, text]) => text !== usual[name]);
    return `#${new URLSearchParams(chosen)}`;
}
