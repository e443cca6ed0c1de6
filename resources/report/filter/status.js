/** @import { Allocations, Leaf } from "../data.js" */
/** @import { Child } from "../dom.js" */
/** @import { Filter } from "./filter.js" */
import { recording } from "../data.js";
import { html, size } from "../dom.js";

/** @param {string[]} words */
function quoted(words) {
  return words.map((word) => `“${word}”`).join(", ");
}

/**
 * What a filter does to a device, and what the page cannot tell about that.
 * @param {Filter} filter
 * @param {Allocations} allocations
 * @returns {Child[]}
 */
export function describeFilter(filter, { atPeak, timeline }) {
  if (filter.error) return [`The filter is not applied: ${filter.error}.`];
  const origins = timeline?.groups ?? atPeak.leaves;
  /** @type {(id: string, counts: (leaf: Leaf) => boolean) => HTMLElement} */
  const sum = (id, counts) =>
    html("span", { id }, size(atPeak.leaves.filter(counts).reduce((total, leaf) => total + leaf.active, 0)));
  /** @type {Child[]} */
  const text = [];
  const matchesNothing = !origins.some((origin) => filter.shows(origin));
  if (filter.isActive) {
    text.push(`The filter “${filter.text}” ${matchesNothing ? "matches nothing, and " : ""}hides `);
    text.push(
      sum("hidden-bytes", (leaf) => !filter.shows(leaf)),
      " at the peak. ",
    );
  }
  const isUnsure = origins.some((origin) => filter.cannotJudge(origin));
  if (filter.needFolders.length > 0) {
    text.push(`This page cannot evaluate ${quoted(filter.needFolders)}, as its paths are shortened. `);
  } else if (isUnsure) {
    text.push("This page cannot evaluate it for some small stacks, which were merged. ");
  } else if (
    filter.isActive &&
    (matchesNothing || filter.text.includes("/")) &&
    recording.frames.some((frame) => frame.shortened)
  ) {
    text.push("Paths are matched as this page shortens them. ");
  }
  if (isUnsure) {
    text.push(
      "What it cannot judge stays shown: ",
      sum("unsure-bytes", (leaf) => filter.cannotJudge(leaf)),
      " at the peak. ",
    );
  }
  if (filter.ignored.length > 0)
    text.push(`This page cannot evaluate ${quoted(filter.ignored)}, and leaves that out. `);
  if (isUnsure || filter.ignored.length > 0) text.push(html("code", {}, "tidemark report --filter"), " can.");
  return text;
}
