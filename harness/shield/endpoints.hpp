#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What the kernel says of addresses and of the sockets that have them.
namespace headroom {

// An IP address and a port. An IPv4 address has the form that IPv6 maps it to.
struct Endpoint {
  std::array<unsigned char, 16> address{};
  std::uint16_t port = 0;

  // From the bytes of a sockaddr. Nothing for another family.
  static std::optional<Endpoint> from_bytes(const std::string& bytes);
  static std::optional<Endpoint> from_text(const std::string& address, std::uint16_t port);

  bool is_wildcard() const;
  bool is_on_this_machine() const;
  std::string text() const;
  bool operator==(const Endpoint&) const = default;
};

struct InternetSocket {
  Endpoint local;
  Endpoint remote;  // Its port is 0 unless the socket is connected.
  ino_t inode = 0;  // It is 0 if no process has the socket.
  bool is_listening = false;
};

// Those of "tcp" or "udp" in the thread's network namespace.
std::vector<InternetSocket> internet_sockets(pid_t thread, const std::string& protocol);

// The inodes of the Unix sockets with this abstract name, which is spelt with @ for each NUL.
std::vector<ino_t> abstract_sockets(pid_t thread, const std::string& name);

}  // namespace headroom
