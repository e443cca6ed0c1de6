// Text reaches the page only as text nodes and attribute values, so no name in a recording becomes markup.
import { frameColor } from "./colors.js";
import { frameAt, framesOf } from "./data.js";
import { formatBytes, formatCount } from "./format.js";

/**
 * @typedef {Node | string} Child
 * @typedef {Record<string, string | number>} Attributes
 */

/**
 * @template {Element} E
 * @param {E} node
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} selector */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Attributes} attributes
 */
export function button(label, action, attributes = {}) {
  const node = html("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", action);
  return node;
}

/**
 * Buttons of which one is down; the first at first.
 * @param {string[]} labels
 * @param {(index: number) => void} chosen
 */
export function choice(labels, chosen) {
  const buttons = labels.map((label, index) =>
    button(
      label,
      () => {
        for (const each of buttons) each.ariaPressed = String(each === buttons[index]);
        chosen(index);
      },
      { "aria-pressed": String(index === 0) },
    ),
  );
  return html("span", { class: "choice" }, ...buttons);
}

/**
 * @param {string} id
 * @param {string} title
 * @param {...Child} children
 */
export function section(id, title, ...children) {
  return html("section", { id }, html("h2", {}, title), ...children);
}

/** @param {...Child} children */
export function remark(...children) {
  return html("p", { class: "faint" }, ...children);
}

/** @param {string} color */
export function swatch(color) {
  return html("i", { class: "swatch", style: `background:${color}` });
}

/**
 * Text between backticks becomes code, and a size stays on one line.
 * @param {string} text
 */
export function prose(text) {
  return text
    .split("`")
    .map((part, i) => (i % 2 ? html("code", {}, part) : part.replace(/(\d) (?=[KMGT]?i?B\b)/g, "$1\u00a0")));
}

/**
 * It reads, and is copied, as "lab/metrics.py:14 (update)". One click selects the part that an editor takes.
 * @param {number} index
 */
export function frameLabel(index) {
  const { label, path, line, own } = frameAt(index);
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  const place = `${path.slice(folder.length)}:${line}`;
  const parts = label.startsWith(place)
    ? [
        html("span", { class: "location" }, html("span", { class: "folder" }, folder), place),
        label.slice(place.length),
      ]
    : [label, " ", html("span", { class: "folder" }, folder && path)];
  const mark = swatch(frameColor(index));
  mark.dataset.frame = String(index);
  return html("span", { class: own ? "own" : "" }, mark, ...parts);
}

/**
 * After sites got new colours.
 * @param {HTMLElement} within
 */
export function recolorSwatches(within) {
  for (const mark of within.querySelectorAll("i")) {
    if (mark.dataset.frame) mark.style.background = frameColor(Number(mark.dataset.frame));
  }
}

/**
 * The lines around a frame, if the report has them.
 * @param {number} index
 */
export function sourceOf(index) {
  const { source, line } = frameAt(index);
  if (!source) return "";
  const rows = source.lines.map((text, i) =>
    html(
      source.first + i === line ? "mark" : "span",
      {},
      `${String(source.first + i).padStart(5)}  ${text}\n`,
    ),
  );
  return html("pre", {}, ...rows);
}

/**
 * @param {number} stack
 * @param {number} most
 */
export function stackList(stack, most = 200) {
  const frames = framesOf(stack);
  const shown = frames.filter((frame, i) => i < most || frameAt(frame).own).slice(0, 3 * most);
  const rest = frames.length > shown.length ? [html("li", { class: "faint" }, "…")] : [];
  return html("ol", { class: "stack" }, ...shown.map((frame) => html("li", {}, frameLabel(frame))), ...rest);
}

/**
 * A size, with the exact figure in its tooltip.
 * @param {number | null} bytes
 */
export function size(bytes) {
  if (bytes === null) return html("span", { class: "faint" }, "unknown");
  return html("data", { value: bytes, title: `${formatCount(bytes)} bytes` }, formatBytes(bytes));
}

/**
 * A size on a bar.
 * @param {number | null} bytes
 * @param {number} whole
 */
export function bar(bytes, whole) {
  const share = Math.max(bytes ?? 0, 0) / Math.max(whole, 1);
  return html("span", { class: "bar", style: `--share:${(100 * share).toFixed(1)}%` }, size(bytes));
}

/** @param {Iterable<number | null>} values */
export function highest(values) {
  let most = 0;
  for (const value of values) most = Math.max(most, value ?? 0);
  return most;
}

/** @param {(number | null)[]} values */
export function sparkline(values) {
  const known = values.filter((value) => value !== null);
  const top = Math.max(highest(known), 1);
  const points = known.map(
    (value, i) => `${(100 * i) / Math.max(known.length - 1, 1)},${19 - (18 * value) / top}`,
  );
  const attributes = { class: "spark", viewBox: "0 0 100 20", preserveAspectRatio: "none" };
  return svg("svg", attributes, svg("polyline", { points: points.join(" ") }));
}

/**
 * @param {{clientX: number, clientY: number}} event
 * @param {...Child} content
 */
export function showTip(event, ...content) {
  const tip = find("#tip");
  tip.replaceChildren(...content);
  tip.hidden = false;
  /** @type {(at: number, extent: number, room: number) => string} */
  const beside = (at, extent, room) =>
    `${Math.max(at + 16 + extent < room ? at + 16 : at - 16 - extent, 0)}px`;
  tip.style.left = beside(event.clientX, tip.offsetWidth, innerWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}

export function hideTip() {
  find("#tip").hidden = true;
}
