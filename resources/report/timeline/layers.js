/** @import { Group } from "../data.js" */
/** @import { Filter } from "../filter/filter.js" */
import { categoryColor, frameColor, hasOwnColor } from "../colors.js";
import { frameAt, report } from "../data.js";

/** @typedef {{name: string, color: string, groups: number[], isDistinct: boolean}} Layer */

/**
 * The groups that pass a filter, gathered by site or by category, from the bottom of the picture up.
 * @param {Group[]} groups
 * @param {Filter} filter
 * @param {boolean} byCategory
 * @returns {Layer[]}
 */
export function layersOf(groups, filter, byCategory) {
  /** @type {Map<number, number[]>} */
  const members = new Map();
  for (const [index, group] of groups.entries()) {
    const key = byCategory ? group.category : group.site;
    if (!filter.shows(group)) continue;
    if (!members.has(key)) members.set(key, []);
    members.get(key)?.push(index);
  }
  const entries = [...members];
  if (byCategory) entries.sort((a, b) => a[0] - b[0]);
  return entries.map(([key, inLayer], place) => ({
    name: byCategory ? report.categories[key] : frameAt(key).label,
    color: byCategory ? categoryColor(key) : frameColor(key, place),
    groups: inLayer,
    isDistinct: byCategory || hasOwnColor(key),
  }));
}
