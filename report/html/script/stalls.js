// report/html/script/stalls.js: lists the stalls of the selection, and tells who ended a wait.

import { spanOf } from "./address.js";
import { element, input, link, make, refill } from "./dom.js";
import { amount, grouped } from "./format.js";
import { choiceOfThread, chosenThreads } from "./processes.js";
import { labelName, profile } from "./profile.js";
import { chosenPhases } from "./sums.js";
import { threadNames } from "./threads.js";

const MAX_LISTED_STALLS = 100;

/** The longest first. */
export const stalls = profile.timeline?.stalls ?? [];

/** @type {(stall: Stall) => boolean} */
export const isWait = ({ kind }) => kind === "wait" || kind === "idle";

/** @type {(view: View, stall: Stall) => boolean} As in the command, an idle wait needs its thread. */
export const isMarked = (view, { kind, thread }) => kind !== "idle" || thread === view.thread;

/** @type {(stall: Stall) => string} */
export function stallName({ kind, span: [from, to], title }) {
    const what = { wait: "Wait", idle: "Idle wait", stay: "Long stay", run: "Unbroken run" }[kind];
    return `${what} of ${amount(to - from, "ns")} at ${amount(from, "ns")} in ${title}`;
}

/** @type {(stall: Stall, range: Span) => number} */
const overlapNs = ({ span }, [from, to]) => Math.min(span[1], to) - Math.max(span[0], from);

/** @type {(view: View) => Stall[]} Those that touch the selection, as with report --stalls. */
function stallsIn(view) {
    const [threads, phases] = [chosenThreads(view), chosenPhases(view)];
    return stalls.filter(
        stall =>
            isMarked(view, stall) &&
            threads[stall.thread] &&
            phases[stall.phase] &&
            (!view.path || stall.isOnPath) &&
            (!view.range || overlapNs(stall, view.range) > 0),
    );
}

/** @type {(stall: Stall) => Partial<View>} */
export const choiceOfStall = stall => ({
    stall: stalls.indexOf(stall),
    range: spanOf(...stall.span),
});

/** @type {(listed: Stall[], range: Span) => Stall | undefined} One that fills half of the range. */
function waitFilling(listed, range) {
    const [wait] = listed.filter(isWait).sort((a, b) => overlapNs(b, range) - overlapNs(a, range));
    return wait && 2 * overlapNs(wait, range) >= range[1] - range[0] ? wait : undefined;
}

/** @type {(view: View, stall: Stall, go: Navigate) => HTMLElement[]} */
function storyParts(view, stall, go) {
    /** @type {(text: string, step: Stretch) => HTMLElement} */
    const linkTo = (text, [thread, fn, from, to]) =>
        link(text, () =>
            go({
                ...choiceOfThread(view, thread),
                stall: stalls.indexOf(stall),
                range: spanOf(from, to),
                measure: "wall",
                phase: -1,
                path: false,
                zoom: [],
                fn,
            }),
        );
    const error = stall.error ? `+/- ${amount(Math.ceil(stall.error / 1e6) * 1e6, "ns")}` : "";
    const facts = [`thread ${threadNames[stall.thread]}`, stall.line, error].filter(Boolean);
    const isUntold = isWait(stall) && !profile.timeline?.hasWakers;
    const story = isUntold ? "To see who ended it, record with tickprof run --waits." : stall.story;
    const links = stall.wakers.map(step => {
        const busy = step[1] ? `, in ${labelName(step[1])}` : "";
        return linkTo(`Show the waker: ${threadNames[step[0]]}${busy}`, step);
    });
    const own = linkTo(`Show the ${isWait(stall) ? "wait" : "stall"}`, [
        stall.thread,
        stall.fn,
        ...stall.span,
    ]);
    return [
        make("h3", "", stallName(stall), " ", make("small", "", facts.join(", "))),
        make("div", "", story),
        make("div", "bar", own, ...links),
    ];
}

/** @type {(view: View, go: Navigate) => void} */
export function showStalls(view, go) {
    // The range that a chosen stall has set must not hide the others.
    const listed = stallsIn(view.stall < 0 ? view : { ...view, range: null });
    const told = stalls[view.stall] ?? (view.range && waitFilling(listed, view.range));
    const offered = new Set([...listed.slice(0, MAX_LISTED_STALLS), ...(told ? [told] : [])]);
    const more = listed.length > MAX_LISTED_STALLS ? `; the ${MAX_LISTED_STALLS} longest` : "";
    element("stall").replaceChildren(
        new Option(`Stalls: ${grouped(listed.length)}${more}`, "-1"),
        ...Array.from(offered, stall => {
            const name = `${stallName(stall)}, thread ${threadNames[stall.thread]}`;
            return new Option(name, String(stalls.indexOf(stall)));
        }),
    );
    input("stall").value = String(view.stall);
    element("stall").hidden = !stalls.length;
    element("stall").onchange = () => {
        const stall = stalls[Number(input("stall").value)];
        go(stall ? choiceOfStall(stall) : { stall: -1, range: null });
    };
    element("story").hidden = !told;
    refill(element("story"), told ? storyParts(view, told, go) : []);
}
