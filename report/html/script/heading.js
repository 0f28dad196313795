// report/html/script/heading.js: the report's heading, with its warnings and notes set off.

import { element, make } from "./dom.js";

/** By a line's first word. */
const LINE_STYLES = new Map([
    ["Warning", "warning"],
    ["Lost", "warning"],
    ["Note", "note"],
    ["Symbols", "note"],
    ["Stacks", "note"],
]);

/** @type {(text: string, id?: string) => void} An indented line goes on from the one before. */
export function showHeading(text, id = "heading") {
    const entries = text.split(/(?<=\n)(?! )/);
    element(id).replaceChildren(
        ...entries.map(entry => make("span", LINE_STYLES.get(entry.split(":")[0]) ?? "", entry)),
    );
}
