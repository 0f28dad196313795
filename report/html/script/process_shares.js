// report/html/script/process_shares.js: which processes the chosen function's total comes from.

import { link, make } from "./dom.js";
import { amount, grouped, percent } from "./format.js";
import { hasSeveralProcesses, processes, processName, threadProcesses } from "./processes.js";
import { tallyThreads } from "./profile.js";

const MAX_SHARERS = 20;

/** @type {(fn: number, sums: Sums) => Float64Array} */
function totalsByProcess(fn, { stacks: { parent, label, leaves }, costs }) {
    const isUnder = new Uint8Array(parent.length);
    for (let node = 1; node < parent.length; node++)
        isUnder[node] = isUnder[parent[node]] | Number(label[node] === fn);
    const totals = new Float64Array(processes.length);
    for (let tally = 0; tally < costs.length; tally++)
        if (isUnder[leaves[tally]]) totals[threadProcesses[tallyThreads[tally]]] += costs[tally];
    return totals;
}

/** @type {(view: View, sums: Sums, go: Navigate) => HTMLElement[]} None with one process. */
export function processSharesOf(view, sums, go) {
    if (!hasSeveralProcesses) return [];
    const totals = totalsByProcess(view.fn, sums);
    const whole = totals.reduce((sum, total) => sum + total, 0);
    const sharers = [...totals.keys()].filter(i => totals[i]).sort((a, b) => totals[b] - totals[a]);
    const lines = sharers.slice(0, MAX_SHARERS).map(process => {
        const name = link(processName(process), () => go({ process, thread: -1 }));
        return make(
            "tr",
            "",
            make("td", "share", percent(totals[process], whole)),
            make("td", "number", amount(totals[process], sums.measure.unit)),
            make("td", "name", name),
        );
    });
    const more =
        sharers.length > MAX_SHARERS
            ? `, the first ${MAX_SHARERS} of ${grouped(sharers.length)}`
            : "";
    const heading = make(
        "h3",
        "",
        "Processes ",
        make("small", "", `as shares of its total${more}`),
    );
    const list = make("div", "", heading, make("div", "list", make("table", "", ...lines)));
    list.id = "sharers";
    return whole ? [list] : [];
}
