#pragma once

#include <nlohmann/json_fwd.hpp>

#include "reports/compiler.hpp"

// How the package in recorder/ gets into a build.
namespace headroom {

// Puts `first` before whatever the build's `variable`, a list such as PATH, has already.
void put_first_in(const std::string& variable, const std::string& first,
                  const ProfileRequest& request, Invocation& invocation);

// Has each Python of a build start the part of recorder/ that is called `name`, which finds
// `wishes` in recorder/core/request.py. Throws InputError if that cannot be arranged.
void start_recorder(const std::string& name, nlohmann::json wishes, const ProfileRequest& request,
                    Invocation& invocation);

// Has each process of a build write its events into the request's folder. Returns the folder of
// the libraries that Headroom loads into builds. Throws SystemError.
std::string keep_records(const ProfileRequest& request, Invocation& invocation);

// The case's options for torch._inductor.config, by name.
Settings options_by_name(const Invocation& invocation);

inline bool fits_on_python_path(const std::filesystem::path& folder) {
  return folder.native().find(':') == std::string::npos;
}

}  // namespace headroom
