// What core/page puts in the page. Sites, frames, stacks and categories are indices into the report's lists.

/**
 * @typedef {number | null} Figure Null where the recording cannot tell.
 * @typedef {{label: string, path: string, line: number, own: boolean, hue: number | null,
 *   source?: {first: number, lines: string[]}}} Frame
 * @typedef {{headline: string, detail: string, tone: string, moment?: number}} Finding
 * @typedef {{site: number, stack: number, category: number}} Group Site -1 and stack 0 hold what was merged.
 * @typedef {{groups: Group[], moments: number[], times: number[] | null, lines: {name: string, values: number[]}[],
 *   changeCounts: number[], changedGroups: number[], changedBytes: number[], gaps: [number, number][]}} TimelineData
 *   With gaps, the samples are at even times, and not at even events.
 * @typedef {{stack: number, category: number, bytes: number, count: number}} Leaf
 * @typedef {{nodes: [frame: number, parent: number][], ends: number[]}} Shape `ends` has each leaf's node.
 * @typedef {{leaves: Leaf[], trees: Shape[]}} Blocks
 * @typedef {{site: number, bytes: number, count: number}} SiteTotal
 * @typedef {{index: number, first: number, last: number, allocated: Figure, reserved: Figure, final: number}} Step
 * @typedef {{name: string, className: string, parent: number, calls: number, figures: Figure[]}} Module
 * @typedef {{path: string, parent: number, bytes: number, count: number, perStep: number}} Holder
 *
 * @typedef {object} Allocations
 * @property {number} first
 * @property {number} last
 * @property {number} peakMoment
 * @property {string} peakPlace
 * @property {string} hidden
 * @property {TimelineData | null} timeline
 * @property {Blocks} atPeak Its trees are by site, by own caller and by every caller.
 * @property {(Group & {bytes: number, holder: string, labels: string[]})[]} largest
 * @property {{rows: Holder[], unknown: number} | null} holders At the peak.
 * @property {Blocks} neverFreed
 * @property {string} leakSearch
 * @property {(SiteTotal & {kind: string, stack: number, holder: string, perStep: number, held: number[]})[]} trends
 * @property {(Finding & {moment: number, pinned: boolean, stack: number, sites: SiteTotal[]})[]} ooms
 * @property {{count: number, rows: Step[]}} steps
 * @property {{scope: string, rows: Module[]}} modules
 *
 * @typedef {{count: number, titles: string[], rows: string[][],
 *   plots: {name: string, values: Figure[]}[]}} Statistics
 * @typedef {{name: string, events: number, range: string, findings: Finding[],
 *   counters: {name: string, meaning: string, peak: Figure, final: Figure}[],
 *   allocations?: Allocations, statistics?: Statistics}} Device
 * @typedef {{findings: Finding[], skipped: string[], series: {files: number[], growth: number, perStep: Figure}[],
 *   files: {name: string, rank: Figure, step: Figure, peak: Figure, reserved: Figure, final: Figure,
 *   remarks: string}[]}} Overview
 * @typedef {{filter: string, fullPaths: boolean, notes: string[], settings: string, detailed: string,
 *   overview: Overview | null, devices: Device[], categories: string[], frames: Frame[],
 *   stacks: [frame: number, caller: number][]}} ReportData
 */

/** @returns {Promise<ReportData>} */
function unpack() {
  const text = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

export const report = await unpack();

const CATEGORY_HUES = [212, 355, 268, 135, 40, 180, 310, 80, null];
/** @type {Frame} */
const MERGED = { label: "smaller stacks, merged", path: "", line: 0, own: false, hue: null };

/** @param {number} index */
export function frameAt(index) {
  return report.frames[index] ?? MERGED;
}

/**
 * Of middling lightness, so that it suits a light page, a dark one and paper.
 * @param {number | null} hue
 * @param {number} shade
 */
function tint(hue, shade) {
  return hue === null ? `hsl(218 14% ${56 + shade * 4}%)` : `hsl(${hue} 52% ${56 + shade * 7}%)`;
}

/** @param {number} index */
export function frameColor(index) {
  return tint(frameAt(index).hue, frameAt(index).line % 3);
}

/** @param {number} category */
export function categoryColor(category) {
  return tint(CATEGORY_HUES[category], 1);
}

/**
 * Innermost first.
 * @param {number} stack
 */
export function framesOf(stack) {
  const frames = [];
  for (let at = stack; at !== 0; at = report.stacks[at][1]) frames.push(report.stacks[at][0]);
  return frames;
}

/**
 * By stack: whether a frame's path has one of the words, and none has a word that follows a "-".
 * @param {string} text
 */
export function stacksPassing(text) {
  const words = text.replaceAll("\\", "/").match(/\S+/g) ?? [];
  /** @param {string[]} parts */
  const stacksWith = (parts) => {
    const found = [false];
    const paths = parts.map((part) => part.replace(/^-?(path:)?/, "")).filter(Boolean);
    for (const [frame, caller] of report.stacks.slice(1)) {
      const location = `${frameAt(frame).path}:${frameAt(frame).line}`;
      found.push(found[caller] || paths.some((path) => location.includes(path)));
    }
    return found;
  };
  const wanted = words.filter((word) => !word.startsWith("-"));
  const included = stacksWith(wanted);
  const excluded = stacksWith(words.filter((word) => word.startsWith("-")));
  return included.map((found, stack) => (found || wanted.length === 0) && !excluded[stack]);
}
