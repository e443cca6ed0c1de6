/** @import { Counter, Device, Finding } from "./data.js" */
import { recording } from "./data.js";
import { button, html, prose, remark, section, size } from "./dom.js";

/** @typedef {{label: string, run: () => void}} Action */

/**
 * @param {Finding} finding
 * @param {Action} [action] What a click on it does.
 */
export function findingCard({ headline, detail, tone }, action) {
  const words = html(
    "div",
    { class: "words" },
    html("h3", {}, ...prose(headline)),
    html("p", {}, ...prose(detail)),
  );
  const card = html("div", { class: `finding ${tone}` }, words);
  if (!action) return card;
  card.append(button(action.label, action.run, { class: "link action" }));
  // Selecting some of its text ends in a click too.
  words.addEventListener("click", () => getSelection()?.type !== "Range" && action.run());
  return card;
}

/** @param {Counter} counter */
function counterTile({ name, meaning, peak, beforeExit, final }) {
  const end =
    beforeExit === null
      ? [size(final), " at the end"]
      : [size(beforeExit), " at the end of the work, ", size(final), " after exit"];
  return html(
    "div",
    { class: "tile", id: name, title: meaning },
    remark(`Peak ${name}`),
    html("strong", {}, size(peak)),
    final === null ? "" : remark(...end),
  );
}

/**
 * @param {Device} device
 * @param {(finding: Finding) => Action | undefined} actionOf
 */
export function findingsPart(device, actionOf) {
  const cards = device.findings.map((finding) => findingCard(finding, actionOf(finding)));
  const notes = recording.notes.map((note) => html("p", { class: "note" }, ...prose(note)));
  const tiles = html("div", { class: "tiles" }, ...device.counters.map(counterTile));
  return { node: section("findings", "Findings", ...cards, ...notes, tiles) };
}
