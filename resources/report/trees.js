/** @import { Blocks } from "./data.js" */
/** @import { Child } from "./dom.js" */
/** @import { Filter } from "./filter/filter.js" */
import { frameColor, hasOwnColor } from "./colors.js";
import { frameAt } from "./data.js";
import { bar, button, frameLabel, hideTip, html, remark, showTip, sourceOf } from "./dom.js";
import { countOf, formatBytes, formatCount } from "./format.js";
import { table, tableRow } from "./tables.js";

/** @typedef {{frame: number, bytes: number, count: number, parent?: TreeNode, children: TreeNode[]}} TreeNode */

/**
 * The root of one of the trees, with the leaves that pass.
 * @param {Blocks} blocks
 * @param {number} shape
 * @param {Filter} filter
 */
export function sumTree(blocks, shape, filter) {
  const { nodes: links, ends } = blocks.trees[shape];
  /** @type {TreeNode[]} */
  const nodes = [];
  for (const [frame, parent] of [...links, [-1, 0]]) {
    nodes.push({ frame, bytes: 0, count: 0, parent: nodes[parent], children: [] });
  }
  blocks.leaves.forEach((leaf, i) => {
    if (!filter.shows(leaf)) return;
    /** @type {TreeNode | undefined} */
    let node = nodes[ends[i] || links.length];
    for (; node; node = node.parent) {
      if (node.count === 0) node.parent?.children.push(node);
      node.bytes += leaf.bytes;
      node.count += leaf.count;
    }
  });
  for (const node of nodes) node.children.sort((a, b) => b.bytes - a.bytes);
  return nodes[0];
}

/**
 * A table whose rows open into their children's.
 * @template {{children: T[]}} T
 * @param {string[]} titles
 * @param {T[]} roots
 * @param {(node: T) => Child[]} cellsOf
 * @param {(node: T, depth: number) => boolean} startsOpen
 * @param {(node: T) => Child} detailOf What an open row shows above its children.
 */
export function treeTable(titles, roots, cellsOf, startsOpen, detailOf = () => "") {
  /** @type {(node: T, depth: number) => Child[]} */
  const cellsAt = (node, depth) => {
    const [first, ...rest] = cellsOf(node);
    const detail = detailOf(node);
    const cell = html(
      "div",
      { class: "branch", "data-depth": depth, style: `--depth:${Math.min(depth, 30)}` },
      first,
    );
    if (node.children.length === 0 && !detail) return [cell, ...rest];
    const toggle = button("", () => {
      const opens = toggle.ariaExpanded === "false";
      toggle.ariaExpanded = String(opens);
      const row = /** @type {Element} */ (cell.closest("tr"));
      while (Number(row.nextElementSibling?.querySelector(".branch")?.getAttribute("data-depth")) > depth) {
        row.nextElementSibling?.remove();
      }
      if (detail instanceof Element) opens ? cell.append(detail) : detail.remove();
      if (opens) row.after(...node.children.map((child) => tableRow(titles, cellsAt(child, depth + 1))));
      if (opens && node.children.length === 1) row.nextElementSibling?.querySelector("button")?.click();
    });
    toggle.ariaExpanded = "false";
    toggle.ariaLabel = "Open or close";
    cell.prepend(toggle);
    // Once it has a row.
    if (startsOpen(node, depth)) queueMicrotask(() => toggle.ariaExpanded === "false" && toggle.click());
    return [cell, ...rest];
  };
  return table(titles, roots, (node) => cellsAt(node, 0));
}

/**
 * @param {TreeNode} root
 * @param {string} title
 * @param {number} opensAbove The share of the whole from which a row starts open.
 */
export function frameTable(root, title, opensAbove = 2) {
  if (root.count === 0) return remark("Nothing.");
  return treeTable(
    [title, ">Requested", ">Share", ">Blocks"],
    root.children,
    (node) => [
      frameLabel(node.frame),
      bar(node.bytes, root.bytes),
      `${((100 * node.bytes) / Math.max(root.bytes, 1)).toFixed(1)}%`,
      formatCount(node.count),
    ],
    (node, depth) => node.bytes >= opensAbove * root.bytes && depth < 12,
    (node) => (opensAbove > 1 ? sourceOf(node.frame) : ""),
  );
}

/**
 * Callers lie above. A click zooms to a box.
 * @param {TreeNode} root
 */
export function flameGraph(root) {
  const NARROWEST = 0.001;
  const graph = html("div", { class: "flame" });
  /** @param {TreeNode} zoomed */
  const draw = (zoomed) => {
    /** @type {[node: TreeNode, left: number, width: number, depth: number][]} */
    const boxes = [];
    const callers = [];
    for (let /** @type {TreeNode | undefined} */ node = zoomed; node; node = node.parent)
      callers.unshift(node);
    for (const node of callers) boxes.push([node, 0, 1, boxes.length]);
    for (let i = boxes.length - 1; i < boxes.length; i++) {
      let [node, left, , depth] = boxes[i];
      for (const child of node.children) {
        const width = child.bytes / zoomed.bytes;
        if (!(width >= NARROWEST)) break;
        boxes.push([child, left, width, depth + 1]);
        left += width;
      }
    }
    graph.replaceChildren();
    graph.style.setProperty("--rows", String(boxes[boxes.length - 1][3] + 1));
    for (const [node, left, width, depth] of boxes) {
      const frame = frameAt(node.frame);
      const label = node === root ? "All" : frame.label;
      const color = node !== root && (frame.own || hasOwnColor(node.frame)) ? frameColor(node.frame) : "";
      const box = button(width > 0.02 ? `${label}  ${formatBytes(node.bytes)}` : "", () => draw(node), {
        "aria-label": label,
        class: color ? "colored" : "",
        style: `left:${100 * left}%;width:${100 * width}%;--row:${depth};--color:${color}`,
      });
      box.addEventListener("mousemove", (event) => {
        const amount = html("p", {}, `${formatBytes(node.bytes)} in ${countOf(node.count, "block")}`);
        showTip(
          event,
          ...(node === root ? [amount] : [frameLabel(node.frame), amount, sourceOf(node.frame)]),
        );
      });
      graph.append(box);
    }
  };
  graph.addEventListener("mouseleave", hideTip);
  draw(root);
  return graph;
}
