// NCCL. A communicator knows its size and this rank, and talks to no one. The observer is told of
// each collective, and gives small ones the values that equal ranks would.

#include <array>

#include "stand_in/calls.hpp"

namespace stand_in {
namespace {

struct Communicator {
  int ranks = 1;
  int rank = 0;
};

struct UniqueId {
  std::array<char, 128> bytes{};
};

using Buffer = std::int64_t;
using Count = std::int64_t;

// `count` is in elements, and is what NCCL's own argument of that name means.
int collective(const char* kind, Buffer from, Buffer to, Count count, int type,
               const Communicator* among, int operation = 0) {
  notify("collective", kind, {from, to, count, type, among->ranks, among->rank, operation});
  return count_launch();
}

int make_communicator(Communicator** made, int ranks, int rank) {
  notify("communicator", "", {ranks});
  return give(made, new Communicator{ranks, rank});
}

}  // namespace

STAND_IN_CALL ncclGetUniqueId(UniqueId* id) { return give(id, UniqueId()); }
STAND_IN_CALL ncclCommInitRank(Communicator** made, int ranks, UniqueId /*id*/, int rank) {
  return make_communicator(made, ranks, rank);
}
STAND_IN_CALL ncclCommInitRankConfig(Communicator** made, int ranks, UniqueId /*id*/, int rank) {
  return make_communicator(made, ranks, rank);
}
STAND_IN_CALL ncclCommInitRankScalable(Communicator** made, int ranks, int rank) {
  return make_communicator(made, ranks, rank);
}
STAND_IN_CALL ncclCommInitAll(Communicator** made, int ranks) {
  for (int rank = 0; rank < ranks; ++rank) make_communicator(made + rank, ranks, rank);
  return success;
}
STAND_IN_CALL ncclCommSplit(void* /*parent*/, int colour, int key, Communicator** made) {
  if (colour < 0) return give(made, nullptr);
  const auto ranks = static_cast<int>(counters().split_ranks);
  return make_communicator(made, ranks, key % ranks);
}
STAND_IN_CALL ncclCommCount(const Communicator* among, int* ranks) {
  return give(ranks, among->ranks);
}
STAND_IN_CALL ncclCommUserRank(const Communicator* among, int* rank) {
  return give(rank, among->rank);
}
STAND_IN_CALL ncclCommGetAsyncError(void* /*among*/, int* error) { return give(error, success); }
STAND_IN_CALL ncclCommRegister(void* /*among*/, Buffer /*start*/, Count /*size*/, void** handle) {
  return give(handle, new_handle());
}
STAND_IN_CALL ncclRedOpCreatePreMulSum(int* operation) { return give(operation, 5); }
STAND_IN_ACCEPTS(ncclRedOpDestroy)
STAND_IN_ACCEPTS(ncclCommDeregister)
STAND_IN_CALL ncclCommFinalize() { return give(&counters().is_work_pending, 0); }
STAND_IN_ACCEPTS(ncclCommDestroy)
STAND_IN_ACCEPTS(ncclCommAbort)
STAND_IN_CALL ncclGroupStart() {
  notify("group", "", {1});
  return success;
}
STAND_IN_CALL ncclGroupEnd() {
  notify("group", "", {-1});
  return success;
}

STAND_IN_CALL ncclAllReduce(Buffer from, Buffer to, Count count, int type, int operation,
                            const Communicator* among) {
  return collective("all_reduce", from, to, count, type, among, operation);
}
STAND_IN_CALL ncclReduce(Buffer from, Buffer to, Count count, int type, int operation, int /*root*/,
                         const Communicator* among) {
  return collective("reduce", from, to, count, type, among, operation);
}
STAND_IN_CALL ncclReduceScatter(Buffer from, Buffer to, Count count, int type, int operation,
                                const Communicator* among) {
  return collective("reduce_scatter", from, to, count, type, among, operation);
}
STAND_IN_CALL ncclAllGather(Buffer from, Buffer to, Count count, int type,
                            const Communicator* among) {
  return collective("all_gather", from, to, count, type, among);
}
STAND_IN_CALL ncclAlltoAll(Buffer from, Buffer to, Count count, int type,
                           const Communicator* among) {
  return collective("all_to_all", from, to, count, type, among);
}
STAND_IN_CALL ncclGather(Buffer from, Buffer to, Count count, int type, int root,
                         const Communicator* among) {
  return collective("gather", from, among->rank == root ? to : 0, count, type, among);
}
STAND_IN_CALL ncclBroadcast(Buffer from, Buffer to, Count count, int type, int root,
                            const Communicator* among) {
  return collective("broadcast", among->rank == root ? from : 0, to, count, type, among);
}
STAND_IN_CALL ncclBcast(Buffer both, Count count, int type, int root, const Communicator* among) {
  return ncclBroadcast(both, both, count, type, root, among);
}
STAND_IN_CALL ncclSend(Buffer from, Count count, int type, int peer, const Communicator* among) {
  return collective("send", from, 0, count, type, among, peer);
}
STAND_IN_CALL ncclRecv(Buffer to, Count count, int type, int peer, const Communicator* among) {
  return collective("recv", 0, to, count, type, among, peer);
}

}  // namespace stand_in
