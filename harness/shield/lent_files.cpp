#include "harness/shield/lent_files.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <memory>

namespace headroom {
namespace {

// This flag tells a lent descriptor from one that was opened to read, where it means nothing.
constexpr int lent_mark = O_DSYNC;

int flags_as_asked(long flags) { return static_cast<int>(flags & ~lent_mark) | O_RDWR; }

std::uint64_t as_argument(long value) { return static_cast<std::uint64_t>(value); }

}  // namespace

std::uint64_t LentFiles::lend(const Overlay::Opening& opening, int flags) {
  struct stat real {};
  or_refuse(stat(opening.path.c_str(), &real));
  const std::string copy = fmt::format("{}/{}-{}", links_, real.st_dev, real.st_ino);
  unlink(copy.c_str());
  or_refuse(link(opening.unfilled.c_str(), copy.c_str()));
  copies_[{real.st_dev, real.st_ino}] = copy;
  return as_argument((flags & ~(O_ACCMODE | O_CREAT)) | lent_mark);
}

Answer LentFiles::answer(const FileCall& call, const Caller& caller) {
  const int descriptor = call.name.folder;
  struct stat status {};
  if (copies_.empty() || stat(caller.link_to(descriptor).c_str(), &status) != 0) return {};
  const auto copy = copies_.find({status.st_dev, status.st_ino});
  if (copy == copies_.end() || (caller.flags_of(descriptor) & lent_mark) == 0) return {};
  if (call.action == FileAction::map) {
    // Without MAP_NORESERVE, the kernel refuses a private mapping that is larger than memory.
    const int flags = (call.flags & ~MAP_SHARED_VALIDATE) | MAP_PRIVATE | MAP_NORESERVE;
    return {.arguments = {{call.index_of('f'), as_argument(flags)}}};
  }
  if (call.action == FileAction::control) {
    if (static_cast<int>(call.values[0]) == F_GETFL)
      return {.after = [](const Caller&, long flags) -> long { return flags_as_asked(flags); }};
    if (caller.read<struct flock>(call.values[1]).l_type != F_WRLCK) return {};
  }
  return exchange_for_copy(descriptor, copy->second, caller);
}

Answer LentFiles::exchange_for_copy(int descriptor, const std::string& copy, const Caller& caller) {
  overlay_.fill_all(copy);
  const int flags = flags_as_asked(caller.flags_of(descriptor));
  const std::uint64_t position = as_argument(caller.position_of(descriptor));
  const auto opened = std::make_shared<std::uint64_t>();
  return {.errands = {
              [=](const Caller& thread, long) {
                return RawCall{SYS_openat,
                               {as_argument(AT_FDCWD), thread.store(copy), as_argument(flags)}};
              },
              [=](const Caller&, long number) {
                *opened = as_argument(number);
                return RawCall{SYS_lseek, {*opened, position, SEEK_SET}};
              },
              [=](const Caller&, long) {
                return RawCall{SYS_dup3,
                               {*opened, as_argument(descriptor), as_argument(flags & O_CLOEXEC)}};
              },
              [=](const Caller&, long) {
                return RawCall{SYS_close, {*opened}};
              },
          }};
}

}  // namespace headroom
