#include "core/output/html/html_report.h"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <fmt/format.h>
#include <zlib.h>

#include <map>
#include <ranges>

#include "core/analysis/stacks/short_paths.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/files/open.h"
#include "core/files/output_file.h"
#include "core/output/html/device_data.h"
#include "core/output/html/overview_data.h"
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

/// Text between backticks becomes code.
std::string proseAsHtml(std::string_view text) {
  std::string html;
  bool isCode = false;
  for (const auto part : std::views::split(text, '`')) {
    const std::string words = escaped(std::string_view(part));
    html += std::exchange(isCode, !isCode) ? fmt::format("<code>{}</code>", words) : words;
  }
  return html;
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
      html += fmt::format("<p><b>{}</b> {}</p>\n", proseAsHtml(finding["headline"].get<std::string>()),
                          proseAsHtml(finding["detail"].get<std::string>()));
    }
  };
  std::string file;
  if (const Json& overview = data["overview"]; !overview.is_null()) {
    add(overview);
    file = overview["files"][data["firstFile"].get<std::size_t>()]["name"].get<std::string>() + ", ";
  }
  for (const Json& device : data["recordings"][0]["devices"]) {
    html += fmt::format("<h2>{}</h2>\n", escaped(file + device["name"].get<std::string>()));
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

/// The busiest device first.
std::vector<Excerpt> excerptsOf(const std::shared_ptr<const Recording>& recording, const Query& query) {
  requireDevice(*recording);
  const Device* busiest = &recording->devices[busiestDevice(*recording)];
  std::vector<Excerpt> excerpts;
  for (const auto& view : chosenViews(recording, query))
    excerpts.insert(&view->source.device == busiest ? excerpts.begin() : excerpts.end(), excerptOf(view));
  if (const Device& last = recording->devices.back();
      query.device.empty() && last.kind == DeviceKind::Heap && last.has.history)
    excerpts.push_back(excerptOf(viewBeside(*excerpts.front().view, recording->devices.size() - 1)));
  return excerpts;
}

/// `sharers` recordings share the room of one.
Json recordingData(const std::vector<Excerpt>& excerpts, std::size_t sharers, const ReportOptions& options,
                   Progress& progress) {
  const Source& source = excerpts.front().source();
  Names names(source, options.fullPaths, options.sourceRoot);
  Json devices = Json::array();
  for (const Excerpt& excerpt : excerpts) {
    progress.report(static_cast<double>(devices.size()) / static_cast<double>(excerpts.size()));
    devices.push_back(deviceData(excerpt, sharers * excerpts.size(), names));
  }
  return {{"notes", source.recording->notes.texts()},
          {"settings", describeSettings(source.recording->settings)},
          {"frames", names.frames()},
          {"stacks", names.stacks()},
          {"mergedStacks", names.mergedStacks()},
          {"devices", std::move(devices)}};
}

/// Adds some more of the overview's files to `recordings`, and returns which. `source` becomes as private as
/// any.
std::vector<std::filesystem::path> addOtherFiles(Json& recordings, Provenance& source, const Query& query,
                                                 const ReportOptions& options, Progress& progress) {
  std::vector<std::filesystem::path> added;
  const std::vector<std::filesystem::path> files = filesBeside(*options.overview, options.member);
  for (const std::filesystem::path& file : files) {
    try {
      const std::shared_ptr<const Recording> recording = openRecording(file, progress);
      recordings.push_back(recordingData(excerptsOf(recording, query), files.size(), options, progress));
      source.groupMayRead &= recording->provenance.groupMayRead;
      source.othersMayRead &= recording->provenance.othersMayRead;
    } catch (const InputError&) {
      continue;  // it has changed since the overview was made, which still describes it
    }
    added.push_back(file);
  }
  return added;
}

/// `query` is how to look at the overview's other files.
void writePage(const std::vector<Excerpt>& excerpts, const Query& query, const std::filesystem::path& path,
               const ReportOptions& options, Progress& progress) {
  Provenance source = excerpts.front().source().recording->provenance;
  Json recordings = Json::array();
  recordings.push_back(recordingData(excerpts, 1, options, progress));
  Json data{{"filter", query.filter.text()},
            {"fullPaths", options.fullPaths},
            {"firstFile", options.member},
            {"overview", nullptr}};
  if (options.overview) {
    std::vector detailed{options.overview->members[options.member].path};
    // A range is one file's.
    if (excerpts.front().whole())
      detailed.append_range(addOtherFiles(recordings, source, query, options, progress));
    data["overview"] = overviewData(*options.overview, detailed);
  }
  for (std::size_t i = 0; i < kCategoryKeys.size(); ++i) {
    data["categories"].push_back(nameOf(static_cast<Category>(i)));
    data["categoryKeys"].push_back(kCategoryKeys[i]);
  }
  data["recordings"] = std::move(recordings);
  if (!options.fullPaths) dropFolders(data);

  const std::string page =
      fillPage({{"title", escaped(options.title.empty() ? "Memory report" : options.title)},
                {"findings", findingsAsHtml(data)},
                {"data", packed(data)},
                {"style", fmt::format("<style>\n{}</style>", reportStyle())},
                {"script", fmt::format("<script type=\"module\">\n{}</script>", reportScript())}});
  progress.report(1);
  OutputFile file({.path = path, .source = source});
  file.write(page);
  file.commit();
}

}  // namespace

void writeReport(const std::shared_ptr<const Recording>& recording, const std::filesystem::path& path,
                 const ReportOptions& options, Progress& progress, const Query& query) {
  writePage(excerptsOf(recording, query), query, path, options, progress);
}

void writeReport(const std::vector<Excerpt>& excerpts, const std::filesystem::path& path,
                 const ReportOptions& options, Progress& progress) {
  const View& first = *excerpts.front().view;
  writePage(excerpts, {{}, first.filter, first.source.hints}, path, options, progress);
}

}  // namespace tidemark
