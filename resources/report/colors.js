import { report } from "./data.js";

/** Okabe and Ito's, which colour-blind people can tell apart, then three after Paul Tol's muted scheme. */
const DISTINCT = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#f0e442",
  "#882255",
  "#999933",
  "#5544aa",
];
/** Of middling lightness, so that they suit a light page, a dark one and paper. */
const GREYS = ["#9aa3b0", "#7b8492", "#b9c0ca"];

/** @type {Map<number, string>} By frame. */
let siteColors = new Map();

/**
 * Gives the first sites a colour each. With `keep`, one that has a colour keeps it.
 * @param {number[]} sites Largest first.
 * @param {boolean} keep
 */
export function colorSites(sites, keep) {
  const largest = sites.filter((site) => site >= 0).slice(0, DISTINCT.length);
  siteColors = new Map(keep ? [...siteColors].filter(([site]) => largest.includes(site)) : []);
  const free = DISTINCT.filter((color) => ![...siteColors.values()].includes(color));
  for (const [i, site] of largest.filter((each) => !siteColors.has(each)).entries())
    siteColors.set(site, free[i]);
}

/**
 * Runs `work`, which may colour sites anew, and then brings the present colours back.
 * @template T
 * @param {() => T} work
 */
export function keepingColors(work) {
  const before = siteColors;
  const result = work();
  siteColors = before;
  return result;
}

/** @param {number} frame */
export function hasOwnColor(frame) {
  return siteColors.has(frame);
}

/**
 * @param {number} frame
 * @param {number} place Neighbours without a colour of their own get different greys.
 */
export function frameColor(frame, place = 0) {
  return siteColors.get(frame) ?? GREYS[place % GREYS.length];
}

/** @param {number} category */
export function categoryColor(category) {
  return report.categoryKeys[category] === "other" ? GREYS[0] : DISTINCT[category];
}
