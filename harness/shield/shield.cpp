#include "harness/shield/shield.hpp"

#include <re2/re2.h>

#include <filesystem>

#include "harness/shield/changed_paths.hpp"

namespace headroom {
namespace fs = std::filesystem;
namespace {

// A Python of the build talks to its shield by reading a link below this. The rest of the path is
// the message, and the link's text is the reply. Outside a shielded build there is no such link.
constexpr std::string_view message_folder = "/proc/headroom/";

std::set<std::string> writable_without_links(const std::vector<std::string>& writable) {
  std::set<std::string> paths{"/proc"};
  for (const std::string& path : writable) {
    std::error_code error;
    std::string plain = fs::weakly_canonical(path, error);
    if (plain.ends_with('/')) plain.pop_back();
    if (!error) paths.insert(plain);
  }
  return paths;
}

}  // namespace

Shield::Shield(ShieldRules rules, FileWatch& watch)
    : rules_(std::move(rules)),
      watch_(watch),
      view_(scratch_.make("layer"), writable_without_links(rules_.writable)),
      overlay_(view_, scratch_.make("pins")),
      caches_(view_, overlay_, rules_),
      files_(view_, overlay_, caches_, watch, scratch_.make("links")),
      network_(view_) {
  // The scratch folder is in the build's TMPDIR, and must not show there or in a copy of TMPDIR.
  const Place scratch = view_.find(scratch_.path(), LastLink::follow, 0);
  view_.hide(scratch);
  if (!scratch.is_writable) overlay_.make_layer_folders(folder_part(scratch.path));
}

Answer Shield::answer(const FileCall& call, Caller caller) {
  caller.layer = view_.layer();
  if (call.action == FileAction::read_link) {
    if (const std::string path = caller.read_path(call.name.path); path.starts_with(message_folder))
      return with_link_text(call, caller,
                            answer_python(path.substr(message_folder.size()), caller));
  }
  if (!rules_.may_send) {
    if (std::optional<Answer> answer = network_.check(call, caller)) return std::move(*answer);
  }
  watch_.see(call, caller);
  return files_.answer(call, caller);
}

std::string Shield::answer_python(const std::string& message, const Caller& caller) {
  static const RE2 request(R"(request (\S*) (\d+) ((?s:.*)))", RE2::Latin1);
  std::string address;
  std::uint16_t port = 0;
  std::string start;
  if (message == "saved") {
    caches_.on_first_save();
    network_.on_first_save();
  } else if (rules_.may_send) {
    return "no";
  } else if (message == "python") {
    ending().add_python(caller.process());
  } else if (message == "sender") {
    return ending().tell_of_sender(caller.process());
  } else if (message.starts_with("line ") || message.starts_with("recorded ")) {
    ending().offer_line(caller.process(), message.substr(message.find(' ') + 1),
                        message.starts_with("recorded "));
  } else if (RE2::FullMatch(message, request, &address, &port, &start)) {
    return network_.refuses_request(start, address, port, caller.thread) ? "refused" : "allowed";
  } else {
    throw Refusal{ENOENT};
  }
  return "yes";
}

std::vector<std::string> Shield::finish(bool has_ended_by_itself) {
  caches_.keep_new_entries(has_ended_by_itself);
  return changed_paths(view_, [this](const std::string& path) {
    return path == scratch_.path() || caches_.is_routine(path);
  });
}

}  // namespace headroom
