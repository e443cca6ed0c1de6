/** @import { TimelineChart } from "./chart.js" */
import { hideTip, html } from "../dom.js";

/** @typedef {{clientX: number, clientY: number}} Point */

/** In pixels. A press that moves less is a click or a tap. */
const SHORTEST_DRAG = 6;

/** @type {{chart: TimelineChart, point: Point} | null} Where the mouse is, while it is over a chart. */
let hover = null;

/**
 * Returns whether the key means something.
 * @param {TimelineChart} chart
 * @param {KeyboardEvent} event
 */
function pressKey(chart, event) {
  const point = hover?.chart === chart ? hover.point : null;
  const share = point ? chart.shareAt(point) : 0.5;
  /** @type {Record<string, () => void>} */
  const actions = {
    w: () => chart.zoom(1 / 1.5, share),
    s: () => chart.zoom(1.5, share),
    a: () => chart.pan(-0.2),
    d: () => chart.pan(0.2),
    p: () => chart.goToPeak(),
    0: () => chart.showAll(),
    escape: () => chart.clear(),
  };
  const action = actions[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return false;
  action();
  if (point) chart.describe(point);
  return true;
}

/**
 * Keys go to the chart under the mouse, or to the one with the focus, but never from a box that is typed in.
 * @type {WeakMap<Element, TimelineChart>}
 */
const chartOfSection = new WeakMap();
addEventListener("keydown", (event) => {
  if (!(event.target instanceof Element) || event.target.matches("[type=search]")) return;
  const focused = chartOfSection.get(event.target.closest("section") ?? event.target);
  const chart = hover?.chart.node.isConnected ? hover.chart : focused;
  if (chart && pressKey(chart, event)) event.preventDefault();
});
addEventListener("scroll", hideTip);
addEventListener("touchstart", hideTip);

/**
 * A drag selects what to zoom to, or with Shift pans.
 * @param {TimelineChart} chart
 */
function listenToMouse(chart) {
  const { plot } = chart;
  const selection = html("div", { class: "selection", hidden: "" });
  plot.append(selection);
  /** @type {{start: Point, latest: Point, moved: boolean} | null} */
  let drag = null;
  plot.addEventListener("pointerdown", (event) => {
    if (event.pointerType === "touch" || event.button !== 0) return;
    drag = { start: event, latest: event, moved: false };
    plot.setPointerCapture(event.pointerId);
  });
  plot.addEventListener("pointermove", (event) => {
    if (event.pointerType === "touch") return;
    hover = { chart, point: event };
    if (!drag) return chart.describe(event);
    drag.moved ||= Math.abs(event.clientX - drag.start.clientX) >= SHORTEST_DRAG;
    if (!drag.moved) return;
    hideTip();
    const [start, latest, now] = [drag.start, drag.latest, event].map((point) => chart.shareAt(point));
    selection.hidden = event.shiftKey;
    selection.style.left = `${100 * Math.min(start, now)}%`;
    selection.style.width = `${100 * Math.abs(start - now)}%`;
    if (event.shiftKey) chart.pan(latest - now);
    drag.latest = event;
  });
  plot.addEventListener("pointerup", (event) => {
    if (!drag) return;
    if (!drag.moved) chart.pick(event);
    else if (!selection.hidden && selection.offsetWidth >= SHORTEST_DRAG)
      chart.zoomBetween(chart.shareAt(drag.start), chart.shareAt(event));
  });
  plot.addEventListener("lostpointercapture", () => {
    drag = null;
    selection.hidden = true;
  });
  plot.addEventListener("pointerleave", (event) => {
    if (event.pointerType === "touch") return;
    hover = null;
    hideTip();
  });
  plot.addEventListener("dblclick", () => chart.showAll());
}

/**
 * The wheel alone always scrolls the page. A touchpad's pinch arrives as many small turns with Ctrl.
 * @param {TimelineChart} chart
 */
function listenToWheel(chart) {
  const LARGEST_TURN = 25;
  const PIXELS_IN_LINE = 16;
  chart.plot.addEventListener("wheel", (event) => {
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_IN_LINE;
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    if (event.ctrlKey || event.metaKey) {
      chart.zoom(Math.exp(Math.min(Math.max(down, -LARGEST_TURN), LARGEST_TURN) / 100), chart.shareAt(event));
    } else if (event.shiftKey || Math.abs(across) > Math.abs(down)) {
      chart.pan((across || down) / chart.plot.clientWidth);
    } else {
      return;
    }
    event.preventDefault();
    chart.describe(event);
  });
}

/**
 * One finger pans, two pinch, and a tap picks. The style sheet leaves swipes up and down to the page.
 * @param {TimelineChart} chart
 */
function listenToFingers(chart) {
  const { plot } = chart;
  /** @type {Map<number, Point>} */
  const fingers = new Map();
  let moved = false;
  const grip = () => {
    const [a, b = a] = fingers.values();
    const distance = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    return { middle: (chart.shareAt(a) + chart.shareAt(b)) / 2, spread: Math.max(distance, SHORTEST_DRAG) };
  };
  plot.addEventListener("pointerdown", (event) => {
    if (event.pointerType !== "touch") return;
    fingers.set(event.pointerId, event);
    moved = fingers.size > 1;
  });
  plot.addEventListener("pointermove", (event) => {
    const latest = fingers.get(event.pointerId);
    if (!latest) return;
    moved ||= Math.abs(event.clientX - latest.clientX) >= SHORTEST_DRAG;
    if (!moved) return;
    const before = grip();
    fingers.set(event.pointerId, event);
    const now = grip();
    chart.zoom(before.spread / now.spread, before.middle, now.middle);
  });
  plot.addEventListener("pointerup", (event) => {
    if (!fingers.delete(event.pointerId) || moved) return;
    chart.pick(event);
    chart.describe(event);
  });
  plot.addEventListener("pointercancel", (event) => fingers.delete(event.pointerId));
}

/** @param {TimelineChart} chart */
export function listenTo(chart) {
  chartOfSection.set(chart.node, chart);
  listenToMouse(chart);
  listenToWheel(chart);
  listenToFingers(chart);
}
