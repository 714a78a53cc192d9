#include "harness/shield/socket_files.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

namespace headroom {
namespace {

std::string unix_address(const std::string& path) {
  const sa_family_t family = AF_UNIX;
  return std::string(reinterpret_cast<const char*>(&family), sizeof family) + path + '\0';
}

std::string read_address(const Caller& caller, std::uint64_t address, std::uint64_t length) {
  std::string bytes(std::min<std::size_t>(static_cast<socklen_t>(length), sizeof(sockaddr_storage)),
                    '\0');
  if (address == 0) return "";
  caller.read(address, bytes.data(), bytes.size());
  return bytes;
}

Answer with_socket_path(const FileCall& call, const Caller& caller, const std::string& path) {
  const std::string address = unix_address(path);
  const std::uint64_t stored = caller.store(address);
  if (call.has('a'))
    return {.arguments = {{call.index_of('a'), stored}, {call.index_of('l'), address.size()}}};
  auto message = caller.read<mmsghdr>(call.argument('m'));
  std::memcpy(&message.msg_hdr.msg_name, &stored, sizeof stored);
  message.msg_hdr.msg_namelen = static_cast<socklen_t>(address.size());
  const std::uint64_t copy = caller.store({reinterpret_cast<char*>(&message), sizeof message});
  Answer answer{.arguments = {{call.index_of('m'), copy}}};
  // sendmmsg may send fewer messages than it was given.
  if (call.has('n')) answer.arguments[call.index_of('n')] = 1;
  return answer;
}

}  // namespace

std::string socket_address_of(const FileCall& call, const Caller& caller, std::size_t message) {
  if (!call.has('m')) return read_address(caller, call.argument('a'), call.argument('l'));
  const auto header = caller.read<msghdr>(call.argument('m') + message * sizeof(mmsghdr));
  return read_address(caller, reinterpret_cast<std::uintptr_t>(header.msg_name),
                      header.msg_namelen);
}

std::string socket_path_in(const std::string& address) {
  const std::string start = unix_address("").substr(0, sizeof(sa_family_t));
  if (!address.starts_with(start)) return "";
  return address.substr(start.size(), address.find('\0', start.size()) - start.size());
}

bool is_socket_alias(const std::string& path) {
  return path.starts_with(fmt::format("/proc/{}/fd/", getpid()));
}

SocketFiles::SocketFiles(FileView& view, Overlay& overlay, const std::string& links)
    : view_(view), overlay_(overlay), links_(open(links.c_str(), O_PATH | O_CLOEXEC)) {}

Answer SocketFiles::answer(const FileCall& call, const Caller& caller) {
  if (call.action == FileAction::name_socket) return give_own_name(call, caller);
  const std::string path = socket_path_in(socket_address_of(call, caller));
  // recvfrom gives the alias of a datagram's sender, and the reply goes there.
  if (path.empty() || is_socket_alias(path)) return {};
  if (call.action == FileAction::bind) return bind(call, caller, path);
  const Place place = find_for(caller, view_, AT_FDCWD, path, LastLink::follow);
  if (!place.is_diverted) return {};
  require_existing(place);
  const std::string actual = view_.actual_path(place);
  struct stat status {};
  or_refuse(stat(actual.c_str(), &status));
  const bool has_alias = place.is_in_layer && aliases_.contains(status.st_ino);
  return with_socket_path(call, caller, has_alias ? aliases_.at(status.st_ino) : actual);
}

Answer SocketFiles::bind(const FileCall& call, const Caller& caller, const std::string& path) {
  const Place place = find_for(caller, view_, AT_FDCWD, path, LastLink::entry);
  if (place.is_open_to_kernel()) return {};
  if (place.type != 0) throw Refusal{EADDRINUSE};
  const std::string file = overlay_.path_to_make(place, false);
  if (place.is_writable) return with_socket_path(call, caller, file);
  const std::string alias =
      fmt::format("/proc/{}/fd/{}/{}", getpid(), links_.get(), ++alias_count_);
  Answer answer = with_socket_path(call, caller, alias);
  answer.after = [this, alias, file, path](const Caller&, long result) {
    if (result != 0) return result;
    if (link(alias.c_str(), file.c_str()) != 0) throw Refusal{errno == EEXIST ? EADDRINUSE : errno};
    struct stat status {};
    or_refuse(stat(file.c_str(), &status));
    names_[alias] = path;
    aliases_[status.st_ino] = alias;
    return result;
  };
  return answer;
}

Answer SocketFiles::give_own_name(const FileCall& call, const Caller& caller) {
  if (names_.empty()) return {};
  const std::uint64_t address = call.values[0];
  const std::uint64_t length = call.values[1];
  const auto room = caller.read<socklen_t>(length);
  return {.after = [this, address, length, room](const Caller& asker, long result) {
    if (result != 0) return result;
    const socklen_t given = std::min(room, asker.read<socklen_t>(length));
    const auto name = names_.find(socket_path_in(read_address(asker, address, given)));
    if (name == names_.end()) return result;
    const std::string own = unix_address(name->second);
    const auto size = static_cast<socklen_t>(own.size());
    asker.write(address, own.data(), std::min(room, size));
    asker.write(length, &size, sizeof size);
    return result;
  }};
}

}  // namespace headroom
