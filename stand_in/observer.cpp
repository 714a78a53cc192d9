#include "stand_in/observer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "stand_in/calls.hpp"

namespace stand_in {
namespace {

std::atomic<Observer> observer;

void add_to_mark(const std::string& text) {
  const char* folder = std::getenv("HEADROOM_STAND_IN_FOLDER");
  if (folder == nullptr) return;
  const std::string path = std::string(folder) + "/" + std::to_string(getpid()) + ".gpu";
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  if (file < 0) return;
  dprintf(file, "%s", text.c_str());
  close(file);
}

}  // namespace

Counters& counters() {
  static Counters all;
  return all;
}

void* new_handle() {
  // Above the small numbers that name CUDA's default streams.
  static std::atomic<std::uintptr_t> last{0x10000};
  return reinterpret_cast<void*>(last += 16);  // NOLINT(performance-no-int-to-ptr)
}

void notify(const char* event, const char* name, std::initializer_list<std::int64_t> numbers) {
  if (const Observer tell = observer) tell(event, name, numbers.begin());
}

void mark_process() {
  static std::atomic<pid_t> marked;
  if (const pid_t own = getpid(); marked.exchange(own) != own) add_to_mark("");
}

void refuse(const std::string& what) {
  const std::string message = "the stand-in GPU does not have " + what;
  add_to_mark(message);
  // The module ends the process itself, and adds the script's line.
  notify("refusal", message.c_str());
  dprintf(STDERR_FILENO, "\nheadroom: %s\n", message.c_str());
  _exit(1);
}

STAND_IN_EXPORT Counters* headroom_observe(Observer callback) {
  observer = callback;
  return &counters();
}

}  // namespace stand_in
