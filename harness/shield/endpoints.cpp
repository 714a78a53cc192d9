#include "harness/shield/endpoints.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

namespace headroom {
namespace {

constexpr std::size_t ipv4_start = 12;
constexpr std::array<unsigned char, 16> mapped_ipv4{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

bool is_ipv4(const Endpoint& endpoint) {
  return std::memcmp(endpoint.address.data(), mapped_ipv4.data(), ipv4_start) == 0;
}

// /proc spells an address as 32-bit words in hex, then a colon and the port.
Endpoint endpoint_in_table(const std::string& text) {
  const std::size_t digits = text.find(':');
  Endpoint endpoint{mapped_ipv4,
                    static_cast<std::uint16_t>(std::stoul(text.substr(digits + 1), nullptr, 16))};
  for (std::size_t at = 0; at < digits; at += 8) {
    const auto word = static_cast<std::uint32_t>(std::stoul(text.substr(at, 8), nullptr, 16));
    std::memcpy(&endpoint.address.at(16 - (digits - at) / 2), &word, sizeof word);
  }
  return endpoint;
}

// The first `count` words of each line below the heading, and then the rest of the line.
std::vector<std::vector<std::string>> rows_in_proc(pid_t thread, const std::string& table,
                                                   std::size_t count) {
  std::ifstream file(fmt::format("/proc/{}/net/{}", thread, table));
  std::vector<std::vector<std::string>> rows;
  std::string line;
  for (std::getline(file, line); std::getline(file, line);) {
    std::istringstream words(line);
    std::vector<std::string> row(count + 1);
    for (std::size_t at = 0; at < count; ++at) words >> row[at];
    if (!words) continue;
    std::getline(words >> std::ws, row.back());
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace

std::optional<Endpoint> Endpoint::from_bytes(const std::string& bytes) {
  sockaddr_in four{};
  sockaddr_in6 six{};
  bytes.copy(reinterpret_cast<char*>(&four), sizeof four);
  bytes.copy(reinterpret_cast<char*>(&six), sizeof six);
  Endpoint endpoint{mapped_ipv4, ntohs(four.sin_port)};
  if (four.sin_family == AF_INET) {
    std::memcpy(&endpoint.address[ipv4_start], &four.sin_addr, sizeof four.sin_addr);
  } else if (six.sin6_family == AF_INET6) {
    std::memcpy(endpoint.address.data(), &six.sin6_addr, sizeof six.sin6_addr);
  } else {
    return std::nullopt;
  }
  return endpoint;
}

std::optional<Endpoint> Endpoint::from_text(const std::string& address, std::uint16_t port) {
  Endpoint endpoint{mapped_ipv4, port};
  if (inet_pton(AF_INET, address.c_str(), &endpoint.address[ipv4_start]) == 1 ||
      inet_pton(AF_INET6, address.c_str(), endpoint.address.data()) == 1)
    return endpoint;
  return std::nullopt;
}

bool Endpoint::is_wildcard() const {
  return address == mapped_ipv4 || address == Endpoint().address;
}

bool Endpoint::is_on_this_machine() const {
  if (is_wildcard() || (is_ipv4(*this) && address[ipv4_start] == IN_LOOPBACKNET)) return true;
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) return false;
  bool is_found = false;
  for (const ifaddrs* each = interfaces; each != nullptr && !is_found; each = each->ifa_next) {
    if (each->ifa_addr == nullptr) continue;
    const std::size_t size =
        each->ifa_addr->sa_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
    const auto own = from_bytes({reinterpret_cast<const char*>(each->ifa_addr), size});
    is_found = own && own->address == address;
  }
  freeifaddrs(interfaces);
  return is_found;
}

std::string Endpoint::text() const {
  std::array<char, INET6_ADDRSTRLEN> spelt{};
  if (is_ipv4(*this))
    return fmt::format("{}:{}",
                       inet_ntop(AF_INET, &address[ipv4_start], spelt.data(), spelt.size()), port);
  return fmt::format("[{}]:{}", inet_ntop(AF_INET6, address.data(), spelt.data(), spelt.size()),
                     port);
}

std::vector<InternetSocket> internet_sockets(pid_t thread, const std::string& protocol) {
  std::vector<InternetSocket> sockets;
  for (const std::string& table : {protocol, protocol + '6'}) {
    for (const auto& row : rows_in_proc(thread, table, 10)) {
      sockets.push_back({endpoint_in_table(row[1]), endpoint_in_table(row[2]), std::stoul(row[9]),
                         protocol == "udp" || std::stoi(row[3], nullptr, 16) == TCP_LISTEN});
    }
  }
  return sockets;
}

std::vector<ino_t> abstract_sockets(pid_t thread, const std::string& name) {
  std::vector<ino_t> inodes;
  for (const auto& row : rows_in_proc(thread, "unix", 7)) {
    // Only a socket that listens, or one for datagrams, can be reached by its name.
    const bool is_reachable = row[3] != "00000000" || std::stoi(row[4]) == SOCK_DGRAM;
    if (is_reachable && row[7] == name) inodes.push_back(std::stoul(row[6]));
  }
  return inodes;
}

}  // namespace headroom
