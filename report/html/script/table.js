// report/html/script/table.js: the table of functions.

import { briefDeltaCells } from "./changes.js";
import { moduleColour } from "./colours.js";
import { breakable, element, link, make, refill, swatch } from "./dom.js";
import { amount, grouped, percent } from "./format.js";
import { fullName, profile } from "./profile.js";
import { callsTitle } from "./sums.js";

const PAGE_ROWS = 100;
const COLUMNS = /** @type {const} */ (["self", "total", "calls", "module", "name", "remark"]);
const TEXT_COLUMNS = ["module", "name", "remark"];

const hasCalls = profile.functions.some(([, , calls]) => calls !== "0");

/** @type {(view: View) => string} */
function remarkTitle(view) {
    if (profile.comparison) return "Verdict";
    return view.measure === "wall" ? "Waits in" : "";
}

/** @type {(view: View) => (typeof COLUMNS)[number] | undefined} Changes come ranked. */
const sortColumn = view =>
    COLUMNS.find(column => column === view.sort && (column !== "remark" || remarkTitle(view))) ??
    (profile.comparison ? undefined : "self");

/** @type {(view: View) => boolean} The address's order is only that of the address's column. */
const isAscending = view => view.ascending && (!view.sort || view.sort === sortColumn(view));

/** @type {(view: View, rows: Row[]) => Row[]} Those with no text come last either way. */
function sortRows(view, rows) {
    const column = sortColumn(view);
    if (!column) return rows;
    const sign = isAscending(view) ? 1 : -1;
    return rows
        .map(row => {
            const value = row[column];
            return { row, key: typeof value === "string" ? value.toLowerCase() : value };
        })
        .sort((a, b) => (a.key < b.key ? -sign : a.key > b.key ? sign : b.row.total - a.row.total))
        .sort((a, b) => Number(a.key === "") - Number(b.key === ""))
        .map(({ row }) => row);
}

/** @type {(row: Row, sums: Sums, go: Navigate) => HTMLElement} */
function tableRow(row, sums, go) {
    const { unit } = sums.measure;
    const figures =
        row.deltas?.flatMap(delta => briefDeltaCells(delta, unit)) ??
        [row.self, row.total].flatMap(cost => [
            make("td", "share", percent(cost, sums.total[0])),
            make("td", "number amount", amount(cost, unit)),
        ]);
    const mark = profile.functions[row.fn][2].endsWith("+") ? "+" : "";
    const line = make(
        "tr",
        "",
        ...figures,
        make("td", "number calls", row.calls ? grouped(row.calls) + mark : "-"),
        make(
            "td",
            "module",
            ...(profile.comparison ? [] : [swatch(moduleColour(row.module))]),
            row.module,
        ),
        make("td", "name", make("button", "link", breakable(row.name))),
        make("td", "remark", breakable(row.remark)),
    );
    line.title = fullName(row.fn);
    line.dataset.fn = String(row.fn);
    line.onclick = () => {
        go({ fn: row.fn });
        element("details").scrollIntoView({ block: "nearest" });
    };
    return line;
}

/** @type {(view: View, sums: Sums, go: Navigate) => void} */
function showTitles(view, sums, go) {
    const suffix = profile.comparison ? " change" : "";
    const titles = [
        `Self${suffix}`,
        `Total${suffix}`,
        callsTitle(view),
        "Module",
        "Function",
        remarkTitle(view),
    ];
    COLUMNS.forEach((column, i) => {
        const head = element(column === "remark" ? column : `by-${column}`);
        const isSorted = column === sortColumn(view);
        const ascending = isSorted ? !isAscending(view) : TEXT_COLUMNS.includes(column);
        refill(head, titles[i] ? [make("button", "link", titles[i])] : []);
        head.onclick = titles[i] ? () => go({ sort: column, ascending }) : null;
        if (isSorted) head.setAttribute("aria-sort", ascending ? "descending" : "ascending");
        else head.removeAttribute("aria-sort");
    });
    element("shares").textContent = sums.isPart ? "Shares are of the selection." : "";
}

/** @type {{sorted: Row[], count: number, chosen: number, lineOf: (row: Row) => HTMLElement}} */
let shownTable;

/** @type {() => void} */
function showCount() {
    const { sorted, count } = shownTable;
    const more = link("Show more", showMore);
    more.id = "more";
    element("further").replaceChildren(...(sorted.length > count ? [more] : []));
    element("count").textContent = `${grouped(count)} of ${grouped(sorted.length)} functions`;
}

/** @type {() => void} The keyboard goes on from the first of the new rows. */
function showMore() {
    const { sorted, count, chosen, lineOf } = shownTable;
    const lines = sorted.slice(count, 2 * count).map(lineOf);
    for (const line of lines) element("rows").append(line);
    shownTable.count += lines.length;
    element("rows").querySelector(".further")?.remove();
    showCount();
    markRow(chosen);
    fitColumns();
    lines[0].querySelector("button")?.focus();
}

/** @type {(view: View, sums: Sums, rows: Row[], go: Navigate) => void} */
export function showTable(view, sums, rows, go) {
    shownTable = {
        sorted: sortRows(view, rows),
        count: Math.min(rows.length, PAGE_ROWS),
        chosen: view.fn,
        lineOf: row => tableRow(row, sums, go),
    };
    showTitles(view, sums, go);
    element("functions").classList.toggle("uncounted", !hasCalls);
    refill(element("rows"), shownTable.sorted.slice(0, PAGE_ROWS).map(shownTable.lineOf));
    showCount();
}

/** @type {(fn: number) => void} A row that is further down than the table goes follows its last. */
export function markRow(fn) {
    const { sorted, count, lineOf } = shownTable;
    const rank = sorted.findIndex(row => row.fn === fn);
    if (fn !== shownTable.chosen) element("rows").querySelector(".further")?.remove();
    shownTable.chosen = fn;
    if (rank >= count && !element("rows").querySelector(".further"))
        element("rows").appendChild(lineOf(sorted[rank])).className = "further";
    for (const line of element("rows").querySelectorAll("tr"))
        line.classList.toggle("chosen", line.dataset.fn === String(fn));
}

/**
 * If the table and the chosen function do not fit side by side, the table loses its modules; and if
 * that is not enough, the function goes above it.
 * @type {() => void}
 */
export function fitColumns() {
    const columns = element("columns");
    for (const layout of ["beside", "beside tight", ""]) {
        columns.className = layout;
        if (columns.scrollWidth <= columns.clientWidth) break;
    }
}
