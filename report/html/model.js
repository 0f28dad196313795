// report/html/model.js: sums the profile for one choice of clock, thread and phase.

/**
 * What report/html/page.c writes. Numbers are positions in these lists, and 0 is "none".
 * @typedef {object} Profile
 * @property {string} program
 * @property {string} heading
 * @property {string[]} modules
 * @property {[name: string, module: number, calls: string, fullName?: string][]} functions
 *     Calls may exceed 2^53, and end in + if some were not counted. The whole name is there if
 *     `name` is a shorter one.
 * @property {[name: string, id: number][]} threads
 * @property {[name: string, parent: number][]} phases
 * @property {[parent: number, fn: number, inlined: number][]} nodes
 * @property {[thread: number, phase: number, node: number, cut: number, cpuNs: number,
 *             wallNs: number][]} tallies
 */

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} fullName
 * @property {"root" | "phase" | "cut" | "narrow" | "function"} kind
 * @property {number} fn The function, or 0.
 * @property {boolean} inlined
 * @property {number} selfNs
 * @property {number} totalNs
 * @property {Frame | null} parent
 * @property {Map<string, Frame> | null} children
 * @property {boolean} matches
 * @property {number} matchedNs The time of its stacks that have a match here or further in.
 */

/** @typedef {{wall: boolean, thread: number, phase: number}} Choice -1 takes all. */
/**
 * @typedef {{name: string, fullName: string, module: string, self: number, total: number,
 *            calls: bigint, partial: boolean}} Row
 */

/** @type {(name: string, kind: Frame["kind"], parent: Frame | null) => Frame} */
const newFrame = (name, kind, parent) => ({
    name, fullName: name, kind, parent, fn: 0, inlined: false, selfNs: 0, totalNs: 0,
    children: null, matches: false, matchedNs: 0,
});

/**
 * A phase and those around it, the outermost first.
 * @type {(profile: Profile, phase: number) => number[]}
 */
function phasePath(profile, phase) {
    const path = [];
    for (; phase; phase = profile.phases[phase][1])
        path.unshift(phase);
    return path;
}

/**
 * Returns the root, then every other frame after its parent.
 * @type {(profile: Profile, choice: Choice) => Frame[]}
 */
function buildFrames(profile, choice) {
    const frames = [newFrame("all", "root", null)];
    /** @type {(parent: Frame, kind: Frame["kind"], id: number, name: string) => Frame} */
    const child = (parent, kind, id, name) => {
        parent.children ??= new Map();
        let frame = parent.children.get(kind + id);
        if (!frame) {
            parent.children.set(kind + id, frame = newFrame(name, kind, parent));
            frames.push(frame);
        }
        return frame;
    };
    const paths = profile.phases.map((_, phase) => phasePath(profile, phase));
    /** @type {Map<Frame, Map<number, Frame>>} The frame of each node, under each base. */
    const placed = new Map();
    for (const [thread, phase, leaf, cut, cpuNs, wallNs] of profile.tallies) {
        const ns = choice.wall ? wallNs : cpuNs;
        const inPhase = choice.phase < 0 || choice.phase === phase ||
            paths[phase].includes(choice.phase);
        if (!ns || !inPhase || (choice.thread >= 0 && choice.thread !== thread))
            continue;
        let base = frames[0];
        for (const outer of paths[phase])
            base = child(base, "phase", outer, profile.phases[outer][0]);
        if (cut)
            base = child(base, "cut", 0, "[cut stack]");
        const known = placed.get(base) ?? new Map([[0, base]]);
        placed.set(base, known);
        const missing = [];
        let frame;
        for (let node = leaf; !(frame = known.get(node)); node = profile.nodes[node][0])
            missing.push(node);
        for (const node of missing.reverse()) {
            const [, fn, inlined] = profile.nodes[node];
            frame = child(frame, "function", node, profile.functions[fn][0]);
            frame.fn = fn;
            frame.fullName = profile.functions[fn][3] ?? frame.name;
            frame.inlined = Boolean(inlined);
            known.set(node, frame);
        }
        frame.selfNs += ns;
    }
    for (const frame of [...frames].reverse()) {
        frame.totalNs += frame.selfNs;
        if (frame.parent)
            frame.parent.totalNs += frame.totalNs;
    }
    return frames;
}

/**
 * Counts recursion once. With `idle`, functions that have calls but no time are rows too.
 * @type {(profile: Profile, root: Frame, idle: boolean) => Row[]}
 */
function buildRows(profile, root, idle) {
    const rows = profile.functions.map(([name, module, calls, fullName = name]) => ({
        name, fullName, module: profile.modules[module], self: 0, total: 0,
        calls: BigInt(calls.replace("+", "")), partial: calls.endsWith("+"),
    }));
    const depths = new Uint32Array(rows.length);
    /** @type {(Frame | number)[]} A number leaves that function. */
    const steps = [root];
    for (let step; (step = steps.pop()) !== undefined;) {
        if (typeof step === "number") {
            depths[step]--;
            continue;
        }
        rows[step.fn].self += step.selfNs;
        if (depths[step.fn]++ === 0)
            rows[step.fn].total += step.totalNs;
        steps.push(step.fn);
        for (const frame of step.children?.values() ?? [])
            steps.push(frame);
    }
    return rows.slice(1).filter(row => row.total || (idle && row.calls));
}

/** @type {(named: Frame | Row, term: string) => boolean} */
const nameMatches = ({ name, fullName }, term) =>
    [name, fullName].some(text => text.toLowerCase().includes(term.toLowerCase()));

/** @type {(frames: Frame[], term: string) => void} */
function markMatches(frames, term) {
    for (const frame of frames) {
        frame.matches = term !== "" && frame.kind !== "root" && nameMatches(frame, term);
        frame.matchedNs = 0;
    }
    for (const frame of [...frames].reverse()) {
        if (frame.matches)
            frame.matchedNs = frame.totalNs;
        if (frame.parent)
            frame.parent.matchedNs += frame.matchedNs;
    }
}

/** @type {(ns: number) => string} */
const seconds = ns => `${(ns / 1e9).toFixed(3)} s`;

/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) => `${(100 * part / (whole || 1)).toFixed(1)}%`;

/** @type {(count: number | bigint) => string} */
const grouped = count => count.toLocaleString("en-US");
