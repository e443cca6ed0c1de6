/** @import { Allocations, Evidence, Stretch, TimelineData } from "../data.js" */
/** @import { Point } from "./gestures.js" */
/** @import { Content, Lit } from "./picture.js" */
import { report } from "../data.js";
import {
  button,
  choice,
  hideTip,
  highest,
  html,
  prose,
  remark,
  section,
  showTip,
  size,
  svg,
} from "../dom.js";
import { Filter } from "../filter/filter.js";
import { formatBytes, formatCount, formatTime } from "../format.js";
import { Axis } from "./axis.js";
import { SingleBlocks } from "./blocks.js";
import { chartRemarks, legendEntries, lineSwitches } from "./captions.js";
import { listenTo } from "./gestures.js";
import { highestSamples, MemoryHistory, runningSum } from "./history.js";
import { layersOf } from "./layers.js";
import { byteRuler, curve, eventMarks, stepRuler, stretchMarks } from "./overlay.js";
import { Picture } from "./picture.js";
import { describeSpot, spotAt } from "./spot.js";

/** Samples, or where the page has single blocks, events. */
const FEWEST_IN_VIEW = 10;
/** A line this many times higher than the blocks would flatten them, so it starts switched off. */
const HIGHEST_LINE = 3;
const ON_PAPER = { width: 620, height: 260, ratio: 2 };

/** Active memory, stacked by site or by category. */
export class TimelineChart {
  /**
   * @param {Allocations} allocations
   * @param {TimelineData} data
   */
  constructor(allocations, data) {
    this.allocations = allocations;
    this.data = data;
    this.axis = new Axis(allocations, data);
    const history = new MemoryHistory(data);
    const totals = history.totals(() => true);
    /** @type {Content} */
    this.content = { history, totals, blocks: new SingleBlocks(data.blocks, data.groups.length), layers: [] };
    /** Bytes, by group. */
    this.means = history.means(data.groups.length);
    this.lines = data.lines.map(({ name, values: differences }) => {
      const values = runningSum(differences);
      return { name, values, isOn: highest(values) <= HIGHEST_LINE * highest(totals) };
    });
    this.appliedFilter = new Filter("");
    this.byCategory = false;
    /** The bytes at the top of the picture. */
    this.top = 1;
    /** @type {Picture | undefined} */
    this.picture = undefined;
    /** @type {Lit | null} */
    this.lit = null;
    /** @type {number | undefined} The block that was clicked. */
    this.picked = undefined;

    this.canvas = html("canvas");
    this.overlay = svg("svg", { class: "overlay" });
    this.plot = html("div", { class: "plot", tabindex: 0, role: "img", "aria-label": "Memory over time" });
    this.plot.append(this.canvas, this.overlay);
    this.readout = html("span", { id: "visible", class: "faint", role: "status" });
    this.legend = html("p", { class: "legend" });
    this.litNote = html("p", { id: "lit", class: "note", role: "status" });
    this.details = html("div", { id: "picked", class: "note" });
    const controls = html("div", { class: "controls" }, this.readout);
    controls.append(
      choice(["By site", "By category"], (index) => this.colorBy(index === 1)),
      button("Go to the peak", () => this.goToPeak()),
      button("Show all", () => this.showAll()),
    );
    this.node = section("timeline", "Timeline", controls, this.plot, this.legend, this.litNote, this.details);
    this.node.append(...chartRemarks(this));
    listenTo(this);
    new ResizeObserver(() => this.draw()).observe(this.plot);
    this.plot.addEventListener("beforepaper", () => this.draw(ON_PAPER));
    this.plot.addEventListener("afterpaper", () => this.draw());
  }

  /** @param {Filter} filter */
  meanBytesBySite(filter) {
    /** @type {Map<number, number>} */
    const sums = new Map();
    for (const [index, group] of this.data.groups.entries()) {
      if (filter.shows(group)) sums.set(group.site, (sums.get(group.site) ?? 0) + this.means[index]);
    }
    return sums;
  }

  /** @param {Filter} filter */
  filter(filter) {
    const shown = this.data.groups.map((group) => filter.shows(group));
    this.appliedFilter = filter;
    this.content.totals = this.content.history.totals((group) => shown[group]);
    this.colorBy(this.byCategory);
  }

  /** @param {boolean} byCategory */
  colorBy(byCategory) {
    this.byCategory = byCategory;
    this.content.layers = layersOf(this.data.groups, this.appliedFilter, byCategory);
    this.legend.replaceChildren(
      ...legendEntries(this),
      ...(this.appliedFilter.isActive ? [] : lineSwitches(this)),
    );
    this.clear();
  }

  /** @param {Lit | null} lit */
  light(lit) {
    this.lit = lit;
    for (const entry of this.legend.querySelectorAll("button"))
      entry.ariaPressed = String(entry.dataset.name === lit?.name);
    const isHidden =
      lit && ![...lit.groups].some((group) => this.appliedFilter.shows(this.data.groups[group]));
    const note = [isHidden ? "The filter hides the blocks of: " : "Lit: ", ...prose(lit?.name ?? ""), " "];
    this.litNote.replaceChildren(
      ...(lit ? [...note, button("Clear", () => this.clear(), { class: "link" })] : []),
    );
    this.draw();
  }

  /** Nothing is lit or picked any more. */
  clear() {
    this.picked = undefined;
    this.details.replaceChildren();
    this.light(null);
  }

  /**
   * @param {string} name
   * @param {Evidence} evidence
   */
  showEvidence(name, { groups, blocks, range }) {
    this.light({ name, groups: new Set(groups), blocks: new Set(runningSum(blocks)) });
    this.reveal(...range);
  }

  /** @param {number} site */
  showSite(site) {
    const layer = this.content.layers.find(({ groups }) => this.data.groups[groups[0]].site === site);
    if (layer) this.light({ name: layer.name, groups: new Set(layer.groups) });
    this.reveal(this.axis.first, this.axis.last);
  }

  /**
   * @param {number} from
   * @param {number} span
   */
  narrowestSpan(from, span) {
    const { axis } = this;
    const isExact =
      !axis.byClock && this.content.blocks.covers(axis.eventAt(from), axis.eventAt(from + span) - 1);
    return isExact ? FEWEST_IN_VIEW / axis.eventsPerSample : FEWEST_IN_VIEW;
  }

  /**
   * @param {number} from
   * @param {number} span
   */
  show(from, span) {
    this.axis.moveTo(from, span);
    hideTip();
    this.draw();
  }

  showAll() {
    this.show(0, this.axis.length);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  showAtLeast(from, to) {
    const span = Math.max(to - from, this.narrowestSpan(from, to - from));
    this.show((from + to - span) / 2, span);
  }

  /**
   * Zooms to some events, and scrolls the page here.
   * @param {number} first
   * @param {number} last
   */
  reveal(first, last) {
    this.showAtLeast(this.axis.positionOf(first), this.axis.positionOf(last + 1));
    this.node.scrollIntoView({ block: "nearest" });
  }

  goToPeak() {
    const [first, last] = this.allocations.aroundPeak;
    this.showAtLeast(this.axis.positionOf(first), this.axis.positionOf(last + 1));
  }

  /** @param {...number} shares Two, of the width. */
  zoomBetween(...shares) {
    const ends = shares.map((share) => this.axis.from + this.axis.span * share);
    this.showAtLeast(Math.min(...ends), Math.max(...ends));
  }

  /**
   * @param {number} factor
   * @param {number} share The point of the width that is held.
   * @param {number} newShare Where it ends up.
   */
  zoom(factor, share, newShare = share) {
    const { from, span } = this.axis;
    const held = from + span * share;
    const narrowest = Math.min(this.narrowestSpan(held - span * factor * newShare, span * factor), span);
    const wanted = Math.max(span * factor, narrowest);
    this.show(held - wanted * newShare, wanted);
  }

  /** @param {number} share */
  pan(share) {
    this.show(this.axis.from + this.axis.span * share, this.axis.span);
  }

  draw(room = { width: this.plot.clientWidth, height: this.plot.clientHeight, ratio: devicePixelRatio }) {
    const { axis, canvas } = this;
    if (room.width === 0) return;
    canvas.width = Math.round(room.width * room.ratio);
    canvas.height = Math.round(room.height * room.ratio);
    this.picture = new Picture(this.content, axis, canvas.width);
    // Lines cannot be filtered, and would flatten what a filter leaves.
    const lines = this.lines
      .filter((line) => line.isOn && !this.appliedFilter.isActive)
      .map(({ name, values }) => ({
        name,
        values: highestSamples(values, axis.from, axis.to, canvas.width).map((sample) => values[sample]),
      }));
    const most = highest(this.picture.totals);
    this.top = 1.12 * highest([1024, most, ...lines.map((line) => highest(line.values))]);
    this.picture.paint(canvas, this);
    this.overlay.replaceChildren(
      ...this.stretchMarks(),
      ...(most > 0 || lines.length > 0 ? byteRuler(this.top) : [this.emptinessLabel()]),
      ...stepRuler(axis, this.allocations.steps, room.width),
      ...lines.flatMap((line) => curve(line, this.top)),
      ...eventMarks(axis, this.allocations),
    );
    const [first, last] = axis.visibleEvents().map(formatCount);
    this.readout.replaceChildren(`Events ${first} to ${last}: up to `, size(most), " active");
  }

  /** A veil where the file has no single allocations, and an underline where the page has single blocks. */
  stretchMarks() {
    const { axis, data } = this;
    const gaps = data.gaps.map(([first, last]) => /** @type {Stretch} */ ([first - 1, last - 1]));
    const kept = this.content.blocks.covers(axis.first, axis.last) ? [] : data.blocks.stretches;
    return [
      ...stretchMarks(axis, gaps, { class: "veil", height: "100%" }),
      ...stretchMarks(axis, kept, { class: "kept", y: "100%", height: 4 }),
    ];
  }

  emptinessLabel() {
    const matchesNothing = this.content.layers.length === 0 && (this.appliedFilter.isActive || report.filter);
    const text = matchesNothing ? "No block matches the filter." : "Nothing is alive here.";
    return svg("text", { class: "empty", x: "50%", y: "50%", "text-anchor": "middle" }, text);
  }

  /** @param {Point} point */
  shareAt({ clientX }) {
    const { left, width } = this.plot.getBoundingClientRect();
    return Math.min(Math.max((clientX - left) / width, 0), 1);
  }

  /**
   * @param {number} moment
   * @param {number} active
   */
  describeMoment(moment, active) {
    const { axis } = this;
    const sample = Math.min(axis.firstSampleFrom(moment), axis.length - 1);
    const step = this.allocations.steps.rows.find(({ first, last }) => first <= moment && moment <= last);
    const where = [
      `Event ${formatCount(moment)}`,
      axis.times && `${axis.moments[sample] === moment ? "" : "about "}${formatTime(axis.times[sample])}`,
      step && `step ${step.index}`,
    ];
    const levels = this.lines.map(({ name, values }) => ` · ${formatBytes(values[sample])} ${name}`).join("");
    return [remark(where.filter(Boolean).join(" · ")), html("p", {}, size(active), ` active${levels}`)];
  }

  /**
   * @param {Point} point
   * @param {number} [mostFrames]
   */
  examine(point, mostFrames) {
    const { picture } = this;
    if (!picture) return { text: [] };
    const column = Math.min(
      Math.floor(this.shareAt(point) * picture.moments.length),
      picture.moments.length - 1,
    );
    const { bottom, height } = this.plot.getBoundingClientRect();
    const spot = spotAt(picture, column, Math.max((this.top * (bottom - point.clientY)) / height, 0));
    const text = [
      ...this.describeMoment(picture.moments[column], picture.totals[column]),
      ...(spot ? describeSpot(spot, this.data.groups[spot.group], this.content.blocks, mostFrames) : []),
    ];
    return { spot, text };
  }

  /** @param {Point} point */
  describe(point) {
    showTip(point, ...this.examine(point, 4).text);
  }

  /**
   * Describes what is at a point under the chart, where it can be read whole and copied.
   * @param {Point} point
   */
  pick(point) {
    const { spot, text } = this.examine(point);
    this.picked = spot?.block;
    this.details.replaceChildren(...(spot ? text : []));
    this.draw();
  }
}
