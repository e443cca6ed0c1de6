/** @import { Allocations, Module } from "./data.js" */
import { bar, choice, highest, html, remark, section } from "./dom.js";
import { formatCount } from "./format.js";
import { table } from "./tables.js";
import { treeTable } from "./trees.js";

/** @typedef {Module & {children: ModuleNode[]}} ModuleNode */

/**
 * @param {Module[]} rows A ranking, or a tree in which parents come first.
 * @param {Allocations["modules"]["columns"]} columns
 */
function modulesTable(rows, columns) {
  /** @type {ModuleNode[]} */
  const nodes = rows.map((row) => ({ ...row, children: [] }));
  for (const node of nodes) nodes[node.parent]?.children.push(node);
  const known = [...columns.keys()].filter((i) => rows.some((row) => row.figures[i] !== null));
  const most = columns.map((_, i) => highest(rows.map((row) => row.figures[i])));
  const titles = ["Module", ">Calls", ...known.map((i) => `>${columns[i].title}`)];
  /** @param {ModuleNode} node */
  const cellsOf = (node) => [
    html("span", {}, node.name, " ", html("span", { class: "path" }, node.className)),
    formatCount(node.calls),
    ...known.map((i) => bar(node.figures[i], most[i])),
  ];
  const roots = nodes.filter((node) => node.parent < 0);
  return [
    roots.length === nodes.length
      ? table(titles, nodes, cellsOf)
      : treeTable(titles, roots, cellsOf, (_, depth) => depth === 0),
    ...known.map((i) => remark(html("b", {}, `${columns[i].title}: `), `${columns[i].meaning}.`)),
  ];
}

/** @param {Allocations} allocations */
export function modulesPart({ modules: { columns, tables } }) {
  const shown = html("div", {}, ...modulesTable(tables[0].rows, columns));
  const scopes = choice(
    tables.map((each) => each.scope),
    (index) => shown.replaceChildren(...modulesTable(tables[index].rows, columns)),
  );
  const about = remark(
    "Figures include a module's children. A * stands for numbered modules of one class, which are summed.",
  );
  return { node: section("modules", "Modules", scopes, about, shown) };
}
