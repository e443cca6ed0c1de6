#pragma once

#include <string_view>

/// The files in resources/report.
namespace tidemark {

/// With a `<!--slot:NAME-->` wherever something goes.
std::string_view reportPage();
std::string_view reportStyle();
/// Its modules, as one.
std::string_view reportScript();

}  // namespace tidemark
