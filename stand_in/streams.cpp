// Streams, events and graphs. No work is ever pending, so only a capture has any state.

#include <sys/prctl.h>

#include <array>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "stand_in/calls.hpp"

namespace stand_in {
namespace {

// A graph is the number of its kernels, and so is an executable graph.
struct Graph {
  std::int64_t launches = 0;
};

struct Capture {
  Graph* graph = nullptr;
  unsigned long long id = 0;
};

struct Streams {
  std::mutex mutex;
  std::map<void*, int> priorities;
  // By stream, and by event. A stream joins a capture by waiting for an event of it.
  std::map<void*, Capture> captures;
  unsigned long long last_id = 0;
};

Streams& streams() {
  static auto* const all = new Streams;
  return *all;
}

Capture capture_of(void* stream) {
  const std::lock_guard lock(streams().mutex);
  const auto found = streams().captures.find(stream);
  return found == streams().captures.end() ? Capture() : found->second;
}

int pass_capture(void* from, void* to) {
  const Capture capture = capture_of(from);
  const std::lock_guard lock(streams().mutex);
  if (capture.graph != nullptr) streams().captures[to] = capture;
  return success;
}

}  // namespace

STAND_IN_CREATES(cudaStreamCreate)
STAND_IN_CREATES(cudaStreamCreateWithFlags)
STAND_IN_CALL cudaStreamCreateWithPriority(void** stream, unsigned /*flags*/, int priority) {
  const std::lock_guard lock(streams().mutex);
  streams().priorities[*stream = new_handle()] = priority;
  return success;
}
STAND_IN_CALL cudaStreamGetPriority(void* stream, int* priority) {
  const std::lock_guard lock(streams().mutex);
  return give(priority, streams().priorities[stream]);
}
STAND_IN_CALL cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  give(least, 0);
  return give(greatest, -5);
}
STAND_IN_ACCEPTS(cudaStreamDestroy)
STAND_IN_ACCEPTS(cudaStreamQuery)
STAND_IN_ACCEPTS(cudaStreamSynchronize)
STAND_IN_ACCEPTS(cudaDeviceSynchronize)
STAND_IN_CALL cudaLaunchHostFunc(void* /*stream*/, void (*function)(void*), void* data) {
  function(data);
  return success;
}
STAND_IN_CALL cudaStreamAddCallback(void* stream, void (*function)(void*, int, void*), void* data) {
  function(stream, success, data);
  return success;
}

STAND_IN_CREATES(cudaEventCreate)
STAND_IN_CREATES(cudaEventCreateWithFlags)
STAND_IN_ACCEPTS(cudaEventDestroy)
STAND_IN_CALL cudaEventQuery() {
  constexpr int not_ready = 600;
  // It asks ten times a second, and ends the process once work has been pending for minutes.
  constexpr int most_refusals = 600;
  thread_local int refusals = 0;
  if (counters().is_work_pending == 0) return success;
  std::array<char, 16> thread{};
  prctl(PR_GET_NAME, thread.data());
  const bool is_watchdog = std::string_view(thread.data()).starts_with("pt_nccl_watchdg");
  return is_watchdog && ++refusals <= most_refusals ? not_ready : success;
}
STAND_IN_ACCEPTS(cudaEventSynchronize)
STAND_IN_CALL cudaEventRecord(void* event, void* stream) { return pass_capture(stream, event); }
STAND_IN_CALL cudaEventRecordWithFlags(void* event, void* stream) {
  return pass_capture(stream, event);
}
STAND_IN_CALL cudaStreamWaitEvent(void* stream, void* event) { return pass_capture(event, stream); }
// Scripts divide by it, so it is not 0.
STAND_IN_CALL cudaEventElapsedTime(float* milliseconds) { return give(milliseconds, 1); }
STAND_IN_CALL cudaEventElapsedTime_v2(float* milliseconds) { return give(milliseconds, 1); }

STAND_IN_CALL cudaStreamBeginCapture(void* stream) {
  const std::lock_guard lock(streams().mutex);
  streams().captures[stream] = {new Graph{counters().launches}, ++streams().last_id};
  return success;
}
STAND_IN_CALL cudaStreamEndCapture(void* stream, Graph** graph) {
  Graph* captured = capture_of(stream).graph;
  if (captured == nullptr) return fail_with(invalid_value);
  const std::lock_guard lock(streams().mutex);
  std::erase_if(streams().captures, [&](auto& each) { return each.second.graph == captured; });
  // Its kernels count when it is replayed.
  captured->launches = counters().launches - captured->launches;
  add_to(counters().launches, -captured->launches);
  return give(graph, captured);
}
STAND_IN_CALL cudaStreamIsCapturing(void* stream, int* status) {
  return give(status, capture_of(stream).graph != nullptr);
}
STAND_IN_CALL cuStreamIsCapturing(void* stream, int* status) {
  return cudaStreamIsCapturing(stream, status);
}
STAND_IN_CALL cudaStreamGetCaptureInfo_v2(void* stream, int* status, unsigned long long* id,
                                          Graph** graph, void** last_nodes, std::size_t* count) {
  const Capture capture = capture_of(stream);
  give(id, capture.id);
  give(graph, capture.graph);
  give(last_nodes, nullptr);
  give(count, 0);
  return give(status, capture.graph != nullptr);
}
STAND_IN_CALL cudaStreamGetCaptureInfo(void* stream, int* status, unsigned long long* id,
                                       Graph** graph, void** last_nodes, void** edges,
                                       std::size_t* count) {
  give(edges, nullptr);
  return cudaStreamGetCaptureInfo_v2(stream, status, id, graph, last_nodes, count);
}
STAND_IN_CALL cudaThreadExchangeStreamCaptureMode(int* mode) {
  thread_local int own = 0;
  std::swap(own, *mode);
  return success;
}

STAND_IN_CALL cudaGraphGetNodes(const Graph* graph, void** nodes, std::size_t* count) {
  if (nodes != nullptr) refuse("the nodes of a graph, for cudaGraphGetNodes");
  return give(count, graph->launches);
}
STAND_IN_CALL cudaGraphInstantiate(Graph** executable, const Graph* graph) {
  return give(executable, new Graph(*graph));
}
STAND_IN_CALL cudaGraphInstantiateWithFlags(Graph** executable, const Graph* graph) {
  return cudaGraphInstantiate(executable, graph);
}
STAND_IN_CALL cudaGraphLaunch(const Graph* executable) {
  add_to(counters().launches, executable->launches);
  return success;
}
STAND_IN_CALL cudaGraphDestroy(const Graph* graph) {
  delete graph;
  return success;
}
STAND_IN_CALL cudaGraphExecDestroy(const Graph* executable) { return cudaGraphDestroy(executable); }
STAND_IN_CREATES(cudaUserObjectCreate)
STAND_IN_ACCEPTS(cudaUserObjectRelease)
STAND_IN_ACCEPTS(cudaGraphRetainUserObject)

}  // namespace stand_in
