#pragma once

#include "harness/shield/caches.hpp"
#include "harness/shield/file_watch.hpp"
#include "harness/shield/lent_files.hpp"
#include "harness/shield/listings.hpp"
#include "harness/shield/socket_files.hpp"

namespace headroom {

// Answers a shielded build's system calls on files. Most are sent on to the kernel with the path at
// which the file really is.
class FileServer {
 public:
  // `links` is an empty folder on the layer's file system.
  FileServer(FileView& view, Overlay& overlay, Caches& caches, FileWatch& watch,
             const std::string& links)
      : view_(view),
        overlay_(overlay),
        caches_(caches),
        watch_(watch),
        lent_(overlay, links),
        sockets_(view, overlay, links) {}

  // Throws Refusal or NeedsRoom.
  Answer answer(const FileCall& call, const Caller& caller);

 private:
  Place find(const FileCall::Name& name, LastLink last, const Caller& caller);
  Answer open(const FileCall& call, const Caller& caller);
  Answer give_status(const FileCall& call, const Caller& caller);
  Answer look(const FileCall& call, const Caller& caller);
  Answer list(const FileCall& call, const Caller& caller);
  Answer name_working_folder(const FileCall& call, const Caller& caller);
  Answer execute(const FileCall& call, const Caller& caller);
  Answer change_entry(const FileCall& call, const Caller& caller);
  Answer give_new_name(const FileCall& call, const Caller& caller);
  Answer change_file(const FileCall& call, const Caller& caller);

  FileView& view_;
  Overlay& overlay_;
  Caches& caches_;
  FileWatch& watch_;
  Listings listings_;
  LentFiles lent_;
  SocketFiles sockets_;
};

// The answer to a readlink.
Answer with_link_text(const FileCall& call, const Caller& caller, std::string_view text);

}  // namespace headroom
