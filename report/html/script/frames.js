// report/html/script/frames.js: the frames of a flame graph, each made only once it is asked for.

import { grouped } from "./format.js";
import { labelName } from "./profile.js";

/**
 * @type {(parent: Frame | null, label: number, total: number, node: number,
 *         makeChildren: (frame: Frame) => Frame[]) => Frame}
 */
function newFrame(parent, label, total, node, makeChildren) {
    /** @type {Frame[] | undefined} */
    let children;
    /** @type {Frame} */
    const frame = {
        key: String(label),
        label,
        total,
        parent,
        node,
        children() {
            children ??= makeChildren(frame).sort((a, b) => b.total - a.total || a.label - b.label);
            return children;
        },
    };
    return frame;
}

/** @type {(sums: Sums) => Frame} */
export function topDownRoot({ stacks, total }) {
    /** @type {(frame: Frame) => Frame[]} */
    function callees(frame) {
        const frames = [];
        for (let node = stacks.firstChild[frame.node]; node; node = stacks.nextSibling[node])
            if (total[node])
                frames.push(newFrame(frame, stacks.label[node], total[node], node, callees));
        return frames;
    }
    return newFrame(null, 0, total[0], 0, callees);
}

/** @type {(sums: Sums) => Frame} */
export function bottomUpRoot({ stacks, self, total }) {
    /**
     * `places` has pairs: a node that the frame's callers go on from, and its cost.
     * @type {(frame: Frame, places: number[]) => Frame[]}
     */
    function callers(frame, places) {
        /** @type {Map<number, {cost: number, further: number[]}>} */
        const groups = new Map();
        for (let i = 0; i < places.length; i += 2) {
            const node = places[i];
            const group = groups.get(stacks.label[node]) ?? { cost: 0, further: [] };
            if (!group.cost) groups.set(stacks.label[node], group);
            group.cost += places[i + 1];
            if (stacks.parent[node]) group.further.push(stacks.parent[node], places[i + 1]);
        }
        return Array.from(groups, ([label, { cost, further }]) =>
            newFrame(frame, label, cost, 0, inner => callers(inner, further)),
        );
    }
    /** @type {number[]} */
    const leaves = [];
    for (let node = 1; node < self.length; node++) if (self[node]) leaves.push(node, self[node]);
    return newFrame(null, 0, total[0], 0, root => callers(root, leaves));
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

/** @type {(root: Frame, zoom: string[]) => Frame} As far down as the selection has those frames. */
export function frameAt(root, zoom) {
    let frame = root;
    for (const key of zoom) {
        const [, from, to] = /^(\d+)-(\d+)$/.exec(key) ?? [];
        const next = to
            ? groupOf(frame, Number(from), Number(to))
            : frame.children().find(child => child.key === key);
        if (!next?.total) break;
        frame = next;
    }
    return frame;
}
