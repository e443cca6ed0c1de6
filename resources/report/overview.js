/** @import { Overview, OverviewFile } from "./data.js" */
import { bar, highest, html, remark, section, size, sparkline } from "./dom.js";
import { findingCard } from "./findings.js";
import { countOf, formatCount } from "./format.js";
import { table } from "./tables.js";

/** @param {OverviewFile} file */
export function nameOfFile({ name, rank }) {
  return rank === null ? name : `Rank ${rank} (${name})`;
}

/**
 * @param {Overview} overview
 * @param {(index: number) => void} open Shows a file.
 */
export function overviewPart({ findings, files, series, skipped }, open) {
  const most = highest(files.flatMap((file) => [file.peak, file.reserved, file.final]));
  const cards = findings.map((finding) =>
    findingCard(finding, { label: "Show the file", run: () => open(finding.file) }),
  );
  const node = section("files", "Files", ...cards);
  let current = 0;
  /** @param {number} index */
  const link = (index) =>
    html(
      "button",
      { type: "button", class: "link", "data-file": index, "aria-current": String(index === current) },
      files[index].name,
    );
  // The whole row is the target, and its button is there for the keyboard.
  node.addEventListener("click", ({ target }) => {
    const index = /** @type {Element} */ (target).closest("tr")?.querySelector("button")?.dataset.file;
    if (index) open(Number(index));
  });
  const tags = /** @type {const} */ ([
    [">Rank", "rank"],
    [">Step", "step"],
  ]).filter(([, key]) => files.some((file) => file[key] !== null));
  node.append(
    table(
      ["File", ...tags.map(([title]) => title), ">Peak", ">Peak reserved", ">At the end"],
      [...files.entries()],
      ([index, file]) => [
        html("span", {}, link(index), file.remarks && html("span", { class: "badge" }, file.remarks)),
        ...tags.map(([, key]) => String(file[key] ?? "")),
        ...[file.peak, file.reserved, file.final].map((bytes) => bar(bytes, most)),
      ],
      32,
    ),
  );
  if (series.length > 0) {
    node.append(
      table(["Series", ">Growth", ">A step", "At the end of each"], series, (each) => [
        `${countOf(each.files.length, "file")} from ${files[each.files[0]].name}`,
        size(each.growth),
        size(each.perStep),
        sparkline(each.files.map((index) => files[index].final)),
      ]),
    );
  }
  if (skipped.length > 0) node.append(table(["Skipped"], skipped, (line) => [line], 5));
  return {
    node,
    /** @param {number} index The file that is shown. */
    mark(index) {
      current = index;
      for (const each of node.querySelectorAll("[data-file]"))
        each.ariaCurrent = String(each.getAttribute("data-file") === String(index));
    },
  };
}

/**
 * For a file that the page does not hold whole.
 * @param {OverviewFile} file
 */
export function briefFilePart({ name, topSites }) {
  const sites = table(["Site", ">Requested", ">Blocks"], topSites, ({ label, bytes, count }) => [
    label,
    bar(bytes, topSites[0].bytes),
    formatCount(count),
  ]);
  const command = html("code", {}, `tidemark report ${name}`);
  const rest = remark("This page has the file only in brief. ", command, " gives its timeline and the rest.");
  return section("brief", "At the peak", topSites.length > 0 ? sites : "", rest);
}
