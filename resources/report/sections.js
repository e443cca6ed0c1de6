/** @import { Allocations, Finding, Statistics } from "./data.js" */
/** @import { TimelineChart } from "./timeline/chart.js" */
import { categoryColor } from "./colors.js";
import { report } from "./data.js";
import {
  bar,
  button,
  choice,
  frameLabel,
  highest,
  html,
  prose,
  remark,
  section,
  size,
  sourceOf,
  sparkline,
  stackList,
  swatch,
} from "./dom.js";
import { Filter } from "./filter/filter.js";
import { findingCard } from "./findings.js";
import { countOf, formatCount } from "./format.js";
import { table } from "./tables.js";
import { flameGraph, frameTable, sumTree } from "./trees.js";

/** @typedef {{node: HTMLElement, filter?: (filter: Filter) => void}} Part */

/**
 * @param {Allocations} allocations
 * @param {Filter} filter
 */
function categoryBar(allocations, filter) {
  const held = report.categories.map(() => 0);
  for (const leaf of allocations.atPeak.leaves) held[leaf.category] += filter.shows(leaf) ? leaf.bytes : 0;
  const present = [...held.keys()].filter((category) => held[category] > 0);
  const parts = present.map((i) =>
    html("i", { style: `flex-grow:${held[i]};background:${categoryColor(i)}` }),
  );
  const legend = present.map((i) =>
    html("span", {}, swatch(categoryColor(i)), `${report.categories[i]} `, size(held[i])),
  );
  return [
    html("div", { class: "parts" }, ...parts),
    html("p", { id: "categories", class: "legend" }, ...legend),
  ];
}

/**
 * @param {string} text
 * @param {number} stack
 */
function stackDetails(text, stack) {
  if (stack === 0) return "";
  return html("details", {}, html("summary", {}, text), stackList(stack));
}

/** @param {string} path Empty if it is not known. */
function heldBy(path) {
  return path && html("div", { class: "faint" }, "held by ", html("code", {}, path));
}

/**
 * @param {Allocations} allocations
 * @returns {Part}
 */
export function peakPart(allocations) {
  const { atPeak, largest, peakPlace, timeline } = allocations;
  const [caption, categories, flame, rows] = [
    remark(),
    html("div"),
    html("div"),
    html("div", { id: "sites" }),
  ];
  let filter = new Filter("");
  let callers = 1;
  let listing = 0;
  const listings = [
    () => frameTable(sumTree(atPeak, 0, filter), "Site"),
    () => frameTable(sumTree(atPeak, callers, filter), "Call", 0.2),
    () =>
      table(
        ["Site", "Category", "What it is", ">Requested"],
        largest.filter((block) => filter.shows(block)),
        (block) => [
          frameLabel(block.site),
          report.categories[block.category],
          html("div", {}, block.labels.join(" · "), heldBy(block.holder)),
          bar(block.bytes, largest[0].bytes),
        ],
      ),
  ];
  const draw = () => {
    const root = sumTree(atPeak, callers, filter);
    caption.replaceChildren(
      size(root.bytes),
      ` requested in ${countOf(root.count, "block")}${peakPlace && ` (${peakPlace})`}`,
    );
    categories.replaceChildren(...categoryBar(allocations, filter));
    flame.replaceChildren(flameGraph(root));
    rows.replaceChildren(listings[listing]());
  };
  const fold = choice(["My code", "With libraries"], (index) => {
    callers = index + 1;
    draw();
  });
  const lists = choice(["By site", "Stack tree", "Largest blocks"], (index) => {
    listing = index;
    draw();
  });
  const node = section(
    "peak",
    timeline ? "At the peak" : "At the snapshot",
    html("div", { class: "controls" }, caption, fold),
  );
  node.append(categories, flame, html("div", { class: "controls" }, lists), rows);
  return {
    node,
    filter(applied) {
      filter = applied;
      draw();
    },
  };
}

/**
 * @param {Allocations} allocations
 * @param {boolean} whole
 * @returns {Part}
 */
export function leaksPart({ leakSearch, trends, neverFreed, seesExit }, whole) {
  const [leaks, survivors] = [html("div", { id: "trends" }), html("div", { id: "never-freed" })];
  return {
    node: section("leaks", "Leaks", html("p", {}, ...prose(leakSearch)), leaks, survivors),
    filter(filter) {
      const shown = trends.filter((trend) => trend.origins.some((origin) => filter.shows(origin)));
      const rows = table(["Site", "Kind", ">A step", ">Held", ">Blocks", "By step"], shown, (trend) => [
        html(
          "div",
          {},
          frameLabel(trend.site),
          heldBy(trend.holder),
          sourceOf(trend.site),
          stackDetails("Stack", trend.stack),
        ),
        trend.kind,
        size(trend.perStep),
        size(trend.bytes),
        formatCount(trend.count),
        sparkline(trend.held),
      ]);
      const hidden = trends.length - shown.length;
      leaks.replaceChildren(
        shown.length ? rows : "",
        hidden ? remark(`The filter hides ${countOf(hidden, "site")}.`) : "",
      );
      const root = sumTree(neverFreed, 0, filter);
      const atEnd = seesExit ? "Alive at the end of the work: " : "Never freed: ";
      const title = whole ? atEnd : "Allocated in the range and not freed in it: ";
      survivors.replaceChildren(html("h3", {}, title, size(root.bytes)), frameTable(root, "Site"));
    },
  };
}

/**
 * @param {Allocations} allocations
 * @param {Finding[]} findings Their details are not repeated.
 */
export function oomPart({ ooms }, findings) {
  const verdicts = ooms.flatMap((oom) => [
    findingCard(findings.some(({ detail }) => detail === oom.detail) ? { ...oom, detail: "" } : oom),
    stackDetails("The request's stack", oom.stack),
    table(
      ["Site", oom.pinned ? ">Free bytes that it pins" : ">Live then", ">Blocks"],
      oom.sites,
      ({ site, bytes, count }) => [frameLabel(site), bar(bytes, oom.sites[0].bytes), formatCount(count)],
      5,
    ),
  ]);
  return { node: section("ooms", "Out of memory", ...verdicts) };
}

/**
 * @param {string} name
 * @param {(number | null)[]} values
 */
function plotTile(name, values) {
  const known = values.filter((value) => value !== null);
  if (known.length === 0) return "";
  const ends = [size(known[0]), " to ", size(known[known.length - 1])];
  return html("div", { class: "tile" }, remark(name), sparkline(known), remark(...ends));
}

/**
 * @param {number} shown
 * @param {number} count
 */
function thinningRemark(shown, count) {
  return shown < count ? remark(`${formatCount(shown)} of ${formatCount(count)}, evenly spread.`) : "";
}

/**
 * @param {Allocations} allocations
 * @param {TimelineChart} chart
 */
export function stepsPart({ steps: { rows, count } }, chart) {
  const most = highest(rows.flatMap((step) => [step.allocated, step.reserved, step.final]));
  const list = table(["Step", ">Peak allocated", ">Peak reserved", ">Active at its end"], rows, (step) => [
    button(`step ${step.index}`, () => chart.reveal(step.first, step.last), {
      class: "link",
      title: "Show it in the timeline",
    }),
    ...[step.allocated, step.reserved, step.final].map((bytes) => bar(bytes, most)),
  ]);
  const trends = [
    plotTile(
      "Peak allocated",
      rows.map((step) => step.allocated),
    ),
    plotTile(
      "Active at its end",
      rows.map((step) => step.final),
    ),
  ];
  const plots = rows.length > 12 ? html("div", { class: "tiles" }, ...trends) : "";
  return { node: section("steps", "Steps", plots, thinningRemark(rows.length, count), list) };
}

/** @param {Statistics} statistics */
export function statisticsPart({ titles, rows, plots, count }) {
  const tiles = html("div", { class: "tiles" }, ...plots.map(({ name, values }) => plotTile(name, values)));
  const columns = titles.map((title, i) => (i === 0 ? title : `>${title}`));
  const list = table(columns, rows, (cells) => cells);
  return { node: section("statistics", "Counters", tiles, thinningRemark(rows.length, count), list) };
}
