#pragma once

#include "core/agent/holders/step_names.h"

namespace tidemark::agent {

/// The paths that searches have found in one recording. Each is defined once, as a step after a shorter one.
class Paths {
 public:
  /// Returns the holder of each of the walk's finds.
  std::vector<live::Field> name(const Walk& walk, CodeNames& names);
  /// A path of one step.
  live::Field root(const std::string& text) { return extend(0, text, nullptr); }

 private:
  struct Path {
    std::uint32_t parent = 0;
    std::uint32_t depth = 0;
    std::string step;
    /// The class from which the step was first taken.
    const PyObject* owner = nullptr;
    /// The most objects that were reported at its end.
    std::size_t objects = 1;
  };

  std::uint32_t extend(std::uint32_t parent, const std::string& step, const PyObject* owner);
  void reportSizes(const HashMap<std::uint32_t, std::size_t>& sizes);

  std::vector<Path> paths_{1};
  HashMap<std::pair<std::uint32_t, std::string>, std::uint32_t> numbers_;
};

}  // namespace tidemark::agent
