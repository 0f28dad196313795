// report/html/script/source.js: the chosen function's source, with the selection's cost of each line.

import { element, make } from "./dom.js";
import { amount, percent } from "./format.js";
import { levels, lineKey, totalsByKey } from "./levels.js";
import { profile } from "./profile.js";

const PIXELS_UNDER_LINE = 72;

/** @typedef {{self: number, total: number}} LineCost */

/** @type {(view: View, byLevel: LevelSums) => Map<string, LineCost>} By `lineKey`. */
function lineCosts(view, byLevel) {
    const totals = totalsByKey(byLevel, level =>
        levels[level][1] === view.fn ? lineKey(level) : "",
    );
    const costs = new Map(Array.from(totals, ([key, total]) => [key, { self: 0, total }]));
    byLevel.self.forEach((self, level) => {
        const cost = self && level && costs.get(lineKey(level));
        if (cost) cost.self += self;
    });
    return costs;
}

/** @type {(source: SourceFile, costs: Map<string, LineCost>, sums: Sums) => HTMLElement} */
function listingOf({ file, lines }, costs, sums) {
    const figures = lines.map(
        ([number]) => costs.get(`${file}:${number}`) ?? { self: 0, total: 0 },
    );
    const most = figures.reduce((cost, { total }) => Math.max(cost, total), 0);
    const rows = lines.map(([number, text], i) => {
        const { self, total } = figures[i];
        const follows = !i || lines[i - 1][0] === number - 1;
        const row = make(
            "tr",
            `${total && total === most ? "hottest" : ""} ${follows ? "" : "gap"}`,
            ...[self, total].flatMap(cost => [
                make("td", "share", cost ? percent(cost, sums.total[0]) : ""),
                make("td", "number", cost ? amount(cost, sums.measure.unit) : ""),
            ]),
            make("td", "number line", String(number)),
            make("td", "code", text),
        );
        row.style.setProperty("--heat", String(total / (most || 1)));
        return row;
    });
    const titles = ["Self", "Total", "Line", ""].map(title => make("th", "number", title));
    for (const title of titles.slice(0, 2)) title.setAttribute("colspan", "2");
    const listing = make("div", "source", make("table", "", make("tr", "", ...titles), ...rows));
    listing.tabIndex = 0;
    return listing;
}

/** @type {(view: View, sums: Sums, byLevel: LevelSums) => HTMLElement[]} */
export function sourceOf(view, sums, byLevel) {
    if (!profile.sources) {
        const advice = "To add it, run tickprof export --format html --sources.";
        return [make("p", "faint", `This page holds no source text. ${advice}`)];
    }
    const files = profile.sources[view.fn];
    if (!files?.length) return [make("p", "faint", "This page holds no source for it.")];
    const costs = lineCosts(view, byLevel);
    return files.flatMap(source => [
        make(
            "h3",
            "",
            source.path,
            " ",
            make("small", source.warning && "warning", source.warning),
        ),
        listingOf(source, costs, sums),
    ]);
}

/** @type {() => void} Scrolls each listing, and not the window, to its costliest line. */
export function centreListings() {
    for (const listing of element("details").querySelectorAll(".source")) {
        const hottest = /** @type {HTMLElement | null} */ (listing.querySelector(".hottest"));
        listing.scrollTop = (hottest?.offsetTop ?? 0) - listing.clientHeight / 2;
    }
}

/** @type {() => void} Scrolls the window just far enough to show that line, and a few more. */
export function revealSource() {
    const details = element("details");
    const line = details.querySelector(".hottest") ?? details.querySelector(".source");
    if (!line) return;
    details.scrollTop = 0;
    centreListings();
    line.scrollIntoView({ block: "nearest" });
    const listingBottom = line.closest(".source")?.getBoundingClientRect().bottom ?? 0;
    const bottom = Math.min(line.getBoundingClientRect().bottom + PIXELS_UNDER_LINE, listingBottom);
    window.scrollBy(0, Math.max(bottom - window.innerHeight, 0));
}
