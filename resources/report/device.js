/** @import { Allocations, Device, Finding } from "./data.js" */
/** @import { Action } from "./findings.js" */
/** @import { Part } from "./sections.js" */
import { colorSites } from "./colors.js";
import { html, recolorSwatches } from "./dom.js";
import { Filter } from "./filter/filter.js";
import { findingsPart } from "./findings.js";
import { holdersPart } from "./holders.js";
import { modulesPart } from "./modules.js";
import { leaksPart, oomPart, peakPart, statisticsPart, stepsPart } from "./sections.js";
import { TimelineChart } from "./timeline/chart.js";
import { sumTree } from "./trees.js";

/** The sections about one device. */
export class DeviceSections {
  /**
   * @param {Device} device
   * @param {(finding: Finding) => Action | undefined} actionElsewhere For a finding about another device.
   */
  constructor(device, actionElsewhere = () => undefined) {
    this.device = device;
    const { allocations, statistics } = device;
    this.chart = allocations?.timeline && new TimelineChart(allocations, allocations.timeline);
    this.findings = findingsPart(device, (finding) => this.actionOf(finding) ?? actionElsewhere(finding));
    /** @type {Part[]} */
    this.parts = [this.findings];
    if (statistics) this.parts.push(statisticsPart(statistics));
    if (allocations) this.addParts(allocations);
    this.colorLargestSites(new Filter(""), false);
  }

  /** @param {Allocations} allocations */
  addParts(allocations) {
    const { chart, device, parts } = this;
    if (chart) parts.push(chart);
    if (allocations.ooms.length > 0) parts.push(oomPart(allocations, device.findings));
    parts.push(peakPart(allocations));
    if (chart) parts.push(leaksPart(allocations, device.range === ""));
    if (allocations.holders?.rows.length) parts.push(holdersPart(allocations.holders));
    if (chart && allocations.steps.count > 0) parts.push(stepsPart(allocations, chart));
    if (allocations.modules.tables.length > 0) parts.push(modulesPart(allocations));
  }

  /**
   * @param {Finding} finding
   * @returns {Action | undefined}
   */
  actionOf({ headline, evidence }) {
    const { chart } = this;
    if (chart && evidence)
      return { label: "Show its blocks", run: () => chart.showEvidence(headline, evidence) };
  }

  /**
   * A site is large if it holds much at the peak, or over time.
   * @param {Filter} filter
   * @param {boolean} keep See colorSites().
   */
  colorLargestSites(filter, keep) {
    const { allocations } = this.device;
    if (!allocations) return;
    const weights = this.chart?.meanBytesBySite(filter) ?? new Map();
    for (const { frame, bytes } of sumTree(allocations.atPeak, 0, filter).children)
      weights.set(frame, (weights.get(frame) ?? 0) + bytes);
    const largest = [...weights].sort((a, b) => b[1] - a[1]).map(([site]) => site);
    colorSites(largest, keep);
    for (const { node } of this.parts) recolorSwatches(node);
  }

  /** @param {Filter} filter */
  filter(filter) {
    this.colorLargestSites(filter, true);
    for (const part of this.parts) {
      if (part.filter) part.filter(filter);
      else markUnfiltered(part.node, filter);
    }
  }
}

/**
 * Says in its heading that a section ignores the filter, while there is one.
 * @param {HTMLElement} section
 * @param {Filter} filter
 */
export function markUnfiltered(section, filter) {
  section.querySelector("h2 > .badge")?.remove();
  if (filter.isActive) section.querySelector("h2")?.append(html("span", { class: "badge" }, "not filtered"));
}
