// What core/output/html puts in the page. Sites, frames and stacks are indices into their recording's lists.

/**
 * @typedef {number | null} Figure Null where the recording cannot tell.
 * @typedef {[first: number, last: number]} Stretch Of events.
 * @typedef {{label: string, function: string, path: string, shortened: boolean, line: number, own: boolean,
 *   plumbing: boolean, source?: {first: number, lines: string[]}}} Frame
 * @typedef {{inAll: number[], inSome: number[] | null}} NameSet Frames that have the names; null if too many.
 * @typedef {{files: NameSet, functions: NameSet}} MergedStacks
 * @typedef {{stack: number, category: number}} Origin Stack 0 is empty, and -1 is the first of the merged ones.
 * @typedef {{groups: number[], blocks: number[], range: Stretch}} Evidence `blocks` are differences.
 * @typedef {{headline: string, detail: string, tone: string, evidence?: Evidence | null,
 *   elsewhere?: {device: string, site: number}}} Finding
 * @typedef {Origin & {site: number}} Group Site -1 holds what was merged.
 * @typedef {{changeCounts: ArrayLike<number>, changedGroups: ArrayLike<number>,
 *   changedBytes: ArrayLike<number>}} Changes
 * @typedef {{stretches: Stretch[], births: number[], lifetimes: number[], requested: number[], rounding: number[],
 *   groups: number[]}} SingleBlocksData `births` are differences. A block that is never freed has lifetime -1.
 * @typedef {Changes & {groups: Group[], moments: number[], times: number[] | null, gaps: Stretch[],
 *   lines: {name: string, values: number[]}[], blocks: SingleBlocksData}} TimelineData
 *   With gaps, the samples are at even times, and not at even events.
 * @typedef {Origin & {bytes: number, active: number, count: number}} Leaf `bytes` are those requested.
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
 * @property {Stretch} aroundPeak
 * @property {boolean} seesExit The program was seen to let go of its memory at the end.
 * @property {string} peakPlace
 * @property {string} hidden
 * @property {TimelineData | null} timeline
 * @property {Blocks} atPeak Its trees are by site, by own caller and by every caller.
 * @property {(Group & {bytes: number, holder: string, labels: string[]})[]} largest
 * @property {{rows: Holder[], unknown: number} | null} holders At the peak.
 * @property {Blocks} neverFreed
 * @property {string} leakSearch
 * @property {(SiteTotal & {kind: string, stack: number, origins: Origin[], holder: string,
 *   perStep: number, held: number[]})[]} trends
 * @property {(Finding & {moment: number, pinned: boolean, stack: number, sites: SiteTotal[]})[]} ooms
 * @property {{count: number, rows: Step[]}} steps
 * @property {{columns: {title: string, meaning: string}[], tables: {scope: string, rows: Module[]}[]}} modules
 *
 * @typedef {{count: number, titles: string[], rows: string[][],
 *   plots: {name: string, values: Figure[]}[]}} Statistics
 * @typedef {{name: string, meaning: string, peak: Figure, beforeExit: Figure, final: Figure}} Counter
 * @typedef {{name: string, events: number, range: string, findings: Finding[], counters: Counter[],
 *   allocations?: Allocations, statistics?: Statistics}} Device
 * @typedef {{notes: string[], settings: string, devices: Device[], frames: Frame[],
 *   stacks: [frame: number, caller: number, site: number][], mergedStacks: MergedStacks[]}} Recording
 * @typedef {{name: string, rank: Figure, step: Figure, peak: Figure, reserved: Figure, final: Figure,
 *   remarks: string, device: string, recording: number | null,
 *   topSites: {label: string, bytes: number, count: number}[]}} OverviewFile
 * @typedef {{findings: (Finding & {file: number})[], skipped: string[], files: OverviewFile[],
 *   series: {files: number[], growth: number, perStep: Figure}[]}} Overview
 * @typedef {{filter: string, fullPaths: boolean, overview: Overview | null, firstFile: number,
 *   categories: string[], categoryKeys: string[], recordings: Recording[]}} ReportData
 */

/** @returns {Promise<ReportData>} */
function unpack() {
  const text = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

export const report = await unpack();

/** The one that is shown. */
export let recording = report.recordings[0];

/** @param {number} index */
export function selectRecording(index) {
  recording = report.recordings[index];
}

/** @type {Frame} */
const MERGED = {
  label: "smaller stacks, merged",
  function: "",
  path: "",
  shortened: false,
  line: 0,
  own: false,
  plumbing: false,
};

/** @param {number} index */
export function frameAt(index) {
  return recording.frames[index] ?? MERGED;
}

/**
 * Innermost first, and without plumbing.
 * @param {number} stack
 */
export function framesOf(stack) {
  const site = recording.stacks[stack][2];
  const frames = [];
  for (let at = stack; at !== 0; at = recording.stacks[at][1]) frames.push(recording.stacks[at][0]);
  const telling = frames.filter((frame) => frame === site || !frameAt(frame).plumbing);
  return telling.length > 0 ? telling : [site];
}
