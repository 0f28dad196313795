// report/html/script/objects.js: the table of the locks or files that a measure is of.

import { element, link, make, refill } from "./dom.js";
import { amount, grouped, percent } from "./format.js";
import { profile } from "./profile.js";
import { chosenCosts, costsOf, objectsOf, sumBy } from "./sums.js";

const MAX_OBJECTS = 200;

/** @type {(view: View, objects: Objects, go: Navigate) => HTMLElement[]} */
function objectParts(view, { key, measures, names, ofTallies, hidesNames }, go) {
    const columns = profile.measures
        .filter(({ id }) => measures.includes(id))
        .map(({ id, label, unit }) => {
            const all = { ...view, measure: id, [key]: 0 };
            const sums = sumBy(chosenCosts(all, costsOf(all)), ofTallies, names.length);
            return { id, label, unit, sums };
        });
    const lead = (columns.find(({ id }) => id === view.measure) ?? columns[0]).sums;
    const whole = lead.reduce((sum, cost) => sum + cost, 0);
    const used = [...names.keys()]
        .filter(object => object && (object === view[key] || columns.some(c => c.sums[object])))
        .sort((a, b) => lead[b] - lead[a] || a - b);
    const lines = used
        .filter((object, rank) => rank < MAX_OBJECTS || object === view[key])
        .map(object => {
            const [name, detail] = names[object];
            const isChosen = object === view[key];
            const button = link(name, () => go({ [key]: isChosen ? 0 : object }));
            button.setAttribute("aria-pressed", String(isChosen));
            return make(
                "tr",
                "",
                make("td", "share", percent(lead[object], whole)),
                ...columns.map(({ sums, unit }) =>
                    make("td", "number", amount(sums[object], unit)),
                ),
                make("td", "name", button, " ", make("small", "", detail)),
            );
        });
    const titles = make(
        "tr",
        "",
        make("th", ""),
        ...columns.map(({ label }) => make("th", "number", label)),
        make("th", "", key[0].toUpperCase() + key.slice(1)),
    );
    const notes = [
        used.length > MAX_OBJECTS &&
            `These are the first ${MAX_OBJECTS} of ${grouped(used.length)}.`,
        view[key] ? `Click it again to see every ${key}.` : `Click a ${key} to see who used it.`,
        hidesNames && "An exported page holds no paths; tickprof view shows them.",
    ];
    return [
        make("div", "list", make("table", "", titles, ...lines)),
        make("p", "faint", notes.filter(Boolean).join(" ")),
    ];
}

/** @type {(view: View, go: Navigate) => void} */
export function showObjects(view, go) {
    const objects = objectsOf(view);
    const holder = element("objects");
    const scrolled = holder.firstElementChild?.scrollTop ?? 0;
    holder.hidden = !objects;
    refill(holder, objects ? objectParts(view, objects, go) : []);
    holder.firstElementChild?.scrollTo(0, scrolled);
}
