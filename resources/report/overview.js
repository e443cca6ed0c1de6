/** @import { Overview } from "./data.js" */
import { report } from "./data.js";
import { bar, highest, html, remark, section, size, sparkline, table } from "./dom.js";
import { countOf } from "./format.js";
import { findingCard } from "./sections.js";

/** @param {Overview} overview */
export function overviewPart({ findings, files, series, skipped }) {
  const most = highest(files.flatMap((file) => [file.peak, file.reserved, file.final]));
  const node = section("files", "Files", ...findings.map(findingCard));
  const tags = /** @type {const} */ ([
    [">Rank", "rank"],
    [">Step", "step"],
  ]).filter(([, key]) => files.some((file) => file[key] !== null));
  node.append(
    table(
      ["File", ...tags.map(([title]) => title), ">Peak", ">Peak reserved", ">At the end"],
      files,
      (file) => [
        html("span", {}, file.name, file.remarks && html("span", { class: "badge" }, file.remarks)),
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
  node.append(remark("The rest of this report describes ", html("b", {}, report.detailed), "."));
  return node;
}
