/** @import { Allocations, TimelineData } from "./data.js" */
import { categoryColor, frameColor, report } from "./data.js";
import {
  button,
  choice,
  frameLabel,
  hideTip,
  highest,
  html,
  remark,
  section,
  showTip,
  size,
  stackList,
  svg,
  swatch,
} from "./dom.js";
import { countOf, formatBytes, formatCount, formatTime } from "./format.js";
import { MemoryHistory } from "./history.js";

const FEWEST_SAMPLES = 10;
const MOST_IN_LEGEND = 10;
const ROUND_NUMBERS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000];

/** Active memory, stacked by site or by category. Positions along it are counted in samples. */
export class TimelineChart {
  /**
   * @param {Allocations} allocations
   * @param {TimelineData} data
   */
  constructor(allocations, data) {
    this.allocations = allocations;
    this.history = new MemoryHistory(data);
    this.eventsPerSample = (allocations.last - allocations.first + 1) / this.history.length;
    this.byClock = data.gaps.length > 0;
    this.from = 0;
    this.to = this.history.length;
    this.top = 1;
    this.filtered = false;
    this.byCategory = false;
    /** @type {number[]} The sample in each column of pixels. */
    this.samples = [];
    /** @type {number[]} By group. */
    this.layers = [];
    /** @type {string[]} By layer. */
    this.colors = [];

    this.canvas = html("canvas");
    this.overlay = svg("svg", { class: "overlay" });
    this.selection = html("div", { class: "selection", hidden: "" });
    this.plot = html("div", { class: "plot", tabindex: 0, role: "img", "aria-label": "Memory over time" });
    this.plot.append(this.canvas, this.overlay, this.selection);
    this.readout = html("span", { id: "visible", class: "faint" });
    this.legend = html("p", { class: "legend" });
    const controls = html("div", { class: "controls" }, this.readout);
    controls.append(
      choice(["By site", "By category"], (index) => this.colorBy(index === 1)),
      button("Show all", () => this.show(0, this.history.length), { id: "reset" }),
    );
    const sampled = `Each of its ${formatCount(this.history.length)} samples is the exact state at the highest of about ${countOf(Math.round(this.eventsPerSample), "event")}. `;
    const faded = "The axis is time. Where it is faded, the file has only what was alive at intervals. ";
    const help = html(
      "span",
      { class: "help" },
      "Drag or Ctrl+wheel to zoom, Shift+drag to pan; or W, S, A and D.",
    );
    this.node = section("timeline", "Timeline", controls, this.plot, this.legend);
    this.node.append(remark(this.byClock ? faded : this.eventsPerSample > 1 ? sampled : "", help));
    this.listen();
    new ResizeObserver(() => this.draw()).observe(this.plot);
  }

  /**
   * @param {boolean[]} passes
   * @param {boolean} filtered
   */
  filter(passes, filtered) {
    this.filtered = filtered;
    this.history.filter(passes);
    this.colorBy(this.byCategory);
  }

  /** @param {boolean} byCategory */
  colorBy(byCategory) {
    const { groups } = this.history.data;
    const sites = [...new Set(groups.map((group) => group.site))];
    this.byCategory = byCategory;
    this.layers = groups.map((group) => (byCategory ? group.category : sites.indexOf(group.site)));
    this.colors = byCategory ? report.categories.map((_, i) => categoryColor(i)) : sites.map(frameColor);
    const names = byCategory
      ? report.categories.map((name, i) => html("span", {}, swatch(categoryColor(i)), name))
      : sites.map(frameLabel);
    this.legend.replaceChildren(...this.largestLayers().map((layer) => names[layer]));
    this.draw();
  }

  /** Those that take up the most of the whole picture, largest first. */
  largestLayers() {
    const { history } = this;
    const areas = this.colors.map(() => 0);
    const samples = history.highestSamples(history.totals, 0, history.length, 200);
    history.replay(samples, this.layers, (bytes) => {
      for (let layer = 0; layer < bytes.length; layer++) areas[layer] += bytes[layer];
    });
    const shown = [...areas.keys()].filter((layer) => areas[layer] > 0);
    return shown.sort((a, b) => areas[b] - areas[a]).slice(0, MOST_IN_LEGEND);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const span = Math.min(Math.max(to - from, FEWEST_SAMPLES), this.history.length);
    this.from = Math.max(Math.min(from, this.history.length - span), 0);
    this.to = this.from + span;
    this.draw();
  }

  /**
   * Zooms to some events, and scrolls the page here.
   * @param {number} first
   * @param {number} last
   */
  reveal(first, last) {
    this.show(this.positionOf(first), this.positionOf(last + 1));
    this.node.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} moment */
  positionOf(moment) {
    if (this.byClock) return this.history.firstSampleFrom(Math.floor(moment));
    return (moment - this.allocations.first) / this.eventsPerSample;
  }

  /** @param {number} position */
  eventAt(position) {
    if (this.byClock) return this.history.moments[Math.floor(position)] ?? this.allocations.last + 1;
    return this.allocations.first + Math.round(position * this.eventsPerSample);
  }

  /** Over the stretches in which single allocations cannot be seen. */
  veils() {
    return this.history.data.gaps.flatMap(([first, last]) => {
      const left = Math.max(this.percentOf(first - 1), 0);
      const width = Math.min(this.percentOf(last), 100) - left;
      return width > 0
        ? [svg("rect", { class: "veil", x: `${left}%`, width: `${width}%`, height: "100%" })]
        : [];
    });
  }

  /** @param {number} moment */
  percentOf(moment) {
    return (100 * (this.positionOf(moment) - this.from)) / (this.to - this.from);
  }

  draw() {
    const { canvas, history } = this;
    const width = Math.round(this.plot.clientWidth * devicePixelRatio);
    const height = Math.round(this.plot.clientHeight * devicePixelRatio);
    const context = canvas.getContext("2d");
    if (width === 0 || !context) return;
    canvas.width = width;
    canvas.height = height;
    this.samples = history.highestSamples(history.totals, this.from, this.to, width);
    // Reserved memory cannot be filtered, and would flatten what a filter leaves.
    const lines = (this.filtered ? [] : history.lines).map(({ name, values }) => ({
      name,
      values: history.highestSamples(values, this.from, this.to, width).map((sample) => values[sample]),
    }));
    const most = highest(this.samples.map((sample) => history.totals[sample]));
    this.top = 1.12 * highest([1024, most, ...lines.map((line) => highest(line.values))]);

    // One path for each layer, since changing the colour is what costs.
    const paths = this.colors.map(() => new Path2D());
    history.replay(this.samples, this.layers, (bytes, x) => {
      let total = 0;
      let floor = 0;
      for (let layer = 0; layer < bytes.length; layer++) {
        total += bytes[layer];
        const ceiling = Math.round((total * height) / this.top);
        if (ceiling > floor) paths[layer].rect(x, height - ceiling, 1, ceiling - floor);
        floor = ceiling;
      }
    });
    paths.forEach((path, layer) => {
      context.fillStyle = this.colors[layer];
      context.fill(path);
    });
    this.overlay.replaceChildren(
      ...this.veils(),
      ...this.rulers(),
      ...lines.flatMap((line) => this.curve(line)),
      ...this.markers(),
    );
    const events = `Events ${formatCount(this.eventAt(this.from))} to ${formatCount(this.eventAt(this.to) - 1)}`;
    this.readout.replaceChildren(`${events}: up to `, size(most), " active");
  }

  /** @param {number} bytes */
  heightOf(bytes) {
    return `${100 - (100 * bytes) / this.top}%`;
  }

  rulers() {
    const marks = [];
    for (let tick = 2 ** Math.ceil(Math.log2(this.top / 7)), bytes = 0; bytes < this.top; bytes += tick) {
      const y = this.heightOf(bytes);
      marks.push(svg("line", { class: "grid", x2: "100%", y1: y, y2: y }));
      marks.push(
        svg("text", { x: -8, y, dy: 4, "text-anchor": "end" }, formatBytes(bytes).replace(/\.0+ /, " ")),
      );
    }
    const spacing = 6000 / this.plot.clientWidth;
    const steps = this.allocations.steps.rows.filter(
      ({ first, last }) => this.percentOf(last + 1) > 0 && this.percentOf(first) < 100 - spacing / 1.2,
    );
    const every = ROUND_NUMBERS.find((count) => 100 * count >= steps.length * spacing) ?? 1;
    let free = 0;
    for (const [i, step] of steps.entries()) {
      const left = Math.max(this.percentOf(step.first), 0);
      const isRound =
        (this.allocations.steps.count > this.allocations.steps.rows.length ? i : step.index) % every === 0;
      if (!isRound || left < free || (left === 0 && every === 1 && this.percentOf(step.last + 1) < spacing))
        continue;
      const x = `${left}%`;
      if (this.percentOf(step.first) >= 0)
        marks.push(svg("line", { class: "grid", x1: x, x2: x, y2: "106%" }));
      marks.push(svg("text", { x, y: "100%", dx: 4, dy: 16 }, `step ${step.index}`));
      free = left + spacing;
    }
    return marks;
  }

  /** @param {{name: string, values: number[]}} line */
  curve({ name, values }) {
    const points = values.map((value, x) => `${x},${1000 - (1000 * value) / this.top}`).join(" ");
    const frame = { viewBox: `0 0 ${values.length} 1000`, preserveAspectRatio: "none" };
    const label = { x: "100%", y: this.heightOf(values[values.length - 1]), dy: -5, "text-anchor": "end" };
    return [svg("svg", frame, svg("polyline", { points })), svg("text", label, name)];
  }

  markers() {
    const { peakMoment, ooms } = this.allocations;
    const events = ooms.map(({ moment }, i) => ({
      moment,
      label: i === 0 ? "out of memory" : "",
      tone: "danger",
    }));
    const crowded = ooms.some(
      ({ moment }) => Math.abs(this.percentOf(moment) - this.percentOf(peakMoment)) < 10,
    );
    return [{ moment: peakMoment, label: crowded ? "" : "peak", tone: "peak" }, ...events].flatMap(
      ({ moment, label, tone }) => {
        const left = this.percentOf(moment + 0.5);
        if (left < 0 || left > 100) return [];
        const x = `${left}%`;
        const text = { class: tone, x, y: -5, "text-anchor": left > 92 ? "end" : "middle" };
        return [svg("line", { class: tone, x1: x, x2: x, y2: "100%" }), svg("text", text, label)];
      },
    );
  }

  /** @param {MouseEvent} event */
  shareAt(event) {
    const { left, width } = this.plot.getBoundingClientRect();
    return Math.min(Math.max((event.clientX - left) / width, 0), 1);
  }

  /** @param {MouseEvent} event */
  describe(event) {
    const { history } = this;
    const { groups } = history.data;
    const sample =
      this.samples[Math.min(Math.floor(this.shareAt(event) * this.samples.length), this.samples.length - 1)];
    const moment = history.moments[sample];
    const step = this.allocations.steps.rows.find(({ first, last }) => first <= moment && moment <= last);
    const where = [
      `Event ${formatCount(moment)}`,
      history.times && formatTime(history.times[sample]),
      step && `step ${step.index}`,
    ];
    const levels = history.lines
      .map(({ name, values }) => ` · ${formatBytes(values[sample])} ${name}`)
      .join("");
    /** @type {Node[]} */
    const content = [
      remark(where.filter(Boolean).join(" · ")),
      html("p", {}, size(history.totals[sample]), ` active${levels}`),
    ];

    const { bottom, height } = this.plot.getBoundingClientRect();
    history.replay([sample], [...groups.keys()], (bytes) => {
      const held = this.colors.map(() => 0);
      for (const group of groups.keys()) held[this.layers[group]] += bytes[group];
      let above = (this.top * (bottom - event.clientY)) / height;
      const layer = held.findIndex((amount) => {
        above -= amount;
        return above < 0 && amount > 0;
      });
      if (layer < 0) return;
      const members = [...groups.keys()].filter((group) => this.layers[group] === layer);
      const { site, stack, category } = groups[members.reduce((a, b) => (bytes[b] > bytes[a] ? b : a))];
      const name = this.byCategory ? report.categories[category] : frameLabel(site);
      content.push(html("h4", {}, name, " ", size(held[layer])), stackList(stack, 4));
    });
    showTip(event, ...content);
  }

  /**
   * @param {number} factor
   * @param {number} share The point that stays where it is.
   */
  zoom(factor, share) {
    const span = this.to - this.from;
    const wanted = Math.max(span * factor, FEWEST_SAMPLES);
    const from = this.from + (span - wanted) * share;
    this.show(from, from + wanted);
  }

  /** @param {number} share */
  pan(share) {
    const distance = (this.to - this.from) * share;
    this.show(this.from + distance, this.to + distance);
  }

  listen() {
    const { plot, selection } = this;
    /** @type {number | null} */
    let anchor = null;
    plot.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      anchor = this.shareAt(event);
      plot.setPointerCapture(event.pointerId);
    });
    plot.addEventListener("pointermove", (event) => {
      if (anchor === null) return this.describe(event);
      hideTip();
      const share = this.shareAt(event);
      selection.hidden = event.shiftKey;
      selection.style.left = `${100 * Math.min(anchor, share)}%`;
      selection.style.width = `${100 * Math.abs(anchor - share)}%`;
      if (!event.shiftKey) return;
      this.pan(anchor - share);
      anchor = share;
    });
    plot.addEventListener("lostpointercapture", () => {
      anchor = null;
      selection.hidden = true;
    });
    plot.addEventListener("pointerup", (event) => {
      if (anchor === null || selection.hidden || selection.offsetWidth < 5) return;
      const ends = [anchor, this.shareAt(event)].map((share) => this.from + (this.to - this.from) * share);
      this.show(Math.min(...ends), Math.max(...ends));
    });
    plot.addEventListener("pointerleave", hideTip);
    plot.addEventListener("dblclick", () => this.show(0, this.history.length));
    // A plain wheel scrolls the page, until the chart is clicked.
    plot.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey && document.activeElement !== plot) return;
      event.preventDefault();
      this.zoom(1.25 ** Math.sign(event.deltaY), this.shareAt(event));
    });
    /** @type {Record<string, () => void>} */
    const keys = {
      w: () => this.zoom(1 / 1.5, 0.5),
      s: () => this.zoom(1.5, 0.5),
      a: () => this.pan(-0.2),
      d: () => this.pan(0.2),
      0: () => this.show(0, this.history.length),
    };
    plot.addEventListener("keydown", (event) => keys[event.key]?.());
  }
}
