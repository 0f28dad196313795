// report/html/script/duration.js: reads a typed time, in every form that support/duration.c takes.

/** In seconds. */
const TIME_UNITS = new Map(
    Object.entries({ s: 1, sec: 1, seconds: 1, ms: 1e-3, us: 1e-6, min: 60, m: 60, h: 3600 }),
);
const DECIMAL = String.raw`(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`;
const TIME = new RegExp(`^(?:(${DECIMAL})\\s*([a-z]*)|(${DECIMAL}(?::${DECIMAL}){1,2}))$`);

/**
 * Nanoseconds, or NaN. A comma may be the decimal mark, except where it could part thousands.
 * @type {(typed: string) => number}
 */
export function durationOf(typed) {
    const text = typed.normalize("NFKC").trim().toLowerCase().replace("\u03bc", "u");
    if (/^[1-9]\d{0,2},\d{3}(?!\d)/.test(text)) return Number.NaN;
    const [, number, unit, clock] = TIME.exec(text.replace(",", ".")) ?? [];
    const seconds = clock
        ? clock.split(":").reduce((sum, part) => 60 * sum + Number(part), 0)
        : Number(number) * (TIME_UNITS.get(unit || "s") ?? Number.NaN);
    return Math.round(seconds * 1e9);
}
