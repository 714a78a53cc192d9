#include "harness/shield/overlay.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace headroom {
namespace fs = std::filesystem;
namespace {

// To be changed in place, a file must be copied. Large files are most likely a data set that is
// only read, and could fill the disk. So once the copies come to the first size, a file of over the
// second is not copied until the build writes to it.
constexpr off_t most_bytes_copied = off_t{1} << 30;
constexpr off_t largest_always_copied = off_t{16} << 20;

void require_absent(const Place& place) {
  if (place.error != 0) throw Refusal{place.error};
  if (place.type != 0) throw Refusal{EEXIST};
}

void refuse_if(const std::error_code& error) {
  if (error) throw Refusal{error.value()};
}

void move_anywhere(const std::string& from, const std::string& to) {
  if (rename(from.c_str(), to.c_str()) == 0) return;
  if (errno != EXDEV) throw Refusal{errno};
  std::error_code error;
  fs::remove(to, error);
  refuse_if(error);
  fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::copy_symlinks, error);
  refuse_if(error);
  fs::remove_all(from, error);
  refuse_if(error);
}

}  // namespace

void require_existing(const Place& place) {
  if (place.type == 0) throw Refusal{place.error != 0 ? place.error : ENOENT};
}

bool opens_to_change(int flags) {
  return (flags & O_PATH) == 0 &&
         ((flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC)) != 0);
}

void Overlay::make_layer_folders(const std::string& path) {
  std::error_code error;
  if (fs::create_directories(view_.layer_path(path), error)) view_.forget_folders();
  refuse_if(error);
}

std::string Overlay::path_to_create(const Place& place) {
  if (place.is_writable) return place.path;
  const Place folder = view_.find(folder_part(place.path), LastLink::follow, 0);
  or_refuse(access(view_.actual_path(folder).c_str(), W_OK | X_OK));
  make_layer_folders(folder.path);
  return view_.layer_path(place.path);
}

void Overlay::take_into_layer(const Place& place) {
  const std::string path = view_.layer_path(place.path);
  if (place.is_real_folder()) {
    make_layer_folders(place.path);
    for (const Place& child : view_.children(place)) take_into_layer(child);
  } else if (!place.is_in_layer) {
    make_layer_folders(folder_part(place.path));
    std::error_code error;
    if (S_ISREG(place.type)) hollow_.make(path, place.path);
    if (S_ISLNK(place.type)) fs::copy_symlink(place.path, path, error);
    refuse_if(error);
  }
  view_.hide(place);
}

void Overlay::fill_all(const std::string& path) {
  hollow_.fill(path);
  if (!fs::is_directory(fs::symlink_status(path))) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) fill_all(entry.path());
}

std::string Overlay::path_to_change(const Place& place) {
  require_existing(place);
  if (place.is_writable) return place.path;
  if (!place.is_in_layer && !S_ISREG(place.type) && !S_ISLNK(place.type)) throw Refusal{EPERM};
  take_into_layer(place);
  return view_.layer_path(place.path);
}

std::optional<struct stat> Overlay::status_of_origin(const Place& place) {
  if (!place.is_in_layer || !S_ISREG(place.type)) return std::nullopt;
  const HollowFiles::Origin* origin = hollow_.origin_of(view_.layer_path(place.path));
  struct stat status {};
  if (origin == nullptr || origin->is_extended || stat(origin->path.c_str(), &status) != 0)
    return std::nullopt;
  return status;
}

Overlay::Opening Overlay::prepare_to_open(const Place& place, int flags) {
  if (place.type == 0 && place.error == 0 && (flags & O_CREAT) != 0) return {path_to_create(place)};
  require_existing(place);
  if ((flags & O_CREAT) != 0 && (flags & O_EXCL) != 0) throw Refusal{EEXIST};
  if (place.is_writable) return {place.path};
  if ((flags & O_TMPFILE) == O_TMPFILE && S_ISDIR(place.type)) {
    make_layer_folders(place.path);
    return {view_.layer_path(place.path)};
  }
  if (S_ISBLK(place.type) && opens_to_change(flags)) throw Refusal{EROFS};
  if (!S_ISREG(place.type) || (!place.is_in_layer && !opens_to_change(flags)))
    return {view_.actual_path(place)};
  if (!place.is_in_layer) or_refuse(access(place.path.c_str(), W_OK));
  take_into_layer(place);
  return prepare_in_layer(view_.layer_path(place.path), flags);
}

Overlay::Opening Overlay::prepare_in_layer(const std::string& path, int flags) {
  HollowFiles::Origin* origin = hollow_.origin_of(path);
  if (origin == nullptr) return {path};
  if (!opens_to_change(flags) && !origin->is_extended) return {origin->path};
  if (opens_to_change(flags)) or_refuse(access(path.c_str(), W_OK));
  if ((flags & O_TRUNC) != 0) {
    or_refuse(::truncate(path.c_str(), 0));
    hollow_.forget(path);
  } else if ((flags & O_ACCMODE) == O_WRONLY && (flags & O_APPEND) != 0) {
    origin->is_extended = true;
  } else {
    const off_t size = stored_bytes(origin->path);
    if (!origin->is_extended && size > largest_always_copied &&
        bytes_copied_ + size > most_bytes_copied)
      return {origin->path, path};
    bytes_copied_ += size;
    hollow_.fill(path);
  }
  return {path};
}

void Overlay::truncate(const Place& place, off_t size) {
  const std::string path = prepare_to_open(place, O_WRONLY | O_APPEND).path;
  or_refuse(::truncate(path.c_str(), size));
  if (HollowFiles::Origin* origin = hollow_.origin_of(path))
    origin->size = std::min(origin->size, size);
}

std::string Overlay::path_to_make(const Place& place, bool is_folder) {
  require_absent(place);
  const bool must_be_real =
      is_folder && place.real_type == 0 && view_.leads_to_writable(place.path) &&
      view_.find(folder_part(place.path), LastLink::follow, 0).is_real_folder();
  return must_be_real ? place.path : path_to_create(place);
}

void Overlay::make_hard_link(const Place& from, const Place& to) {
  require_existing(from);
  require_absent(to);
  if (S_ISDIR(from.type)) throw Refusal{EPERM};
  const std::string source = path_to_change(from);
  if (to.is_writable && !from.is_writable) hollow_.fill(source);
  // A file from O_TMPFILE has no name except its link in /proc.
  const int flags = source.starts_with("/proc/") ? AT_SYMLINK_FOLLOW : 0;
  or_refuse(linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path_to_create(to).c_str(), flags));
}

void Overlay::remove(const Place& place, bool is_folder) {
  require_existing(place);
  if (place.path.empty()) throw Refusal{EBUSY};
  if (S_ISDIR(place.type) != is_folder) throw Refusal{is_folder ? ENOTDIR : EISDIR};
  if (is_folder && !view_.children(place).empty()) throw Refusal{ENOTEMPTY};
  const std::string path = path_to_create(place);
  if (place.is_writable || place.is_in_layer) or_refuse(::remove(path.c_str()));
  view_.hide(place);
  if (is_folder) view_.forget_folders();
}

void Overlay::rename(const Place& from, const Place& to, bool may_replace) {
  require_existing(from);
  if (to.error != 0 || !may_replace) require_absent(to);
  if (from.path == to.path) return;
  if (to.path.starts_with(from.path + '/')) throw Refusal{EINVAL};
  if (to.type != 0 && S_ISDIR(to.type) != S_ISDIR(from.type))
    throw Refusal{S_ISDIR(to.type) ? EISDIR : ENOTDIR};
  if (S_ISDIR(to.type) && !view_.children(to).empty()) throw Refusal{ENOTEMPTY};
  const std::string source = path_to_create(from);
  const std::string destination = path_to_create(to);
  if (!from.is_writable) {
    if (!from.is_in_layer && !S_ISREG(from.type) && !S_ISDIR(from.type) && !S_ISLNK(from.type))
      throw Refusal{EPERM};
    take_into_layer(from);
    if (to.is_writable) fill_all(source);
  }
  view_.forget_folders();
  move_anywhere(source, destination);
  view_.hide(to);
}

}  // namespace headroom
