// report/html/table.js: the table of functions.

/** @typedef {{column: keyof Row, descending: boolean}} Order */

/** @type {(rows: Row[], order: Order) => Row[]} */
function sortRows(rows, { column, descending }) {
    /** @type {(row: Row) => string | number | bigint} */
    const keyOf = row => {
        const value = row[column];
        return typeof value === "string" ? value.toLowerCase() : value;
    };
    const sign = descending ? -1 : 1;
    return rows.map(row => ({ row, key: keyOf(row) }))
        .sort((a, b) => a.key < b.key ? -sign : a.key > b.key ? sign : b.row.total - a.row.total)
        .map(({ row }) => row);
}

/** @type {(colour: string) => HTMLElement} */
function swatch(colour) {
    const mark = document.createElement("span");
    mark.className = "swatch";
    mark.style.background = colour;
    return mark;
}

/** @type {(row: Row, wholeNs: number, colour: string) => HTMLElement} */
function tableRow(row, wholeNs, colour) {
    const line = document.createElement("tr");
    /** @type {(style: string, ...contents: (string | Node)[]) => void} */
    const add = (style, ...contents) => {
        const cell = line.insertCell();
        cell.className = style;
        cell.append(...contents);
    };
    for (const ns of [row.self, row.total]) {
        add("share", percent(ns, wholeNs));
        add("number", seconds(ns));
    }
    add("number", row.calls ? grouped(row.calls) + (row.partial ? "+" : "") : "-");
    add("", swatch(colour), row.module);
    add("", row.name);
    line.title = row.fullName;
    return line;
}
