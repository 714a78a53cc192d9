#pragma once

#include <string_view>

// The text of files that are built into the program. harness/cmake/Embed.cmake defines them.
namespace headroom::assets {

extern const std::string_view page_html;
extern const std::string_view page_css;
extern const std::string_view page_js;
extern const std::string_view chart_css;
extern const std::string_view schema_json;

}  // namespace headroom::assets
