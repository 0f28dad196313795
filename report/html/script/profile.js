// report/html/script/profile.js: the page's data, and the names of what a frame can stand for.
// A label is a function's number, or past those the cut stacks, and then each phase.

/** @type {Profile} */
export const profile = JSON.parse(document.getElementById("profile")?.textContent ?? "");

/** @type {(field: number) => Int32Array} A pass over this is several times quicker. */
function tallyColumn(field) {
    const column = new Int32Array(profile.tallies.length);
    for (let i = 0; i < column.length; i++) column[i] = profile.tallies[i][field];
    return column;
}

export const tallyThreads = tallyColumn(0);
export const tallyPhases = tallyColumn(1);

export const CUT_LABEL = profile.functions.length;
export const LABEL_COUNT = CUT_LABEL + profile.phases.length;

/** @type {(label: number) => boolean} */
export const isFunction = label => label > 0 && label < CUT_LABEL;

/** @type {(label: number) => string} */
export function labelName(label) {
    if (label > CUT_LABEL) return profile.phases[label - CUT_LABEL][0];
    if (label === CUT_LABEL) return "[cut stack]";
    return label ? profile.functions[label][0] : "all";
}

/** @type {(label: number) => string} */
export const fullName = label => profile.functions[label]?.[4] ?? labelName(label);

/** @type {(label: number) => string} */
export const moduleOf = label => profile.modules[profile.functions[label]?.[1] ?? 0];

/** @type {(fn: number) => boolean} */
export const isOwn = fn => Boolean(profile.functions[fn][3]);

const processLabels = new Set(profile.comparison?.processes);

/** @type {(label: number) => boolean} A comparison lists its processes among the functions. */
export const isProcess = label => processLabels.has(label);

/** By label: 1 for a library function that is never under the program's code. */
export const startsThreads = new Uint8Array(LABEL_COUNT);
for (const fn of profile.threadStarters ?? []) startsThreads[fn] = 1;

/** For each phase, itself and those around it, the outermost first. */
export const phasePaths = profile.phases.map((_, innermost) => {
    const path = [];
    for (let phase = innermost; phase; phase = profile.phases[phase][1]) path.unshift(phase);
    return path;
});

/** @type {(phase: number) => string} */
export const phaseName = phase =>
    phasePaths[phase].map(outer => profile.phases[outer][0]).join(" / ") || "[no phase]";
