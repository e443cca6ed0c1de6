#include "core/output/html/html_report.h"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <fmt/format.h>
#include <zlib.h>

#include <map>

#include "core/analysis/stacks/short_paths.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/files/output_file.h"
#include "core/output/html/device_data.h"
#include "core/output/text/overview_text.h"
#include "core/output/text/summary_text.h"
#include "resources/report_page.h"

namespace tidemark {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text))
    result += contains("<>&", {&letter, 1}) ? fmt::format("&#{};", +letter) : std::string(1, letter);
  return result;
}

/// Deflated, then in base 64, which no name in a recording can break out of.
std::string packed(const Json& data) {
  constexpr int kLevel = 4;
  const std::string text = compactJson(data);
  uLongf size = compressBound(text.size());
  std::vector<Bytef> bytes(size);
  if (compress2(bytes.data(), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(), kLevel) !=
      Z_OK)
    throw std::bad_alloc();
  using namespace boost::archive::iterators;
  using Base64 = base64_from_binary<transform_width<const Bytef*, 6, 8>>;
  return {Base64(bytes.data()), Base64(bytes.data() + size)};
}

Json overviewData(const Overview& overview) {
  Json data{{"findings", Json::array()},
            {"files", Json::array()},
            {"skipped", describeSkipped(overview)},
            {"series", Json::array()}};
  for (const Overview::Finding& finding : overview.findings) {
    const Statement statement = describe(overview, finding);
    const Severity severity = finding.kind == Overview::Finding::Kind::Oom    ? Severity::Danger
                              : finding.kind == Overview::Finding::Kind::Leak ? Severity::Warning
                                                                              : Severity::Info;
    data["findings"].push_back(
        {{"headline", statement.headline}, {"detail", statement.detail}, {"tone", toneOf(severity)}});
  }
  for (std::size_t i = 0; i < overview.members.size(); ++i) {
    const Member& member = overview.members[i];
    data["files"].push_back({{"name", member.name},
                             {"rank", orNull(member.tags.rank)},
                             {"step", orNull(member.tags.step)},
                             {"peak", orNull(member.peak)},
                             {"reserved", orNull(member.peakReserved)},
                             {"final", orNull(member.final)},
                             {"remarks", remarksOn(overview, i)}});
  }
  for (const Series& series : overview.series) {
    data["series"].push_back(
        {{"files", series.files}, {"growth", series.growth}, {"perStep", orNull(series.growthPerStep)}});
  }

  return data;
}

/// Paths turn up in all kinds of text: metadata, names of generated code and of lambdas, the filter.
void dropFolders(Json& data) {
  if (auto* text = data.get_ptr<std::string*>(); text && text->find_first_of("/\\") != std::string::npos)
    *text = withoutFolders(*text);
  if (!data.is_structured()) return;
  for (auto item = data.begin(); item != data.end(); ++item) {
    if (!data.is_object() || item.key() != "source") dropFolders(*item);  // source lines were asked for
  }
}

/// For a frame that may run no script.
std::string findingsAsHtml(const Json& data) {
  std::string html;
  const auto add = [&](const Json& part) {
    for (const Json& finding : part["findings"]) {
      html += fmt::format("<p><b>{}</b> {}</p>\n", escaped(finding["headline"].get<std::string>()),
                          escaped(finding["detail"].get<std::string>()));
    }
  };
  if (!data["overview"].is_null()) add(data["overview"]);
  for (const Json& device : data["devices"]) {
    html += fmt::format("<h2>{}</h2>\n", escaped(device["name"].get<std::string>()));
    add(device);
  }
  return html;
}

std::string fillPage(const std::map<std::string_view, std::string>& slots) {
  std::string page;
  std::string_view rest = reportPage();
  for (std::size_t open = 0; (open = rest.find("<!--slot:")) != std::string_view::npos;) {
    const std::size_t name = rest.find(':', open) + 1;
    const std::size_t close = rest.find("-->", name);
    page.append(rest.substr(0, open)).append(slots.at(rest.substr(name, close - name)));
    rest.remove_prefix(close + 3);
  }
  return page.append(rest);
}

}  // namespace

void writeReport(const std::shared_ptr<const Recording>& recording, const std::filesystem::path& path,
                 const ReportOptions& options, Progress& progress, const Query& query) {
  requireDevice(*recording);
  const Device* busiest = &recording->devices[busiestDevice(*recording)];
  std::vector<Excerpt> excerpts;
  for (const auto& view : chosenViews(recording, query))
    excerpts.insert(&view->source.device == busiest ? excerpts.begin() : excerpts.end(), excerptOf(view));
  if (const Device& last = recording->devices.back();
      query.device.empty() && last.kind == DeviceKind::Heap && last.has.history)
    excerpts.push_back(excerptOf(viewBeside(*excerpts.front().view, recording->devices.size() - 1)));
  writeReport(excerpts, path, options, progress);
}

void writeReport(const std::vector<Excerpt>& excerpts, const std::filesystem::path& path,
                 const ReportOptions& options, Progress& progress) {
  const View& first = *excerpts.front().view;
  Names names(first.source, options.fullPaths, options.sourceRoot);
  Json data{{"filter", first.filter.text()},
            {"fullPaths", options.fullPaths},
            {"notes", first.source.recording->notes.texts()},
            {"settings", describeSettings(first.source.recording->settings)},
            {"detailed", options.overview ? options.overview->members[options.member].name : ""},
            {"overview", options.overview ? overviewData(*options.overview) : Json()},
            {"devices", Json::array()}};
  for (const Excerpt& excerpt : excerpts) {
    progress.report(static_cast<double>(data["devices"].size()) / static_cast<double>(excerpts.size()));
    data["devices"].push_back(deviceData(excerpt, excerpts.size(), names));
  }
  for (std::size_t i = 0; i < kCategoryKeys.size(); ++i)
    data["categories"].push_back(nameOf(static_cast<Category>(i)));
  data["frames"] = names.frames();
  data["stacks"] = names.stacks();
  if (!options.fullPaths) dropFolders(data);

  const std::string page =
      fillPage({{"title", escaped(options.title.empty() ? "Memory report" : options.title)},
                {"findings", findingsAsHtml(data)},
                {"data", packed(data)},
                {"style", fmt::format("<style>\n{}</style>", reportStyle())},
                {"script", fmt::format("<script type=\"module\">\n{}</script>", reportScript())}});
  progress.report(1);
  OutputFile file({.path = path, .source = first.source.recording->provenance});
  file.write(page);
  file.commit();
}

}  // namespace tidemark
