/** @import { Device } from "./data.js" */
/** @import { Part } from "./sections.js" */
import { report, stacksPassing } from "./data.js";
import { button, find, html, size } from "./dom.js";
import { countOf } from "./format.js";
import { holdersPart } from "./holders.js";
import { overviewPart } from "./overview.js";
import {
  findingsPart,
  leaksPart,
  modulesPart,
  oomPart,
  peakPart,
  statisticsPart,
  stepsPart,
} from "./sections.js";
import { TimelineChart } from "./timeline.js";

const filterBox = /** @type {HTMLInputElement} */ (find("#filter"));
const deviceBox = /** @type {HTMLSelectElement} */ (find("#device"));
/** @type {Part[]} */
let parts = [];

/** @param {Device} device */
function partsOf(device) {
  const { allocations, statistics } = device;
  /** @type {Part[]} */
  const list = [findingsPart(device)];
  if (statistics) list.push(statisticsPart(statistics));
  if (!allocations) return list;
  const chart = allocations.timeline && new TimelineChart(allocations, allocations.timeline);
  if (chart) list.push(chart);
  if (allocations.ooms.length > 0) list.push(oomPart(allocations, device.findings));
  list.push(peakPart(allocations));
  if (chart) list.push(leaksPart(allocations, device.range === ""));
  if (allocations.holders?.rows.length) list.push(holdersPart(allocations.holders));
  if (chart && allocations.steps.count > 0) list.push(stepsPart(allocations, chart));
  if (allocations.modules.rows.length > 0) list.push(modulesPart(allocations));
  return list;
}

/** @param {Device} device */
function describeScope({ name, events, range, allocations }) {
  const sentences = [allocations ? `${name}, ${countOf(events, "event")}.` : `${name}.`];
  if (range) sentences.push(`Limited to ${range}; findings and leaks describe the whole recording.`);
  if (report.filter) {
    sentences.push(`Written with the filter “${report.filter}”.`);
    if (allocations) sentences.push(`${allocations.hidden} at the peak; the four counters include that.`);
  }
  return sentences.join(" ");
}

function applyFilter() {
  const passes = stacksPassing(filterBox.value);
  const filtered = filterBox.value.trim() !== "";
  for (const part of parts) part.filter?.(passes, filtered);
  const leaves = report.devices[deviceBox.selectedIndex].allocations?.atPeak.leaves ?? [];
  const hidden = leaves.reduce((sum, leaf) => sum + (passes[leaf.stack] ? 0 : leaf.bytes), 0);
  const effect = [
    `The path filter “${filterBox.value}” hides `,
    size(hidden),
    " at the peak. It applies to the timeline, the trees and the leaks.",
  ];
  find("#filtered").replaceChildren(...(filtered ? effect : []));
}

function showDevice() {
  const device = report.devices[deviceBox.selectedIndex];
  parts = partsOf(device);
  const sections = parts.map((part) => part.node);
  if (report.overview) sections.unshift(overviewPart(report.overview));
  find("main").replaceChildren(...sections);
  find("#scope").textContent = describeScope(device);
  // Not links: in a frame with srcdoc, those would load the page around it.
  const links = sections.map((node) =>
    button(node.firstChild?.textContent ?? "", () => node.scrollIntoView()),
  );
  find("#links").replaceChildren(...links);
  filterBox.hidden = !device.allocations;
  applyFilter();
}

function toggleTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

deviceBox.append(...report.devices.map(({ name }) => html("option", {}, name)));
deviceBox.hidden = report.devices.length === 1;
deviceBox.addEventListener("change", showDevice);
filterBox.addEventListener("input", applyFilter);
find("#theme").addEventListener("click", toggleTheme);
find("nav").hidden = false;
find("footer").textContent =
  `Allocator settings: ${report.settings}. Sizes are binary.${report.fullPaths ? "" : " Paths are shortened."}`;
showDevice();
document.body.dataset.readyAt = performance.now().toFixed();
