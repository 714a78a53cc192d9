#pragma once

#include <filesystem>

#include "reports/compiler.hpp"

// Short texts that change when a file does. Each is empty where there is nothing.
namespace headroom {

// Of a file's bytes; of a large file's size and date; of the names of the reports in a folder.
std::string digest_of(const std::filesystem::path& path);
// Of its size and date, which hold only in this checkout.
std::string dated_digest_of(const std::filesystem::path& file);
// Of the names in a folder that end as `pattern`, which is FOLDER/*.ENDING, does.
std::string listing_digest_of(const std::filesystem::path& pattern);
// The same where the build read only some of those files. For *.py it covers packages too. Such a
// digest holds only in this checkout, since another may have other stray files.
std::string choices_digest_of(const std::filesystem::path& pattern);
// Of the records of all packages in a site-packages.
std::string packages_digest_of(const std::filesystem::path& folder);

bool is_dated(const std::string& digest);
bool is_of_choices(const std::string& digest);
// Today's digest, of the same sort as `earlier`.
std::string digest_like(const std::string& earlier, const std::filesystem::path& path);

// Versions by name, in the spelling of a package's own folder.
Settings packages_in(const std::filesystem::path& folder);
bool has_script_name(const std::filesystem::path& file);
// A program, a library or an object file.
bool is_compiled(const std::filesystem::path& file);

}  // namespace headroom
