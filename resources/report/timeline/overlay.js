// The rulers, lines and marks over the picture. They are placed in per cent, so they stretch with it on paper.
/** @import { Allocations, Stretch } from "../data.js" */
/** @import { Axis } from "./axis.js" */
import { svg } from "../dom.js";
import { formatBytes } from "../format.js";

const ROUND_NUMBERS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000];

/**
 * @param {number} bytes
 * @param {number} top
 */
function heightOf(bytes, top) {
  return `${100 - (100 * bytes) / top}%`;
}

/**
 * @param {Axis} axis
 * @param {Stretch[]} stretches
 * @param {Record<string, string | number>} attributes
 */
export function stretchMarks(axis, stretches, attributes) {
  return stretches.flatMap(([first, last]) => {
    const left = Math.max(axis.percentOf(first), 0);
    const width = Math.min(axis.percentOf(last + 1), 100) - left;
    return width > 0 ? [svg("rect", { x: `${left}%`, width: `${width}%`, ...attributes })] : [];
  });
}

/** @param {number} top */
export function byteRuler(top) {
  const marks = [];
  for (let tick = 2 ** Math.ceil(Math.log2(top / 7)), bytes = 0; bytes < top; bytes += tick) {
    const y = heightOf(bytes, top);
    marks.push(svg("line", { class: "grid", x2: "100%", y1: y, y2: y }));
    marks.push(
      svg("text", { x: -8, y, dy: 4, "text-anchor": "end" }, formatBytes(bytes).replace(/\.0+ /, " ")),
    );
  }
  return marks;
}

/**
 * @param {Axis} axis
 * @param {Allocations["steps"]} steps
 * @param {number} width In the page's pixels.
 */
export function stepRuler(axis, { rows, count }, width) {
  const marks = [];
  const spacing = 6000 / width;
  const steps = rows.filter(
    ({ first, last }) => axis.percentOf(last + 1) > 0 && axis.percentOf(first) < 100 - spacing / 1.2,
  );
  const every = ROUND_NUMBERS.find((round) => 100 * round >= steps.length * spacing) ?? 1;
  let free = 0;
  for (const [i, step] of steps.entries()) {
    const left = Math.max(axis.percentOf(step.first), 0);
    const isRound = (count > rows.length ? i : step.index) % every === 0;
    if (!isRound || left < free || (left === 0 && every === 1 && axis.percentOf(step.last + 1) < spacing))
      continue;
    const x = `${left}%`;
    if (axis.percentOf(step.first) >= 0) marks.push(svg("line", { class: "grid", x1: x, x2: x, y2: "106%" }));
    marks.push(svg("text", { x, y: "100%", dx: 4, dy: 18 }, `step ${step.index}`));
    free = left + spacing;
  }
  return marks;
}

/**
 * @param {{name: string, values: number[]}} line
 * @param {number} top
 */
export function curve({ name, values }, top) {
  const points = values.map((value, x) => `${x},${1000 - (1000 * value) / top}`).join(" ");
  const frame = { viewBox: `0 0 ${values.length} 1000`, preserveAspectRatio: "none" };
  const label = { x: "100%", y: heightOf(values[values.length - 1], top), dy: -5, "text-anchor": "end" };
  return [svg("svg", frame, svg("polyline", { points })), svg("text", label, name)];
}

/**
 * @param {Axis} axis
 * @param {Allocations} allocations
 */
export function eventMarks(axis, { peakMoment, ooms }) {
  const events = ooms.map(({ moment }, i) => ({
    moment,
    label: i === 0 ? "out of memory" : "",
    tone: "danger",
  }));
  const crowded = ooms.some(
    ({ moment }) => Math.abs(axis.percentOf(moment) - axis.percentOf(peakMoment)) < 10,
  );
  return [{ moment: peakMoment, label: crowded ? "" : "peak", tone: "peak" }, ...events].flatMap(
    ({ moment, label, tone }) => {
      const left = axis.percentOf(moment + 0.5);
      if (left < 0 || left > 100) return [];
      const x = `${left}%`;
      const text = { class: tone, x, y: -5, "text-anchor": left > 92 ? "end" : "middle" };
      return [svg("line", { class: tone, x1: x, x2: x, y2: "100%" }), svg("text", text, label)];
    },
  );
}
