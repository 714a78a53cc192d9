#include "harness/shield/peers.hpp"

#include <re2/re2.h>
#include <sys/socket.h>
#include <sys/xattr.h>

#include <algorithm>
#include <filesystem>

#include "harness/shield/socket_files.hpp"

namespace headroom {
namespace {

struct stat status_behind(const std::string& link) {
  struct stat status {};
  if (stat(link.c_str(), &status) != 0 && errno != ENOENT) throw Refusal{errno};
  return status;
}

// "tcp", "udp", "unix", "netlink" and so on.
std::string protocol_behind(const std::string& link) {
  std::array<char, 64> name{};
  getxattr(link.c_str(), "system.sockprotoname", name.data(), name.size() - 1);
  std::string protocol;
  for (const char* at = name.data(); std::isupper(*at) != 0; ++at)
    protocol += static_cast<char>(std::tolower(*at));
  return protocol == "mptcp" ? "tcp" : protocol;
}

// The C library asks these for the names of users and groups, and they are told nothing else.
bool is_user_database(const std::string& path) {
  static const RE2 pattern(R"((/var)?/run/(nscd/socket|systemd/userdb/.+)|/var/lib/sss/pipes/nss)",
                           RE2::Latin1);
  return RE2::FullMatch(path, pattern);
}

}  // namespace

Peers::Peers(FileView& view) : view_(view) {
  // The build inherits whatever Headroom's own caller left open.
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end;
       !error && entry != end; entry.increment(error)) {
    if (const struct stat status = status_behind(entry->path()); S_ISSOCK(status.st_mode))
      connections_[status.st_ino] = {{Peer::outside, "a socket that it inherited"}, ""};
  }
}

void Peers::note_server(const FileCall& call, const Caller& caller) {
  own_sockets_.insert(status_behind(caller.link_to(call.name.folder)).st_ino);
  const std::string path = socket_path_in(socket_address_of(call, caller));
  const Place place = find_for(caller, view_, AT_FDCWD, path, LastLink::entry);
  if (place.is_writable && place.type == 0) own_paths_.insert(place.path);
}

Peer Peers::note_connection(const FileCall& call, const Caller& caller) {
  const std::string link = caller.link_to(call.name.folder);
  const ino_t socket = status_behind(link).st_ino;
  const std::string protocol = protocol_behind(link);
  const std::string address = socket_address_of(call, caller);
  // A connect to AF_UNSPEC undoes an earlier one.
  if (address.starts_with(std::string(sizeof(sa_family_t), '\0'))) return {};
  own_sockets_.insert(socket);
  Peer peer = peer_at(address, protocol, caller);
  connections_[socket] = {peer, address};
  has_left_build_ = has_left_build_ || peer.side != Peer::in_build;
  return protocol == "udp" ? Peer() : peer;
}

Peer Peers::receiver_of(const FileCall& call, const Caller& caller) {
  const std::string link = caller.link_to(call.name.folder);
  const struct stat status = status_behind(link);
  if (S_ISFIFO(status.st_mode)) {
    const Place place = view_.find(link, LastLink::follow, caller.thread);
    const bool is_real = S_ISFIFO(place.type) && !place.is_in_layer && !place.is_writable;
    return is_real ? Peer{Peer::outside, place.path} : Peer();
  }
  if (!S_ISSOCK(status.st_mode)) return {};
  const std::string protocol = protocol_behind(link);
  const auto known = connections_.find(status.st_ino);
  // A stream that is connected ignores an address in the call.
  const bool takes_address = protocol != "tcp" || known == connections_.end();
  const std::size_t messages = call.has('m') && call.has('n') ? call.argument('n') : 1;
  bool uses_connection = !takes_address;
  for (std::size_t at = 0; takes_address && at < std::min<std::size_t>(messages, 1024); ++at) {
    const std::string address = socket_address_of(call, caller, at);
    uses_connection = uses_connection || address.empty();
    if (address.empty()) continue;
    own_sockets_.insert(status.st_ino);
    if (Peer peer = peer_at(address, protocol, caller); peer.side != Peer::in_build) return peer;
  }
  if (!uses_connection) return {};
  if (known == connections_.end()) {
    // The build has accepted this connection, or has made both of its ends with socketpair.
    const Peer client = protocol == "tcp" ? client_of(status.st_ino, caller.thread) : Peer();
    return (connections_[status.st_ino] = {client, ""}).peer;
  }
  // The build's server may have begun to listen only just before the connection was made.
  Connection& connection = known->second;
  if (connection.peer.side == Peer::absent)
    connection.peer = peer_at(connection.address, protocol, caller);
  return connection.peer;
}

Peer Peers::peer_at(const std::string& address, const std::string& protocol, const Caller& caller) {
  // These two lead to the kernel.
  if (protocol == "netlink" || protocol == "alg") return {};
  if (protocol == "unix") return unix_server_at(address, caller);
  const std::optional<Endpoint> endpoint = Endpoint::from_bytes(address);
  if (endpoint && (protocol == "tcp" || protocol == "udp"))
    return server_at(*endpoint, protocol, caller.thread);
  return {Peer::outside, endpoint ? endpoint->text() : "an address of " + protocol};
}

Peer Peers::server_at(const Endpoint& endpoint, const std::string& protocol, pid_t thread) const {
  if (!endpoint.is_on_this_machine()) return {Peer::outside, endpoint.text()};
  std::vector<ino_t> exact;
  std::vector<ino_t> others;
  for (const InternetSocket& socket : internet_sockets(thread, protocol)) {
    if (!socket.is_listening || socket.local.port != endpoint.port) continue;
    if (socket.local == endpoint) exact.push_back(socket.inode);
    if (socket.local.is_wildcard() || endpoint.is_wildcard()) others.push_back(socket.inode);
  }
  return owner_of(exact.empty() ? others : exact, endpoint.text());
}

Peer Peers::unix_server_at(const std::string& address, const Caller& caller) {
  const std::string path = socket_path_in(address);
  if (path.empty()) {
    std::string name = address.substr(std::min(address.size(), sizeof(sa_family_t)));
    std::ranges::replace(name, '\0', '@');
    return owner_of(abstract_sockets(caller.thread, name), name);
  }
  if (is_socket_alias(path) || is_user_database(path)) return {};
  const Place place = find_for(caller, view_, AT_FDCWD, path, LastLink::follow);
  // The kernel fails the call unless a socket is there.
  if (!S_ISSOCK(place.type) || place.is_in_layer || own_paths_.contains(place.path)) return {};
  return {Peer::outside, place.path};
}

Peer Peers::client_of(ino_t socket, pid_t thread) const {
  const std::vector<InternetSocket> all = internet_sockets(thread, "tcp");
  const auto own = std::ranges::find(all, socket, &InternetSocket::inode);
  if (own == all.end() || own->remote.port == 0) return {};
  // A client on this machine that is not in the table has gone.
  const bool is_outside =
      !own->remote.is_on_this_machine() || std::ranges::any_of(all, [&](const auto& other) {
        return other.local == own->remote && other.remote == own->local && other.inode != 0 &&
               !own_sockets_.contains(other.inode);
      });
  return is_outside ? Peer{Peer::outside, own->remote.text()} : Peer();
}

Peer Peers::owner_of(const std::vector<ino_t>& sockets, std::string name) const {
  const auto is_own = [this](ino_t socket) { return own_sockets_.contains(socket); };
  return {sockets.empty()                        ? Peer::absent
          : std::ranges::all_of(sockets, is_own) ? Peer::in_build
                                                 : Peer::outside,
          std::move(name)};
}

}  // namespace headroom
