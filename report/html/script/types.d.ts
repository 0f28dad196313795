// report/html/script/types.d.ts: what the data_*.c files write, and what the page makes of it.

/** Numbers are positions in the lists of a Profile, and 0 is "none". */
interface Profile {
    program: string;
    heading: string;
    /** What all of the data is called: "export" if a filter made it. */
    whole: "run" | "export";
    /** The command has already applied --own. */
    isOwn?: number;
    /** Likewise --critical-path. */
    isPath?: number;
    /** The id of the measure that the page opens on, if not the first. */
    firstMeasure?: string;
    modules: string[];
    /** Calls may exceed 2^53, and end in + if some were not counted. */
    functions: [name: string, module: number, calls: string, isOwn: number, fullName?: string][];
    /** The library functions that are never under the program's code. */
    threadStarters?: number[];
    arcs: [caller: number, callee: number, thread: number, count: string][];
    arcsHaveThreads?: number;
    processes?: Process[];
    threads: [name: string, id: number, startFunction?: string | null][];
    phases: [name: string, parent: number][];
    /** The call tree. A parent comes before its children. */
    nodes: [parent: number, fn: number, isInlined: number][];
    tallies: Tally[];
    measures: Measure[];
    objects?: Objects[];
    timeline?: Timeline;
    sources?: Record<number, SourceFile[]>;
    /** The call tree again, by source line. */
    levels?: [parent: number, fn: number, file: number, line: number][];
    /** One to an arc. */
    arcLines?: [file: number, line: number][];
    /** Of the files of levels and arcs, without their folders. */
    sourceNames?: string[];
    comparison?: Comparison;
}

/** `caller` is the user's own innermost function, and `call` the library function under it. */
type Tally = [
    thread: number,
    phase: number,
    node: number,
    isCut: number,
    level: number,
    caller: number,
    call: number,
    isWait: number,
];

type Unit = "ns" | "bytes" | "count";

interface Measure {
    id: string;
    label: string;
    noun: string;
    unit: Unit;
    /** One to a tally. */
    costs: number[];
    /** A tally's cost is the self of its `caller`, not of its innermost function. */
    goesToCaller?: number;
    /** It is time that the sampler saw, so calls are listed even if they have none of it. */
    isSampled?: number;
}

type Span = [fromNs: number, toNs: number];

interface Process {
    name: string;
    id: number;
    /** Its parent's position + 1, or 0. */
    parent: number;
    isLeftOut: number;
    threads: [first: number, count: number];
    span: Span;
    ending: string | null;
    command: string | null;
}

/** The locks, or the files. */
interface Objects {
    key: "lock" | "file";
    hidesNames: number;
    /** The ids of the measures that are of them. */
    measures: string[];
    names: [name: string, detail: string][];
    ofTallies: number[];
}

interface WrittenIntervals {
    count: number;
    intervals: string;
}

interface Timeline extends WrittenIntervals {
    range: Span;
    /** How many samples the coarsest intervals sum, or 0. */
    groupSamples: number;
    path?: WrittenIntervals & { heading: string };
    /** By the id of a measure. */
    moments: Record<string, { count: number; digits: string } | undefined>;
    counters: Counter[];
    stalls: Stall[];
    stallsLeftOut: number;
    /** Waits were timed. */
    hasWakers: number;
}

/** A part of a thread's life, and the function that it mostly spent that in. */
type Stretch = [thread: number, fn: number, fromNs: number, toNs: number];

interface Stall {
    kind: "wait" | "idle" | "stay" | "run";
    title: string;
    line: string | null;
    span: Span;
    error: number;
    thread: number;
    phase: number;
    fn: number;
    isOnPath: number;
    /** Who ended it, in the command's words; or empty. */
    story: string;
    /** The thread that ended it, then the one that this thread mostly waited for, and so on. */
    wakers: Stretch[];
}

interface Counter {
    name: string;
    process: number;
    unit: Unit;
    values: [momentNs: number, value: number][];
}

interface SourceFile {
    path: string;
    file: number;
    warning: string;
    lines: [number: number, text: string][];
}

/**
 * `verdict` is the command's word for the change, and `isBeyondNoise` is 1 or 0.
 * Single runs do not show the noise of a whole time, which is then null.
 */
type Delta = [
    old: number,
    latest: number,
    noise: number | null,
    verdict: string,
    isBeyondNoise: number,
];

/**
 * `parent` is the entry of the frame above, counted from 1, and `depth` that frame's. The root is
 * entry 0, at depth 0. A frame that holds all that the one above holds shares its entry.
 */
type FrameDelta = [parent: number, depth: number, label: number, total: Delta];

/** `other` is a caller or a process, or 0. */
type PartDelta = [fn: number, other: number, total: Delta, self?: Delta];

/** How one measure changed. */
interface Compared {
    /** The ids of its two Measures. */
    runs: [old: string, latest: string];
    heading: string;
    /** What a limit is on, and its name. */
    judged: Delta;
    title: string;
    verdict: string | null;
    growth?: [fn: number, text: string];
    whole: Delta;
    /** What the parts are amounts of, where `title` does not say that. */
    partsTitle?: string;
    /** The command's table. `counts` are of what `counted` names. */
    changes: [fn: number, self: Delta, total: Delta, verdict: string, counts?: string[]][];
    counted: string;
    topDown: FrameDelta[];
    bottomUp: FrameDelta[];
    processes: [label: number, total: Delta][];
    inAll: PartDelta[];
    byCaller: PartDelta[];
    inProcess: PartDelta[];
}

interface Comparison {
    /** Null with no limit. */
    verdict: string | null;
    /** Why there can be no verdict. */
    cutShort: string | null;
    /** The functions that stand for processes. One alone has none. */
    processes: number[];
    measures: Compared[];
}

/** All that the user has chosen. A process, thread or phase of -1 takes all, as a lock or file of 0 does. */
interface View {
    measure: string;
    process: number;
    thread: number;
    phase: number;
    lock: number;
    file: number;
    /** Only the critical path. */
    path: boolean;
    /** The one whose story is told, or -1. */
    stall: number;
    range: Span | null;
    /** The part of the timeline that is drawn. */
    axis: Span | null;
    own: boolean;
    bottomUp: boolean;
    /** The keys of the frames down to the one that fills the graph's width. */
    zoom: string[];
    fn: number;
    search: string;
    sort: string;
    ascending: boolean;
}

/** Changes the view. With `replace`, Back does not return to the view before. */
type Navigate = (change: Partial<View>, replace?: boolean) => void;

interface Intervals {
    tally: Int32Array;
    start: Float64Array;
    length: Float64Array;
    /** CPU time, wall-clock time and kernel time. */
    costs: Float64Array[];
}

/** The tree that is shown: of phases, then functions. A parent comes before its children. */
interface Stacks {
    parent: Int32Array;
    label: Int32Array;
    firstChild: Int32Array;
    nextSibling: Int32Array;
    /** Its position in the profile's nodes, or 0. */
    origin: Int32Array;
    /** Whether a node further out has the same label. */
    isRecursive: Uint8Array;
    /** The node of each tally. */
    leaves: Int32Array;
    /** That of each tally's `caller`. */
    callers: Int32Array;
}

/** The selection's costs. */
interface Sums {
    stacks: Stacks;
    measure: Measure;
    /** By tally. */
    costs: Float64Array;
    /** By tally: the node whose self its cost is. */
    charged: Int32Array;
    /** By node of `stacks`. */
    self: Float64Array;
    total: Float64Array;
    /** Of the measure, with nothing selected. */
    whole: number;
    isPart: boolean;
}

interface Frame {
    /** Tells it from its siblings. */
    key: string;
    /** 0 for the root and for a group. */
    label: number;
    total: number;
    parent: Frame | null;
    /** Its node in a top-down graph, or 0. */
    node: number;
    /** That and any others that it joins, which different functions start threads for. */
    nodes: number[];
    /** Whether it or a frame under it has one of these labels. */
    holds: (matches: Uint8Array) => boolean;
    /** The largest first. */
    children: () => Frame[];
    /** A group stands for these frames, which are too narrow to draw. */
    members?: Frame[];
}

/** The selection's costs by level. Only the chosen function's have `self`. */
interface LevelSums {
    /** With "Own code", it passes over library code. */
    parentOf: (level: number) => number;
    self: Float64Array;
    total: Float64Array;
}

/** A caller or callee of the chosen function. */
interface Neighbour {
    label: number;
    cost: number;
    calls: bigint;
    lines: CallLine[];
}

/** The part of a neighbour's figures that is of one line of the caller. */
interface CallLine {
    file: number;
    line: number;
    cost: number;
    calls: bigint;
}

interface Row {
    fn: number;
    name: string;
    module: string;
    self: number;
    total: number;
    calls: bigint;
    /** A wait's call, or the verdict of a comparison. */
    remark: string;
    /** In a comparison: of its self and its total. */
    deltas?: Delta[];
}

/** What the page uses of d3 and d3-flame-graph. */
interface Libraries {
    d3: { select(holder: Element): { datum(root: object): { call(chart: Chart): void } } };
    flamegraph(): Chart;
}

interface Chart {
    width(pixels: number): Chart;
    height(pixels: number): Chart;
    cellHeight(pixels: number): Chart;
    inverted(rootOnTop: boolean): Chart;
    transitionDuration(ms: number): Chart;
    tooltip(tip: object): Chart;
    setColorMapper(colour: (node: { data: { frame: Frame } }) => string): Chart;
    onClick(action: (node: { data: { frame: Frame } }) => void): Chart;
    update(): void;
}
