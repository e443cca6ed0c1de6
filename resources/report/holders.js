/** @import { Holder } from "./data.js" */
import { bar, highest, html, remark, section, size } from "./dom.js";
import { formatCount } from "./format.js";
import { treeTable } from "./trees.js";

/** @param {{rows: Holder[], unknown: number}} holders */
export function holdersPart({ rows, unknown }) {
  /** @typedef {Holder & {children: HolderNode[]}} HolderNode */
  /** @type {HolderNode[]} */
  const nodes = rows.map((row) => ({ ...row, children: [] }));
  for (const node of nodes) nodes[node.parent]?.children.push(node);
  const most = highest(rows.map((row) => row.bytes));
  const tree = treeTable(
    ["Holder", ">Requested", ">Blocks", ">More a step"],
    nodes.filter((node) => node.parent < 0),
    ({ path, parent, bytes, count, perStep }) => [
      html("code", { title: path }, path.slice(nodes[parent]?.path.length)),
      bar(bytes, most),
      formatCount(count),
      perStep > 0 ? size(perStep) : "",
    ],
    (node) => node.perStep > 0,
  );
  const rest = unknown > 0 ? [" No search met the other ", size(unknown), "."] : [];
  return { node: section("holders", "Holders", remark("The variables that hold the peak.", ...rest), tree) };
}
