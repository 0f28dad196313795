// report/html/script/frames.js: the frames of a flame graph, each made only once it is asked for.

import { grouped } from "./format.js";
import { labelName, startsThreads } from "./profile.js";

/**
 * @type {(fields: Pick<Frame, "parent" | "label" | "total" | "nodes" | "holds">,
 *         makeChildren: (frame: Frame) => Frame[]) => Frame}
 */
function newFrame({ parent, label, total, nodes, holds }, makeChildren) {
    /** @type {Frame[] | undefined} */
    let children;
    /** @type {Frame} */
    const frame = {
        key: String(label),
        label,
        total,
        parent,
        node: nodes[0] ?? 0,
        nodes,
        holds,
        children() {
            children ??= makeChildren(frame).sort((a, b) => b.total - a.total || a.label - b.label);
            return children;
        },
    };
    return frame;
}

/**
 * 1 for each label that gets no frame, as in report --tree: it only starts threads, and has no self.
 * @type {(sums: Sums) => Uint8Array}
 */
function passedOver({ stacks, self }) {
    const isPassed = startsThreads.slice();
    for (let node = 1; node < self.length; node++) if (self[node]) isPassed[stacks.label[node]] = 0;
    return isPassed;
}

/**
 * Returns a function that gives 1 for each node which is a match, or has one among its callees; or,
 * `isBottomUp`, among its callers.
 * @type {(sums: Sums, isPassed: Uint8Array, isBottomUp: boolean) => (matches: Uint8Array) => Uint8Array}
 */
function matchFinder({ stacks: { parent, label }, total }, isPassed, isBottomUp) {
    /** @type {WeakMap<Uint8Array, Uint8Array>} */
    const known = new WeakMap();
    return matches => {
        let found = known.get(matches);
        if (found) return found;
        found = new Uint8Array(label.length);
        for (let node = 1; node < label.length; node++) {
            if (total[node] && !isPassed[label[node]]) found[node] = matches[label[node]];
            if (isBottomUp) found[node] |= found[parent[node]];
        }
        for (let node = label.length - 1; node > 0 && !isBottomUp; node--)
            found[parent[node]] |= found[node];
        known.set(matches, found);
        return found;
    };
}

/** @type {(sums: Sums) => Frame} */
export function topDownRoot(sums) {
    const { stacks, total } = sums;
    const isPassed = passedOver(sums);
    const leadsTo = matchFinder(sums, isPassed, false);
    /** @type {(parent: Frame | null, label: number, nodes: number[]) => Frame} */
    function frameOf(parent, label, nodes) {
        /** @type {Frame["holds"]} */
        const holds = matches => nodes.some(node => leadsTo(matches)[node]);
        const sum = nodes.reduce((cost, node) => cost + total[node], 0);
        return newFrame({ parent, label, total: sum, nodes, holds }, callees);
    }
    /** @type {(frame: Frame) => Frame[]} */
    function callees(frame) {
        /** @type {Map<number, number[]>} */
        const byLabel = new Map();
        const outers = [...frame.nodes];
        for (const outer of outers) {
            for (let node = stacks.firstChild[outer]; node; node = stacks.nextSibling[node]) {
                const label = stacks.label[node];
                if (isPassed[label]) outers.push(node);
                else if (!byLabel.get(label)?.push(node)) byLabel.set(label, [node]);
            }
        }
        return [...byLabel]
            .filter(([, nodes]) => nodes.some(node => total[node]))
            .map(([label, nodes]) => frameOf(frame, label, nodes));
    }
    return frameOf(null, 0, [0]);
}

/** @type {(sums: Sums) => Frame} */
export function bottomUpRoot(sums) {
    const { stacks, self, total } = sums;
    const isPassed = passedOver(sums);
    const leadsTo = matchFinder(sums, isPassed, true);
    /**
     * `places` has pairs: a node that the frame's callers go on from, and its cost.
     * @type {(parent: Frame | null, label: number, cost: number, places: number[]) => Frame}
     */
    function frameOf(parent, label, cost, places) {
        /** @type {Frame["holds"]} */
        const holds = matches =>
            Boolean(matches[label]) || places.some((at, i) => i % 2 === 0 && leadsTo(matches)[at]);
        const fields = { parent, label, total: cost, nodes: [], holds };
        return newFrame(fields, frame => callers(frame, places));
    }
    /** @type {(frame: Frame, places: number[]) => Frame[]} */
    function callers(frame, places) {
        /** @type {Map<number, {cost: number, further: number[]}>} */
        const groups = new Map();
        for (let i = 0; i < places.length; i += 2) {
            let node = places[i];
            while (isPassed[stacks.label[node]]) node = stacks.parent[node];
            if (!node) continue;
            const group = groups.get(stacks.label[node]) ?? { cost: 0, further: [] };
            if (!group.cost) groups.set(stacks.label[node], group);
            group.cost += places[i + 1];
            if (stacks.parent[node]) group.further.push(stacks.parent[node], places[i + 1]);
        }
        return Array.from(groups, ([label, { cost, further }]) =>
            frameOf(frame, label, cost, further),
        );
    }
    /** @type {number[]} */
    const leaves = [];
    for (let node = 1; node < self.length; node++) if (self[node]) leaves.push(node, self[node]);
    return frameOf(null, 0, total[0], leaves);
}

/**
 * One frame for a run of a frame's children.
 * @type {(parent: Frame, from: number, to: number) => Frame}
 */
export function groupOf(parent, from, to) {
    const members = parent.children().slice(from, to);
    const total = members.reduce((sum, member) => sum + member.total, 0);
    return {
        key: `${from}-${to}`,
        label: 0,
        total,
        parent,
        node: 0,
        nodes: [],
        holds: matches => members.some(member => member.holds(matches)),
        members,
        children: () => members,
    };
}

/** @type {(frame: Frame) => string} */
export const frameName = ({ members, label }) =>
    members ? `[${grouped(members.length)} narrow frames]` : labelName(label);

/** @type {(frame: Frame) => string[]} */
export function zoomOf(innermost) {
    const keys = [];
    for (let frame = innermost; frame.parent; frame = frame.parent) keys.unshift(frame.key);
    return keys;
}

/**
 * Whether a thread's first functions have frames depends on the selection, so this looks past them.
 * @type {(frame: Frame, key: string) => Frame | undefined}
 */
function childAt(frame, key) {
    let found = frame.children().find(child => child.key === key);
    for (const child of frame.children())
        if (startsThreads[child.label]) found ??= childAt(child, key);
    return found;
}

/** @type {(root: Frame, zoom: string[]) => Frame} As far down as the selection has those frames. */
export function frameAt(root, zoom) {
    let frame = root;
    for (const key of zoom) {
        const [, from, to] = /^(\d+)-(\d+)$/.exec(key) ?? [];
        const next = to ? groupOf(frame, Number(from), Number(to)) : childAt(frame, key);
        if (next?.total) frame = next;
        else if (!startsThreads[Number(key)]) break;
    }
    return frame;
}
