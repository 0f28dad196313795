// report/html/script/dom.js: finds and makes elements. A string only ever becomes text.

/** @type {(id: string) => HTMLElement} */
export const element = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(id: string) => HTMLInputElement} */
export const input = id => /** @type {HTMLInputElement} */ (element(id));

/** @type {(tag: string, style: string, ...contents: (string | Node)[]) => HTMLElement} */
export function make(tag, style, ...contents) {
    const made = document.createElement(tag);
    if (style) made.className = style;
    made.append(...contents);
    return made;
}

/** @type {(text: string | Node, action: () => void) => HTMLElement} */
export function link(text, action) {
    const button = make("button", "link", text);
    button.onclick = action;
    return button;
}

/**
 * A name that may wrap between its parts, and inside a word only if that is very long.
 * @type {(name: string) => HTMLElement}
 */
export function breakable(name) {
    const parts = name
        .split(/(?<=::|[(<,/\\])/)
        .flatMap(part => part.match(/.{1,32}$|.{8,31}(?:[_. ]|[a-z](?=[A-Z]))|.{32}/gsu) ?? []);
    return make("span", "", ...parts.flatMap((part, i) => (i ? [make("wbr", ""), part] : [part])));
}

/** @type {(colour: string) => HTMLElement} */
export function swatch(colour) {
    const mark = make("span", "swatch");
    mark.style.background = colour;
    return mark;
}

/** @type {(id: string, entries: string[][]) => void} Each is a colour and a text. */
export function fillLegend(id, entries) {
    element(id).replaceChildren(
        ...entries.map(([colour, text]) => make("li", "", swatch(colour), text)),
    );
}

/**
 * Replaces what a holder has, and moves the keyboard's focus to the like of what had it.
 * @type {(holder: HTMLElement, contents: Node[]) => void}
 */
export function refill(holder, contents) {
    const active = document.activeElement;
    const text = holder.contains(active) ? active?.textContent : null;
    holder.replaceChildren(...contents);
    if (text === null) return;
    const buttons = [...holder.querySelectorAll("button")];
    (buttons.find(button => button.textContent === text) ?? buttons[0])?.focus();
}
