// The stand-in's `nvidia-smi`: the list, the queries and the table that scripts ask for.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string_view>

#include "stand_in/machine.hpp"

namespace stand_in {
namespace {

struct Field {
  std::string value;
  std::string unit{};
};

struct Query {
  bool lists = false;
  bool has_header = true;
  bool has_units = true;
  bool is_of_processes = false;
  std::vector<std::string> fields;
  std::vector<std::string> devices;  // Empty for all.
};

[[noreturn]] void refuse_argument(const std::string& argument) {
  std::fprintf(stderr, "headroom: the stand-in for nvidia-smi does not have '%s'\n",
               argument.c_str());
  std::exit(2);
}

std::vector<std::string> split_commas(std::string_view text) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == ',') parts.emplace_back();
    if (letter != ',' && letter != ' ') parts.back() += letter;
  }
  return parts;
}

Field field_of(std::string name, int device) {
  const Machine& gpu = machine();
  const auto mebibytes = [](std::int64_t bytes) {
    return Field{std::to_string(bytes >> 20), "MiB"};
  };
  const std::map<std::string, Field> fields{
      {"index", {std::to_string(device)}},
      {"count", {std::to_string(gpu.devices)}},
      {"name", {gpu.name}},
      {"uuid", {uuid_of(device)}},
      {"driver_version", {driver_version}},
      {"compute_cap", {std::to_string(gpu.major) + "." + std::to_string(gpu.minor)}},
      {"memory.total", mebibytes(gpu.memory)},
      {"memory.free", mebibytes(gpu.memory)},
      {"memory.used", mebibytes(0)},
      {"clocks.max.sm", {std::to_string(gpu.kilohertz / 1000), "MHz"}},
      {"clocks.max.memory", {std::to_string(gpu.memory_kilohertz / 1000), "MHz"}},
      {"utilization.gpu", {"0", "%"}},
      {"utilization.memory", {"0", "%"}}};
  if (name.starts_with("gpu_")) name.erase(0, 4);
  // The real program says this of whatever a device cannot tell.
  return fields.contains(name) ? fields.at(name) : Field{"[N/A]"};
}

Query read_query(std::vector<std::string> words) {
  Query query;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t equals = words[at].find('=');
    const std::string flag = words[at].substr(0, equals);
    const auto values = [&] {
      if (equals != std::string::npos) return split_commas(words[at].substr(equals + 1));
      if (++at == words.size()) refuse_argument(flag);
      return split_commas(words[at]);
    };
    if (flag == "-L" || flag == "--list-gpus") {
      query.lists = true;
    } else if (flag == "-i" || flag == "--id") {
      query.devices = values();
    } else if (flag == "--query-gpu" || flag == "--query-compute-apps") {
      query.is_of_processes = flag != "--query-gpu";
      query.fields = values();
    } else if (flag == "--format") {
      const std::vector<std::string> format = values();
      query.has_header = std::ranges::count(format, "noheader") == 0;
      query.has_units = std::ranges::count(format, "nounits") == 0;
    } else {
      refuse_argument(flag);
    }
  }
  return query;
}

// A device of -1 gives the header.
void print_row(const Query& query, int device) {
  std::string row;
  for (const std::string& name : query.fields) {
    const Field field = field_of(name, std::max(device, 0));
    row += (row.empty() ? "" : ", ") + (device < 0 ? name : field.value);
    if (field.unit.empty()) continue;
    row += device < 0 ? " [" + field.unit + "]" : query.has_units ? " " + field.unit : "";
  }
  std::puts(row.c_str());
}

void answer(const Query& query) {
  const bool is_table = query.fields.empty() && !query.lists;
  if (is_table)
    std::printf("NVIDIA-SMI (Headroom's stand-in)  Driver Version: %s\n", driver_version);
  if (!query.fields.empty() && query.has_header) print_row(query, -1);
  for (int device = 0; device < machine().devices && !query.is_of_processes; ++device) {
    const auto names_it = [&](const std::string& id) {
      return id == std::to_string(device) || id == uuid_of(device);
    };
    if (!query.devices.empty() && std::ranges::none_of(query.devices, names_it)) continue;
    const char* name = machine().name.c_str();
    if (query.lists) {
      std::printf("GPU %d: %s (UUID: %s)\n", device, name, uuid_of(device).c_str());
    } else if (is_table) {
      std::printf("%3d  %s  0MiB / %sMiB\n", device, name,
                  field_of("memory.total", device).value.c_str());
    } else {
      print_row(query, device);
    }
  }
}

}  // namespace
}  // namespace stand_in

int main(int count, char** words) {
  stand_in::answer(stand_in::read_query({words + 1, words + count}));
}
