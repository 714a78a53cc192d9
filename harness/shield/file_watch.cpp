#include "harness/shield/file_watch.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "harness/files/listing.hpp"
#include "harness/files/paths.hpp"
#include "harness/shield/overlay.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t most_paths = 100'000;

// What these are asked to do is done by a daemon, or on another machine.
constexpr auto delegating_programs = std::to_array<std::string_view>(
    {"docker", "nerdctl", "kubectl", "ssh", "srun", "sbatch", "bazel", "bazelisk"});

// What the kernel shows there describes the moment or the hardware, and is no file.
bool is_kernels(const std::string& path) {
  return path.starts_with("/proc/") || path.starts_with("/sys/") ||
         (path.starts_with("/dev/") && !path.starts_with("/dev/shm"));
}

// A process may name its working folder or an open folder by a link of the kernel's. Such a link is
// taken off `path`, and the descriptor that the rest starts from is returned.
int take_start(std::string& path, int start) {
  static const RE2 link(R"((?s)(?:/proc/self/cwd|/(?:proc/self|dev)/fd/(\d{1,9}))/+(.*))",
                        RE2::Latin1);
  std::string descriptor;
  std::string rest;
  if (!is_kernels(path) || !RE2::FullMatch(path, link, &descriptor, &rest)) return start;
  path = rest;
  return descriptor.empty() ? AT_FDCWD : std::stoi(descriptor);
}

}  // namespace

void FileWatch::see(const FileCall& call, const Caller& caller) {
  constexpr int replacing = FileUse::changed | FileUse::overwritten;
  switch (call.action) {
    case FileAction::open:
      return see_open(call, caller);
    case FileAction::status:
    case FileAction::extended_status:
    case FileAction::access:
      // Programs such as git and find look at every file without following links.
      return note(call.name,
                  (call.flags & AT_SYMLINK_NOFOLLOW) == 0 ? FileUse::looked_at : FileUse::consulted,
                  caller);
    case FileAction::read_link:
    case FileAction::enter:
      return note(call.name, FileUse::consulted, caller);
    case FileAction::execute:
      return note(call.name, FileUse::run | FileUse::read, caller);
    case FileAction::rename:
      note(call.name, FileUse::consulted | replacing, caller);
      return note(call.new_name, replacing, caller);
    case FileAction::hard_link:
      note(call.name, FileUse::read, caller);
      return note(call.new_name, FileUse::changed, caller);
    case FileAction::remove:
      return note(call.name, replacing, caller);
    default:
      if (changes_entry(call.action)) note(call.name, FileUse::changed, caller);
  }
}

void FileWatch::see_open(const FileCall& call, const Caller& caller) {
  const int flags = call.flags;
  // Neither of these gives a descriptor that can be read or listed.
  if ((flags & O_PATH) != 0 && (flags & O_DIRECTORY) != 0)
    return note(call.name, FileUse::consulted, caller);
  if ((flags & O_TMPFILE) == O_TMPFILE) return note(call.name, FileUse::consulted, caller);
  if ((flags & O_DIRECTORY) != 0) return note(call.name, FileUse::listed, caller);
  // This is how `touch` opens a file.
  if ((flags & (O_ACCMODE | O_TRUNC | O_APPEND | O_NONBLOCK)) == (O_WRONLY | O_NONBLOCK))
    return note(call.name, FileUse::touched, caller);
  const bool empties = (flags & O_TRUNC) != 0;
  if ((flags & O_ACCMODE) != O_WRONLY && !empties) note(call.name, FileUse::read, caller);
  if (opens_to_change(flags))
    note(call.name, FileUse::changed | (empties ? FileUse::overwritten : 0), caller);
}

void FileWatch::note(const FileCall::Name& name, int way, const Caller& caller) {
  std::string path;
  try {
    path = caller.read_path(name.path);
  } catch (const Refusal& refusal) {
    // The kernel answers for a bad address. A process may also have closed its memory to us.
    if (refusal.error == EPERM) why_partial_ = "a process of it could not be looked into";
  }
  if (path.empty()) return;
  const int start = take_start(path, name.folder);
  if (!path.starts_with('/')) path = fs::path(caller.path_of(start)) / path;
  if (!path.starts_with('/') || is_kernels(path)) return;
  // A link before ".." leads elsewhere than its spelling says. Later links stay as they are
  // spelled.
  if (path.ends_with("/..")) path += '/';
  for (std::size_t up = 0; (up = path.find("/../")) != std::string::npos;) {
    const std::string folder = path.substr(0, up + 1);
    note_path(folder, FileUse::consulted);
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    const fs::path parent = ((error ? fs::path(folder) : real) / "..").lexically_normal();
    path = parent.native() + path.substr(up + 4);
  }
  note_path(std::move(path), way);
}

void FileWatch::note_path(std::string path, int way) {
  if (path.find("/.") != std::string::npos || path.find("//") != std::string::npos)
    path = fs::path(path).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();

  const bool is_refused =
      (way & FileUse::changed) != 0 && !guard_.own_folder.empty() && is_guarded(path);
  if (uses_.size() >= most_paths && !uses_.contains(path) && !is_refused) {
    why_partial_ = fmt::format("it used more than {} paths", most_paths);
    return;
  }
  FileUse& use = uses_[path];
  if (use.stamp.empty() && !use.has(FileUse::changed) && packages_folder_of(path).empty())
    use.stamp = content_stamp(path);
  // A folder that is opened as a file can be listed too.
  if (std::error_code ignored; (way & (FileUse::listed | FileUse::read)) != 0 &&
                               !use.stamp.empty() && !is_packed_listing(use.stamp) &&
                               fs::is_directory(path, ignored)) {
    way |= FileUse::listed;
    use.stamp = packed_listing(listing_of(path));
  }
  if (way == FileUse::touched && use.stamp.empty()) way = FileUse::changed;
  if ((way & FileUse::run) != 0 && !use.stamp.empty() &&
      std::ranges::count(delegating_programs, name_part(path)) > 0)
    why_partial_ = fmt::format("it hands work to {}", name_part(path));
  use.add(is_refused ? FileUse::refused : way);
  if (is_refused) throw Refusal{EROFS};
}

bool FileWatch::is_guarded(const std::string& path) const {
  std::error_code ignored;
  // Neither bytecode, a lock, nor making a folder that is there changes what it runs.
  if (path.find("/__pycache__") != std::string::npos || path.ends_with("/.lock") ||
      fs::is_directory(path, ignored))
    return false;
  const fs::path real = file_identity(path);
  if (is_within(real, guard_.own_folder)) return false;
  if (guard_.files.contains(real)) return true;
  fs::path environment = packages_folder_of(real);
  for (fs::path folder = real.parent_path(); environment.empty() && folder != "/";
       folder = folder.parent_path()) {
    if (fs::exists(folder / "pyvenv.cfg", ignored)) environment = folder;
  }
  if (environment.empty()) return false;
  for (fs::path folder = environment; folder != "/"; folder = folder.parent_path()) {
    const auto made = uses_.find(folder);
    if (made != uses_.end() && made->second.has(FileUse::changed) && made->second.stamp.empty())
      return false;
  }
  return true;
}

}  // namespace headroom
