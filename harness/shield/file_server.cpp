#include "harness/shield/file_server.hpp"

#include <sys/sysmacros.h>

#include <cstdio>
#include <filesystem>

#include "harness/shield/scripts.hpp"

namespace headroom {
namespace {

Answer with_path(const FileCall& call, const Caller& caller, const std::string& path) {
  return {.arguments = {{call.index_of('p'), caller.store(path)}}};
}

LastLink last_link_of(const FileCall& call) {
  return (call.flags & AT_SYMLINK_NOFOLLOW) != 0 ? LastLink::keep : LastLink::follow;
}

// Whether the call is about a descriptor, and not a path.
bool names_descriptor(const FileCall& call, const Caller& caller) {
  return call.name.path == 0 ||
         ((call.flags & AT_EMPTY_PATH) != 0 && caller.read_path(call.name.path).empty());
}

// Python looks for new modules only in a folder whose date has changed.
void take_later_date(const std::string& path, struct stat& status) {
  struct stat other {};
  if (stat(path.c_str(), &other) == 0 &&
      std::pair(other.st_mtim.tv_sec, other.st_mtim.tv_nsec) >
          std::pair(status.st_mtim.tv_sec, status.st_mtim.tv_nsec))
    status.st_mtim = other.st_mtim;
}

}  // namespace

Answer FileServer::answer(const FileCall& call, const Caller& caller) {
  switch (call.action) {
    case FileAction::open:
      return open(call, caller);
    case FileAction::status:
    case FileAction::extended_status:
      return give_status(call, caller);
    case FileAction::access:
    case FileAction::read_link:
    case FileAction::look:
    case FileAction::enter:
      return look(call, caller);
    case FileAction::list:
      return list(call, caller);
    case FileAction::rewind:
      listings_.restart(caller, call.name.folder);
      return {};
    case FileAction::name_working_folder:
      return name_working_folder(call, caller);
    case FileAction::execute:
      return execute(call, caller);
    case FileAction::make_folder:
    case FileAction::make_node:
    case FileAction::symbolic_link:
    case FileAction::remove:
      return change_entry(call, caller);
    case FileAction::hard_link:
    case FileAction::rename:
      return give_new_name(call, caller);
    case FileAction::truncate:
    case FileAction::set_attribute:
      return change_file(call, caller);
    case FileAction::bind:
    case FileAction::send:
    case FileAction::connect:
    case FileAction::name_socket:
      return sockets_.answer(call, caller);
    default:
      return lent_.answer(call, caller);
  }
}

Place FileServer::find(const FileCall::Name& name, LastLink last, const Caller& caller) {
  return find_for(caller, view_, name.folder, caller.read_path(name.path), last);
}

Answer FileServer::open(const FileCall& call, const Caller& caller) {
  const bool changes = opens_to_change(call.flags);
  const bool must_be_new = (call.flags & O_CREAT) != 0 && (call.flags & O_EXCL) != 0;
  const bool follows = (call.flags & O_NOFOLLOW) == 0 && !must_be_new;
  Place place = find(call.name, follows ? LastLink::follow : LastLink::keep, caller);
  // A listing from an earlier use of the descriptor's number must end, so we must learn the number.
  const bool is_listed_here = place.is_in_layer && place.is_real_folder();
  const bool is_stream = S_ISFIFO(place.type) || S_ISCHR(place.type);
  if (!place.is_diverted && !is_listed_here && (!changes || place.is_writable || is_stream))
    return {};
  if (changes && call.has('f') && caches_.share_lock(place, call.flags)) {
    Answer answer = with_path(call, caller, place.path);
    answer.arguments[call.index_of('f')] =
        static_cast<unsigned>(call.flags & ~(O_CREAT | O_EXCL | O_TRUNC));
    return answer;
  }
  if ((call.flags & O_CREAT) != 0) caches_.begin_download(place);
  const Overlay::Opening opening = overlay_.prepare_to_open(place, call.flags);
  // The build reads a real file by a name of its own making, so the watch needs the real name.
  if (place.is_diverted && !place.is_writable && !is_below_folder(opening.path, view_.layer())) {
    watch_.see({.action = FileAction::open, .name = call.name, .flags = call.flags & O_DIRECTORY},
               {.thread = caller.thread, .known_path = {call.name.path, opening.path}});
  }
  Answer answer = with_path(call, caller, opening.path);
  if (!opening.unfilled.empty())
    answer.arguments[call.index_of('f')] = lent_.lend(opening, call.flags);
  if (is_listed_here) {
    answer.after = [this](const Caller& opener, long descriptor) {
      listings_.restart(opener, static_cast<int>(descriptor));
      return descriptor;
    };
  }
  return answer;
}

Answer FileServer::give_status(const FileCall& call, const Caller& caller) {
  const Place place = find(call.name, last_link_of(call), caller);
  const bool has_two_dates = call.action == FileAction::status && place.is_in_layer;
  if (!place.is_diverted && !has_two_dates) return {};
  require_existing(place);
  const std::string path = view_.actual_path(place);
  const auto [first, second] = call.values;
  // Programs such as cp check that the file that they opened is the one that they looked at.
  const std::optional<struct stat> origin = overlay_.status_of_origin(place);
  if (call.action == FileAction::status) {
    struct stat status {};
    or_refuse(fstatat(AT_FDCWD, path.c_str(), &status, call.flags));
    if (place.is_real_folder()) take_later_date(view_.layer_path(place.path), status);
    if (origin) {
      status.st_dev = origin->st_dev;
      status.st_ino = origin->st_ino;
      status.st_blocks = origin->st_blocks;
    }
    caller.write(first, &status, sizeof status);
  } else {
    struct statx status {};
    or_refuse(statx(AT_FDCWD, path.c_str(), call.flags, static_cast<unsigned>(first), &status));
    if (origin) {
      status.stx_dev_major = major(origin->st_dev);
      status.stx_dev_minor = minor(origin->st_dev);
      status.stx_ino = origin->st_ino;
      status.stx_blocks = static_cast<std::uint64_t>(origin->st_blocks);
    }
    caller.write(second, &status, sizeof status);
  }
  return Answer::returning(0);
}

Answer FileServer::look(const FileCall& call, const Caller& caller) {
  const Place place = find(call.name, last_link_of(call), caller);
  if (call.action == FileAction::read_link && place.path.starts_with("/proc/")) {
    std::error_code ignored;
    const std::string text = std::filesystem::read_symlink(place.path, ignored);
    if (is_below_folder(text, view_.layer()))
      return with_link_text(call, caller, text.substr(view_.layer().size()));
  }
  if (!place.is_diverted) return {};
  require_existing(place);
  return with_path(call, caller, view_.actual_path(place));
}

Answer FileServer::list(const FileCall& call, const Caller& caller) {
  const Place folder =
      view_.find(caller.link_to(call.name.folder), LastLink::follow, caller.thread);
  if (!folder.is_in_layer || !folder.is_real_folder()) return {};
  const auto bytes = listings_.next(view_, folder, caller, call.name.folder,
                                    static_cast<unsigned>(call.argument('n')));
  if (!bytes) return {};
  caller.write(call.argument('b'), bytes->data(), bytes->size());
  return Answer::returning(static_cast<long>(bytes->size()));
}

Answer FileServer::name_working_folder(const FileCall& call, const Caller& caller) {
  std::error_code ignored;
  const std::string actual = std::filesystem::read_symlink(caller.link_to(AT_FDCWD), ignored);
  if (!is_below_folder(actual, view_.layer()) || actual.ends_with(" (deleted)")) return {};
  const std::string path = actual.substr(view_.layer().size());
  if (path.size() >= call.argument('n')) throw Refusal{ERANGE};
  caller.write(call.argument('b'), path.c_str(), path.size() + 1);
  return Answer::returning(static_cast<long>(path.size() + 1));
}

Answer FileServer::execute(const FileCall& call, const Caller& caller) {
  if (names_descriptor(call, caller)) return {};
  return start_program(call, caller, find(call.name, last_link_of(call), caller), view_, overlay_);
}

Answer FileServer::change_entry(const FileCall& call, const Caller& caller) {
  const Place place = find(call.name, LastLink::entry, caller);
  if (place.is_open_to_kernel()) return {};
  if (call.action != FileAction::remove) {
    return with_path(call, caller,
                     overlay_.path_to_make(place, call.action == FileAction::make_folder));
  }
  overlay_.remove(place, (call.flags & AT_REMOVEDIR) != 0);
  return Answer::returning(0);
}

Answer FileServer::give_new_name(const FileCall& call, const Caller& caller) {
  const bool is_link = call.action == FileAction::hard_link;
  const bool follows = is_link && (call.flags & AT_SYMLINK_FOLLOW) != 0;
  const Place from = find(call.name, follows ? LastLink::follow : LastLink::entry, caller);
  const Place to = find(call.new_name, LastLink::entry, caller);
  if (from.is_open_to_kernel() && to.is_open_to_kernel()) return {};
  if (is_link) {
    overlay_.make_hard_link(from, to);
  } else if ((call.flags & ~RENAME_NOREPLACE) != 0) {
    throw Refusal{EINVAL};
  } else if (!caches_.finish_download(from, to)) {
    overlay_.rename(from, to, call.flags == 0);
  }
  return Answer::returning(0);
}

Answer FileServer::change_file(const FileCall& call, const Caller& caller) {
  if (names_descriptor(call, caller)) {
    // A real file that is open to read must keep its mode and dates.
    const std::string link = caller.link_to(call.name.folder);
    std::error_code ignored;
    const std::string path = std::filesystem::read_symlink(link, ignored);
    const bool is_protected = path.starts_with('/') && !path.ends_with(" (deleted)") &&
                              !is_below_folder(path, view_.layer()) &&
                              !view_.find(path, LastLink::keep, caller.thread).is_writable;
    return is_protected ? Answer::returning(0) : Answer();
  }
  const Place place = find(call.name, last_link_of(call), caller);
  if (place.is_open_to_kernel()) return {};
  require_existing(place);
  if (call.action == FileAction::truncate) {
    overlay_.truncate(place, static_cast<off_t>(call.values[0]));
  } else if (place.is_in_layer ? !place.is_real_folder()
                               : S_ISREG(place.type) || S_ISLNK(place.type) || place.is_writable) {
    return with_path(call, caller, overlay_.path_to_change(place));
  }
  return Answer::returning(0);
}

Answer with_link_text(const FileCall& call, const Caller& caller, std::string_view text) {
  text = text.substr(0, static_cast<unsigned>(call.argument('n')));
  caller.write(call.argument('b'), text.data(), text.size());
  return Answer::returning(static_cast<long>(text.size()));
}

}  // namespace headroom
