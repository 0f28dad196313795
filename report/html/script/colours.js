// report/html/script/colours.js: colours that take dark text, in either scheme.

import { CUT_LABEL, moduleOf } from "./profile.js";

const PALETTE =
    "#f8b26a #8fc1f0 #9bd6a0 #c8b0ee #f3dc78 #84d6d0 #dcb99b #c5d97c #aab4f2 #f2b8c6".split(" ");

export const COLOURS = {
    plain: "#d9dee6",
    phase: "#aebccf",
    cut: "#f28b82",
    match: "#f772dc",
    running: "#3f7ae0",
    waiting: "#8a96a866",
};

/** @type {(number: number) => string} */
export const nthColour = number => PALETTE[number] ?? `hsl(${(number * 137.5) % 360} 45% 76%)`;

/** @type {Map<string, string>} Given out as first needed, and then kept through every choice. */
const moduleColours = new Map([["", COLOURS.plain]]);

/** @type {(module: string) => string} */
export function moduleColour(module) {
    const colour = moduleColours.get(module) ?? nthColour(moduleColours.size - 1);
    moduleColours.set(module, colour);
    return colour;
}

/** @type {(label: number) => string} */
export function labelColour(label) {
    if (label >= CUT_LABEL) return label === CUT_LABEL ? COLOURS.cut : COLOURS.phase;
    return moduleColour(moduleOf(label));
}

/** @type {(growth: number) => string} From -1, all gone, to 1, all new. */
export const changeColour = growth =>
    `hsl(${growth > 0 ? 4 : 212} 90% ${Math.round(86 - 20 * Math.abs(growth))}%)`;
