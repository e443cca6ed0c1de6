// What lies at one point of the picture, and how it is described.
/** @import { Group } from "../data.js" */
/** @import { SingleBlocks } from "./blocks.js" */
/** @import { Layer } from "./layers.js" */
/** @import { Picture } from "./picture.js" */
import { report } from "../data.js";
import { frameLabel, html, remark, size, stackList } from "../dom.js";
import { formatCount } from "../format.js";

/**
 * @typedef {object} Spot
 * @property {number | undefined} block Unknown where the page has no single blocks.
 * @property {number} group
 * @property {number} bytes Of the block, or else of the group.
 * @property {Layer} layer
 * @property {number} layerBytes
 */

/**
 * All that is alive in a column, from the bottom up.
 * @param {Picture} picture
 * @param {number} column
 * @returns {{block?: number, group: number, bytes: number}[]}
 */
function piecesAt({ content, moments, samples }, column) {
  const { blocks, history, layers } = content;
  const groups = layers.flatMap((layer) => layer.groups);
  const moment = moments[column];
  if (blocks.covers(moment, moment)) {
    return blocks
      .aliveIn(groups, moment, moment)
      .map((block) => ({ block, group: blocks.data.groups[block], bytes: blocks.sizeOf(block) }));
  }
  const everyGroup = [...blocks.ofGroup.keys()];
  const pieces = groups.map((group) => ({ group, bytes: 0 }));
  history.replay([samples[column]], everyGroup, everyGroup.length, (bytes) => {
    for (const piece of pieces) piece.bytes = bytes[piece.group];
  });
  return pieces;
}

/**
 * @param {Picture} picture
 * @param {number} column
 * @param {number} level In bytes.
 * @returns {Spot | undefined}
 */
export function spotAt(picture, column, level) {
  const pieces = piecesAt(picture, column);
  let total = 0;
  const piece = pieces.find(({ bytes }) => {
    total += bytes;
    return total > level;
  });
  const layer = piece && picture.content.layers.find(({ groups }) => groups.includes(piece.group));
  if (!piece || !layer) return undefined;
  const inLayer = new Set(layer.groups);
  const layerBytes = pieces.reduce((sum, { group, bytes }) => sum + (inLayer.has(group) ? bytes : 0), 0);
  return { block: undefined, ...piece, layer, layerBytes };
}

/**
 * @param {SingleBlocks} blocks
 * @param {number} block
 */
function describeLife({ born, freed }, block) {
  const start = born[block] === 0 ? "older than the trace" : `allocated at event ${formatCount(born[block])}`;
  return `${start}, ${freed[block] === Infinity ? "never freed" : `freed at event ${formatCount(freed[block])}`}`;
}

/**
 * @param {Spot} spot
 * @param {Group} group
 * @param {SingleBlocks} blocks
 * @param {number} [mostFrames]
 */
export function describeSpot(
  { block, bytes, layer, layerBytes },
  { site, stack, category },
  blocks,
  mostFrames,
) {
  const amount =
    block === undefined
      ? [size(bytes), stack < 0 ? " from some merged stacks" : " from this stack"]
      : ["One block of ", size(blocks.data.requested[block])];
  const facts = [report.categories[category], block !== undefined && describeLife(blocks, block)];
  return [
    html("h4", { class: "amount" }, ...amount),
    remark(facts.filter(Boolean).join(" · ")),
    stack > 0 ? stackList(stack, mostFrames) : html("p", {}, frameLabel(site)),
    html("p", { class: "faint layer-total" }, `All of ${layer.name} at this event: `, size(layerBytes)),
  ];
}
