#include "app/cli/command.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/output/fit/fit_output.h"
#include "core/output/text/prose.h"

namespace tidemark {
namespace {

struct Options : Reading {
  std::vector<std::string> files;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> lengths;
  std::optional<std::int64_t> at;
  std::optional<std::int64_t> length;
  std::string limit;
  bool json = false;
};

int printFit(const Options& options) {
  if (!options.filter.empty()) throw InputError("fit replays every allocation, so it takes no --filter.");
  if (options.sizes.size() != options.files.size())
    throw InputError("Give one batch size for each file, as in --sizes 4,8.");
  if ((options.length || !options.lengths.empty()) && options.lengths.size() != options.files.size())
    throw InputError("Give one sequence length for each file, as in --lengths 512,512,1024.");
  const auto limit = options.limit.empty() ? std::nullopt : std::optional(parseBytes(options.limit));
  std::vector<Sample> samples;
  for (std::size_t i = 0; i < options.files.size(); ++i) {
    const std::string& path = options.files[i];
    Progress progress;
    const Location location{path};
    samples.push_back({chosenView(location.open(progress), options)->sharedSource,
                       {options.sizes[i], options.lengths.empty() ? 1 : options.lengths[i]},
                       path});
  }
  const Fit result = fit(BatchModel(std::move(samples)), options.at, options.length, limit);
  printResult(options.json ? fitJson(result) : paragraph("", describeFit(result)));
  return Success;
}

Command::Run defineFit(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  const CLI::Range size(std::int64_t{1}, BatchModel::kLargestSize, "");
  command
      .add_option("FILES", options->files,
                  "Two recordings of one job, or three if the sequence length varies")
      ->required()
      ->expected(2, 3);
  command.add_option("--sizes", options->sizes, "The batch size of each")
      ->required()
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(size)
      ->type_name("N,N");
  command.add_option("--lengths", options->lengths, "The sequence length of each")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(size)
      ->type_name("N,N,N");
  command.add_option("--limit", options->limit, "The most that the allocator may reserve, such as 79GiB")
      ->type_name("SIZE");
  command.add_option("--at", options->at, "The batch size to give the peaks for")
      ->check(size)
      ->type_name("N");
  command.add_option("--length", options->length, "The sequence length to predict for")
      ->check(size)
      ->type_name("N");
  addQueryOptions(command, *options);
  command.add_flag("--json", options->json, "As JSON");
  return [options] { return printFit(*options); };
}

const Command kFit(58, "fit", "Find the largest batch that fits, from two recordings", defineFit);

}  // namespace
}  // namespace tidemark
