#include "harness/shield/http_requests.hpp"

#include <re2/re2.h>

namespace headroom {
namespace {

// Downloads use POST too, to log in or to search, so only the kinds known to write are refused.
bool post_changes(const std::string& path, const std::string& query) {
  static const RE2 of_hub_or_tracker(
      R"(/api/(repos|models|datasets|spaces|kernels|buckets|collections|jobs|scheduled-jobs|settings)(/|$))"
      R"(|api/\d\.\d/mlflow)"
      R"(|/file_stream$|/git-receive-pack$|/upload/storage/)",
      RE2::Latin1);
  static const RE2 only_reads(R"(/paths-info(/|$)|/mlflow/.*\b(search|get|list)[\w-]*$)",
                              RE2::Latin1);
  static const RE2 of_bucket(R"([?&](uploads|uploadId|delete)\b)", RE2::Latin1);
  return RE2::PartialMatch(query, of_bucket) ||
         (RE2::PartialMatch(path, of_hub_or_tracker) && !RE2::PartialMatch(path, only_reads));
}

bool request_changes(const std::string& method, const std::string& path, const std::string& query) {
  // With this token a client would upload by itself, where its requests cannot be seen.
  if (method == "GET") return path.find("/xet-write-token") != std::string::npos;
  if (method == "POST") return post_changes(path, query);
  // This PUT only asks for the credentials that a download from S3 needs.
  return path != "/latest/api/token";
}

}  // namespace

std::string changing_request_in(const std::string& bytes) {
  // A request to a proxy names its host too, and a long line may have been cut.
  static const RE2 first_line(
      R"(^(GET|POST|PUT|PATCH|DELETE|MKCOL|MOVE|COPY) (?:\w+://[^/\s]*)?(/[^?\s]*)(\S*)(?: HTTP/|$))",
      RE2::Latin1);
  // Weights & Biases writes so, and the body may be sent apart from its first line.
  static const RE2 mutation(R"re(^(POST \S*/graphql|\{)(?s:.*)"query": ?"(\\n|\s)*mutation\b)re",
                            RE2::Latin1);
  if (RE2::PartialMatch(bytes, mutation)) return "a GraphQL mutation";
  std::string method;
  std::string path;
  std::string query;
  if (!RE2::PartialMatch(bytes, first_line, &method, &path, &query)) return "";
  return request_changes(method, path, query) ? method + ' ' + path : "";
}

}  // namespace headroom
