#include "harness/shield/file_view.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>

namespace headroom {
namespace fs = std::filesystem;
namespace {

// The kernel's own limit.
constexpr int most_links_followed = 40;

mode_t type_at(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

// It is never writable, since the kernel might get further, as from a folder that is deleted.
Place dead_end(Place place, int error) {
  place.error = error;
  place.is_writable = false;
  place.type = place.real_type = 0;
  return place;
}

}  // namespace

long or_refuse(long result) {
  if (result < 0) throw Refusal{errno};
  return result;
}

Place FileView::child(const Place& folder, std::string_view name) const {
  Place place{(folder.path + '/').append(name)};
  if (folder.is_real_folder()) place.real_type = type_at(place.path);
  if (folder.is_in_layer) place.type = type_at(layer_path(place.path));
  place.is_in_layer = place.type != 0;
  if (!place.is_in_layer && folder.is_real_folder()) {
    place.is_writable = folder.is_writable || writable_.contains(place.path);
    if (place.is_writable || !hidden_.contains(place.path)) place.type = place.real_type;
  }
  place.is_diverted = place.type != place.real_type || (place.is_in_layer && !S_ISDIR(place.type));
  return place;
}

Place FileView::remembered_child(const Place& folder, std::string_view name) {
  const auto known = folders_.find((folder.path + '/').append(name));
  if (known != folders_.end()) return known->second;
  Place place = child(folder, name);
  // What is writable changes without a word to us.
  if (S_ISDIR(place.type) && !place.is_writable) folders_[place.path] = place;
  return place;
}

std::vector<Place> FileView::children(const Place& folder) const {
  std::set<std::string> names;
  const auto add_names = [&](const std::string& path) {
    std::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      names.insert(entry->path().filename());
    }
    if (error) throw Refusal{error.value()};
  };
  if (folder.is_real_folder()) add_names(spelt_path(folder.path));
  if (folder.is_in_layer) add_names(layer_path(folder.path));
  std::vector<Place> places;
  for (const std::string& name : names) {
    if (Place place = child(folder, name); place.type != 0) places.push_back(std::move(place));
  }
  return places;
}

// Empty for a link of /proc to what has no path, such as a pipe.
std::string FileView::link_text(const Place& link, pid_t thread) const {
  if (link.path == "/proc/self" || link.path == "/proc/thread-self") return std::to_string(thread);
  std::error_code ignored;
  std::string text = fs::read_symlink(actual_path(link), ignored);
  if (!link.path.starts_with("/proc/") || folder_part(link.path) == "/proc") return text;
  return text.starts_with('/') && !text.ends_with(" (deleted)") ? text : "";
}

Place FileView::find(const std::string& path, LastLink last, pid_t thread) {
  std::vector<Place> trail{{.path = "",
                            .type = S_IFDIR,
                            .real_type = S_IFDIR,
                            .is_in_layer = true,
                            .is_writable = writable_.contains("")}};
  // The build may have learnt a path in the layer, as from /proc/self/maps.
  bool is_diverted = is_below_folder(path, layer_);
  std::string rest = path.substr(is_diverted ? layer_.size() : 0);
  int links = 0;
  const auto reached = [&] {
    trail.back().is_diverted = is_diverted;
    return std::move(trail.back());
  };
  for (std::size_t at = 0; (at = rest.find_first_not_of('/', at)) != std::string::npos;) {
    if (!S_ISDIR(trail.back().type)) {
      const int error = trail.back().type == 0 || S_ISLNK(trail.back().type) ? ENOENT : ENOTDIR;
      return dead_end(reached(), error);
    }
    const std::size_t end = std::min(rest.find('/', at), rest.size());
    const std::string_view name = std::string_view(rest).substr(at, end - at);
    at = end;
    if (name == ".." && trail.size() > 1) trail.pop_back();
    if (name == "." || name == "..") continue;
    const Place& place = trail.emplace_back(remembered_child(trail.back(), name));
    is_diverted = is_diverted || place.is_diverted;
    if (!S_ISLNK(place.type)) continue;
    if (last == LastLink::keep && end == rest.size()) break;
    if (last == LastLink::entry && rest.find_first_not_of('/', end) == std::string::npos) break;
    if (++links > most_links_followed) return dead_end(reached(), ELOOP);
    std::string text = link_text(place, thread);
    if (text.empty()) continue;
    // The build has a descriptor of something in the layer, which it knows by another name.
    if (is_below_folder(text, layer_)) {
      text.erase(0, layer_.size());
      is_diverted = true;
    }
    trail.resize(text.starts_with('/') ? 1 : trail.size() - 1);
    rest.replace(0, end, text);
    at = 0;
  }
  if (rest.ends_with('/') && trail.back().type != 0 && !S_ISDIR(trail.back().type))
    return dead_end(reached(), ENOTDIR);
  return reached();
}

std::string FileView::actual_path(const Place& place) const {
  return place.is_in_layer && !place.is_real_folder() ? layer_path(place.path)
                                                      : spelt_path(place.path);
}

bool FileView::leads_to_writable(const std::string& path) const {
  const auto next = writable_.lower_bound(path + '/');
  return next != writable_.end() && next->starts_with(path + '/');
}

void FileView::set_writable(const std::string& path, bool is_writable) {
  if (is_writable) writable_.insert(path);
  if (!is_writable) writable_.erase(path);
}

void FileView::hide(const Place& place) {
  if (place.real_type != 0 && !place.is_writable) hidden_.insert(place.path);
}

}  // namespace headroom
