#include "recorder/core/writer.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

namespace recorder {
namespace {

constexpr std::size_t most_buffered_bytes = 1 << 16;

class RecordFile {
 public:
  void append(std::string_view lines) {
    const std::lock_guard lock(mutex_);
    buffer_ += lines;
    if (path_.empty() || buffer_.size() > most_buffered_bytes) write_buffer();
  }

  void flush() {
    const std::lock_guard lock(mutex_);
    write_buffer();
  }

  bool is_begun() const { return !path_.empty(); }

 private:
  // The file is opened anew each time, because a script may close descriptors that are not its own.
  void write_buffer() {
    if (buffer_.empty()) return;
    if (path_.empty()) {
      const char* folder = std::getenv("HEADROOM_RECORD_FOLDER");
      if (folder == nullptr) return buffer_.clear();
      path_ = std::string(folder) + "/process-" + std::to_string(getpid()) + ".record";
    }
    std::FILE* file = std::fopen(path_.c_str(), "ae");
    if (file == nullptr || std::fwrite(buffer_.data(), buffer_.size(), 1, file) != 1 ||
        std::fclose(file) != 0) {
      dprintf(STDERR_FILENO, "\nheadroom: cannot write %s: %s\n", path_.c_str(),
              std::strerror(errno));
      _exit(1);
    }
    buffer_.clear();
  }

  std::mutex mutex_;
  std::string path_;
  std::string buffer_;
};

// It is never destroyed, because libraries free memory while the process exits.
RecordFile* record_file = nullptr;

// A shell may hide the status, as `| tee` does, so the record has it too.
void note_exit(int status, void* /*unused*/) {
  if (!record_file->is_begun()) return;
  write_event("Exit", status);
  headroom_flush();
}

[[gnu::constructor]] void start_writer() {
  record_file = new RecordFile;
  // A forked child has a record of its own, and none of its parent's events.
  pthread_atfork(nullptr, nullptr, [] { record_file = new RecordFile; });
  on_exit(note_exit, nullptr);
}

}  // namespace
}  // namespace recorder

void headroom_write(const char* lines, std::size_t size) {
  recorder::record_file->append({lines, size});
}

void headroom_write_fields(const char* fields, std::size_t size) {
  std::string line;
  recorder::append_field(line, {fields, size});
  std::ranges::replace(line, '\0', '\t');
  recorder::record_file->append(line += '\n');
}

void headroom_flush() { recorder::record_file->flush(); }
