/** @import { Device, Finding, OverviewFile } from "./data.js" */
import { keepingColors } from "./colors.js";
import { recording, report, selectRecording } from "./data.js";
import { DeviceSections, markUnfiltered } from "./device.js";
import { button, find, html } from "./dom.js";
import { Filter } from "./filter/filter.js";
import { describeFilter } from "./filter/status.js";
import { countOf, formatBytes } from "./format.js";
import { briefFilePart, nameOfFile, overviewPart } from "./overview.js";
import { prepareForPrinting } from "./paper.js";

const filterBox = /** @type {HTMLInputElement} */ (find("#filter"));
const deviceBox = /** @type {HTMLSelectElement} */ (find("#device"));
const overview = report.overview && overviewPart(report.overview, openFile);
/** @type {OverviewFile | undefined} Which of a folder's files is shown. */
let file;
/** @type {DeviceSections | undefined} There are none for a file that the page has only in brief. */
let shown;

/** @param {Device} device */
function describeScope({ name, events, range, allocations }) {
  const sentences = [allocations ? `${name}, ${countOf(events, "event")}.` : `${name}.`];
  if (file) sentences.unshift(`${nameOfFile(file)}:`);
  if (range) sentences.push(`Limited to ${range}; findings and leaks describe the whole recording.`);
  if (report.filter) {
    sentences.push(`Written with the filter “${report.filter}”.`);
    if (allocations) sentences.push(`${allocations.hidden} at the peak; the four counters include that.`);
  }
  return sentences.join(" ");
}

/**
 * Says whose data follows.
 * @param {OverviewFile | undefined} owner
 * @param {Device} [device]
 */
function subjectHeading(owner, device) {
  return html(
    "h2",
    { class: "subject" },
    [owner && nameOfFile(owner), device?.name].filter(Boolean).join(" · "),
  );
}

function listDevices() {
  const peaks = recording.devices.map(({ counters }) =>
    ["active", "allocated"].map((name) => counters.find((each) => each.name === name)?.peak).find(Boolean),
  );
  const highest = peaks.reduce((/** @type {number} */ most, peak) => Math.max(most, peak ?? 0), 0);
  const options = recording.devices.map(({ name, allocations }, i) => {
    const peak = peaks[i];
    const marks = [
      peak && `${peak === highest ? "highest peak" : "peak"} ${formatBytes(peak)}`,
      allocations?.ooms.length && "out of memory",
    ];
    return html("option", {}, [name, ...marks].filter(Boolean).join(" · "));
  });
  deviceBox.replaceChildren(...options);
}

function applyFilter() {
  const allocations = shown?.device.allocations;
  const filter = new Filter(allocations ? filterBox.value : "");
  shown?.filter(filter);
  if (overview) markUnfiltered(overview.node, filter);
  find("#filtered").replaceChildren(...(allocations ? describeFilter(filter, allocations) : []));
}

/**
 * @param {HTMLElement} heading
 * @param {HTMLElement[]} sections
 */
function showSections(heading, sections) {
  const first = overview ? [overview.node] : [];
  deviceBox.hidden = !shown || recording.devices.length === 1;
  filterBox.hidden = !shown?.device.allocations;
  heading.hidden = !overview && deviceBox.hidden;
  find("main").replaceChildren(...first, heading, ...sections);
  // Not links: in a frame with srcdoc, those would load the page around it.
  const links = [...first, ...sections].map((node) =>
    button(node.firstChild?.firstChild?.textContent ?? "", () => node.scrollIntoView()),
  );
  find("#links").replaceChildren(...links);
  const settings = shown ? `Allocator settings: ${recording.settings}. ` : "";
  find("footer").textContent =
    `${settings}Sizes are binary.${report.fullPaths ? "" : " Paths are shortened."}`;
  applyFilter();
}

/** @param {Finding} finding */
function actionElsewhere({ elsewhere }) {
  const index = recording.devices.findIndex(({ name }) => name === elsewhere?.device);
  if (!elsewhere || index < 0) return undefined;
  const run = () => {
    showDevice(index);
    shown?.chart?.showSite(elsewhere.site);
  };
  return { label: "Show its blocks", run };
}

/** @param {number} index */
function showDevice(index) {
  const device = recording.devices[index];
  deviceBox.selectedIndex = index;
  shown = new DeviceSections(device, actionElsewhere);
  find("#scope").textContent = describeScope(device);
  showSections(
    subjectHeading(file, device),
    shown.parts.map((part) => part.node),
  );
}

/** @param {number} index Ignored if the report is of one file. */
function showFile(index) {
  file = report.overview?.files[index];
  overview?.mark(index);
  if (file?.recording === null) {
    shown = undefined;
    find("#scope").textContent = `${nameOfFile(file)}, in brief.`;
    showSections(subjectHeading(file), [briefFilePart(file)]);
    return;
  }
  selectRecording(file?.recording ?? 0);
  listDevices();
  // A file of counters has a row in the overview for each of its devices.
  const named = recording.devices.findIndex(({ name, statistics }) => statistics && name === file?.device);
  showDevice(Math.max(named, 0));
}

/** @param {number} index */
function openFile(index) {
  showFile(index);
  find(".subject").scrollIntoView();
}

/** This file's other devices, and the findings and timelines of the other files. */
function otherDevices() {
  const current = report.recordings.indexOf(recording);
  const nodes = report.recordings.flatMap(({ devices }, index) => {
    selectRecording(index);
    const owner = report.overview?.files.find((each) => each.recording === index);
    const filter = new Filter(filterBox.value);
    return devices
      .filter((device) => device !== shown?.device)
      .flatMap((device) => {
        const sections = new DeviceSections(device);
        sections.filter(filter);
        const parts = index === current ? sections.parts : [sections.findings, sections.chart ?? []].flat();
        return [subjectHeading(owner, device), ...parts.map((part) => part.node)];
      });
  });
  selectRecording(current);
  return nodes;
}

function toggleTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

deviceBox.addEventListener("change", () => showDevice(deviceBox.selectedIndex));
filterBox.addEventListener("input", applyFilter);
find("#theme").addEventListener("click", toggleTheme);
find("nav").hidden = false;
// What is scrolled to must stop below the bar, whose height changes with its lines.
new ResizeObserver(() =>
  document.documentElement.style.setProperty("--bar-height", `${find("nav").offsetHeight}px`),
).observe(find("nav"));
prepareForPrinting(() => keepingColors(otherDevices));
showFile(report.firstFile);
document.body.dataset.readyAt = performance.now().toFixed();
