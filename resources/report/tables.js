/** @import { Child } from "./dom.js" */
import { button, html } from "./dom.js";
import { countOf, formatCount } from "./format.js";

const MOST_ROWS_ON_PAPER = 200;

/**
 * @param {string[]} titles One that starts with ">" is a column of figures.
 * @param {Child[]} cells
 * @param {"td" | "th"} tag
 */
export function tableRow(titles, cells, tag = "td") {
  /** @param {string} title */
  const attributes = (title) => ({
    class: title[0] === ">" ? "figure" : "",
    "data-title": title.replace(">", ""),
  });
  return html("tr", {}, ...cells.map((cell, i) => html(tag, attributes(titles[i]), cell)));
}

/**
 * Shows the first rows, and makes the rest when asked, or for paper.
 * @template T
 * @param {string[]} titles See tableRow.
 * @param {T[]} items
 * @param {(item: T) => Child[]} cellsOf
 */
export function table(titles, items, cellsOf, shown = 12) {
  /** @param {T[]} some */
  const rowsOf = (some) => some.map((item) => tableRow(titles, cellsOf(item)));
  const names = titles.map((title) => title.replace(">", ""));
  const head = html("thead", {}, tableRow(titles, names, "th"));
  const body = html("tbody", {}, ...rowsOf(items.slice(0, shown)));
  const grid = html("table", {}, head, body);
  const node = html("div", { class: "table", style: `--columns:${titles.length}` }, grid);
  const more = button(`Show all ${formatCount(items.length)}`, () => {
    for (const row of rowsOf(items.slice(shown))) body.append(row);
    more.remove();
  });
  if (items.length > shown) node.append(more);
  node.addEventListener("beforepaper", () => {
    if (!more.parentNode) return;
    grid.append(html("tbody", { class: "paper-only" }, ...rowsOf(items.slice(shown, MOST_ROWS_ON_PAPER))));
    const rest = items.length - MOST_ROWS_ON_PAPER;
    if (rest > 0) node.append(html("p", { class: "paper-only faint" }, `And ${countOf(rest, "more row")}.`));
  });
  return node;
}
