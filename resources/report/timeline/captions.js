// The legend and the remarks under the picture.
/** @import { Step, Stretch } from "../data.js" */
/** @import { TimelineChart } from "./chart.js" */
import { frameColor } from "../colors.js";
import { button, highest, html, remark, swatch } from "../dom.js";
import { countOf, formatBytes, formatCount } from "../format.js";

/**
 * The largest layer first. Each entry lights its blocks.
 * @param {TimelineChart} chart
 */
export function legendEntries(chart) {
  const { layers } = chart.content;
  /** @param {{groups: number[]}} layer */
  const area = ({ groups }) => groups.reduce((sum, group) => sum + chart.means[group], 0);
  const entries = layers.filter((layer) => layer.isDistinct).sort((a, b) => area(b) - area(a));
  const rest = layers.filter((layer) => !layer.isDistinct).flatMap((layer) => layer.groups);
  if (rest.length > 0)
    entries.push({ name: "smaller sites", color: frameColor(-1), groups: rest, isDistinct: false });
  return entries.map(({ name, color, groups }) =>
    button(
      html("span", {}, swatch(color), name),
      () => chart.light(chart.lit?.name === name ? null : { name, groups: new Set(groups) }),
      { "data-name": name },
    ),
  );
}

/**
 * A switch for each line, such as RSS.
 * @param {TimelineChart} chart
 */
export function lineSwitches(chart) {
  return chart.lines.map((line) => {
    const box = html("input", { type: "checkbox" });
    box.checked = line.isOn;
    box.addEventListener("change", () => {
      line.isOn = box.checked;
      chart.draw();
    });
    return html(
      "label",
      { class: "line-switch" },
      box,
      `${line.name}, up to ${formatBytes(highest(line.values))}`,
    );
  });
}

/**
 * @param {Stretch} stretch
 * @param {Step[]} steps
 */
function nameOfStretch([first, last], steps) {
  const [from, to] = [steps.find((step) => step.first === first), steps.find((step) => step.last === last)];
  if (!from || !to) return `events ${formatCount(first)} to ${formatCount(last)}`;
  return from === to ? `step ${from.index}` : `steps ${from.index} to ${to.index}`;
}

/**
 * How exact the picture is, and how to work it.
 * @param {TimelineChart} chart
 */
export function chartRemarks(chart) {
  const { axis, allocations, content } = chart;
  const remarks = [];
  if (axis.byClock) {
    remarks.push(
      remark("The axis is time. Where it is faded, the file has only what was alive at intervals."),
    );
  } else if (axis.eventsPerSample > 1) {
    const events = countOf(Math.round(axis.eventsPerSample), "event");
    remarks.push(
      remark(
        `Zoomed out, each of ${formatCount(axis.length)} samples is the exact state at the highest of about ${events}.`,
      ),
    );
  }
  if (!content.blocks.covers(axis.first, axis.last)) {
    const links = content.blocks.data.stretches.flatMap((stretch, i) => [
      i === 0 ? "" : ", ",
      button(nameOfStretch(stretch, allocations.steps.rows), () => chart.reveal(...stretch), {
        class: "link",
      }),
    ]);
    const where =
      links.length > 0
        ? ["Single blocks are kept where the axis is underlined: ", ...links, ". Elsewhere, the"]
        : ["There are too many blocks to keep singly. The"];
    remarks.push(html("p", { id: "kept", class: "faint" }, ...where, " blocks of a stack are added up."));
  }
  const help =
    "Drag, pinch or Ctrl+wheel to zoom; Shift+drag or swipe to pan; click a block for its stack. " +
    "Keys: W and S zoom, A and D pan, P goes to the peak, 0 shows all.";
  return [...remarks, html("p", { class: "faint help" }, help)];
}
