#include "core/model/allocator_conf.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <sstream>

#include "core/base/errors.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

struct Setting {
  std::string key;
  std::string value;
};

/// Splits "key:value,key:[a:b,c:d]" at the commas outside brackets.
std::vector<Setting> splitSettings(std::string_view text) {
  std::vector<std::string> items(1);
  bool inList = false;
  for (const char letter : text) {
    inList = letter == '[' || (inList && letter != ']');
    if (letter == ',' && !inList) {
      items.emplace_back();
    } else if (letter != ' ' && letter != '\t') {
      items.back() += letter;
    }
  }
  std::erase(items, "");
  std::vector<Setting> settings;
  for (const std::string& item : items) {
    const std::size_t colon = item.find(':');
    if (colon == std::string::npos) throw InputError(fmt::format("'{}' is not of the form name:value", item));
    settings.push_back({item.substr(0, colon), item.substr(colon + 1)});
  }
  return settings;
}

[[noreturn]] void refuseValue(const Setting& setting, std::string_view wanted) {
  throw InputError(fmt::format("{} takes {}, not '{}'", setting.key, wanted, setting.value));
}

std::optional<double> numberIn(const std::string& text) {
  std::istringstream stream(text);
  double number = 0;
  return stream >> number && stream.eof() ? std::optional(number) : std::nullopt;
}

/// 0 if it is not one.
std::uint32_t countIn(std::string_view text) {
  std::uint32_t count = 0;
  const char* end = std::to_address(text.end());
  return std::from_chars(std::to_address(text.begin()), end, count).ptr == end ? count : 0;
}

Bytes megabytesOf(const Setting& setting) {
  const Bytes size = countIn(setting.value) * kMiB;
  if (size < kLargeSegment) refuseValue(setting, "a whole number from 20 up");
  return size;
}

int powerOfTwoIn(const Setting& setting, const std::string& text) {
  const std::uint32_t count = countIn(text);
  if (!std::has_single_bit(count) || count > kMiB) refuseValue(setting, "powers of two");
  return static_cast<int>(count);
}

/// In a list, the first entry also covers the sizes below it, and ">" those above the entry before it.
void readDivisions(const Setting& setting, AllocatorConf& conf) {
  auto& divisions = conf.divisions;
  const std::string_view value = setting.value;
  if (!value.starts_with('[') || !value.ends_with(']'))
    return divisions.fill(powerOfTwoIn(setting, setting.value));
  std::optional<std::size_t> previous;
  for (const Setting& entry : splitSettings(value.substr(1, value.size() - 2))) {
    const int parts = entry.value == "0" ? 0 : powerOfTwoIn(setting, entry.value);
    if (entry.key == ">") {
      std::ranges::fill(std::span(divisions).subspan(previous.value_or(0) + 1), parts);
      continue;
    }
    const std::size_t interval = std::min<std::size_t>(
        std::countr_zero<unsigned>(powerOfTwoIn(setting, entry.key)), divisions.size() - 1);
    std::ranges::fill(std::span(divisions).first(interval + 1).subspan(previous ? interval : 0), parts);
    previous = interval;
  }
}

void apply(const Setting& setting, AllocatorConf& conf) {
  const auto& [key, value] = setting;
  if (key == "expandable_segments") {
    if (!isOneOf(value, {"True", "False"})) refuseValue(setting, "True or False");
    conf.expandable = value == "True";
  } else if (key == "max_split_size_mb") {
    conf.maxSplitSize = megabytesOf(setting);
  } else if (key == "max_non_split_rounding_mb") {
    conf.maxNonSplitRounding = megabytesOf(setting);
  } else if (key == "roundup_power2_divisions") {
    readDivisions(setting, conf);
  } else if (key == "garbage_collection_threshold") {
    conf.collectionThreshold = numberIn(value).value_or(0);
    if (conf.collectionThreshold <= 0 || conf.collectionThreshold >= 1)
      refuseValue(setting, "a number between 0 and 1");
  } else if (key != "backend") {
    throw InputError(
        fmt::format("the setting {} is not modelled; those that are: expandable_segments, max_split_size_mb, "
                    "max_non_split_rounding_mb, roundup_power2_divisions, garbage_collection_threshold",
                    key));
  } else if (value != "native") {
    throw InputError(fmt::format("the allocator backend:{} is not modelled; only backend:native is", value));
  }
}

}  // namespace

AllocatorConf parseAllocatorConf(std::string_view text) {
  AllocatorConf conf;
  for (const Setting& setting : splitSettings(text)) apply(setting, conf);
  return conf;
}

AllocatorSettings settingsOf(std::string_view text) {
  AllocatorSettings settings{.shown = {{"PYTORCH_CUDA_ALLOC_CONF", std::string(text)}}};
  AllocatorConf conf;
  try {
    for (const Setting& setting : splitSettings(text)) {
      if (isOneOf(setting.key,
                  {"max_split_size_mb", "roundup_power2_divisions", "garbage_collection_threshold"}))
        apply(setting, conf);
    }
  } catch (const InputError&) {
    return settings;  // a newer PyTorch may take more; a replay then fails its own check
  }
  settings.recorded = true;
  settings.rounding.divisions = conf.divisions;
  settings.maxSplitSize = conf.maxSplitSize;
  settings.shown.emplace_back("garbage_collection_threshold", fmt::format("{}", conf.collectionThreshold));
  return settings;
}

AllocatorConf recordedConf(const Recording& recording, const Device& device) {
  AllocatorConf conf{.expandable = std::ranges::any_of(device.segments, &Segment::expandable),
                     .maxSplitSize = recording.settings.maxSplitSize,
                     .divisions = device.rounding.divisions};
  for (const auto& [key, value] : recording.settings.shown) {
    if (key == "garbage_collection_threshold" && numberIn(value).value_or(0) != 0) apply({key, value}, conf);
    if (!key.ends_with("_ALLOC_CONF")) continue;
    // Only the variable's text has these. What else it may hold does not move blocks.
    for (const Setting& setting : splitSettings(value)) {
      if (isOneOf(setting.key, {"backend", "max_non_split_rounding_mb", "large_segment_size_mb"}))
        apply(setting, conf);
    }
  }
  return conf;
}

}  // namespace tidemark
