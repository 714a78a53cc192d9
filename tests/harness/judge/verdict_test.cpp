#include "harness/judge/verdict.hpp"

#include <gtest/gtest.h>

#include "harness/suite/suite_file.hpp"

namespace headroom::testing {
namespace {

CaseResult judged(const std::string& rest, const Metrics& metrics,
                  const std::optional<Metrics>& baseline = {}) {
  const Case source = parse_suite("report: r\n" + rest, "a.yaml").front();
  CaseResult result;
  result.target = "t";
  result.record.metrics = metrics;
  Record old;
  old.metrics = baseline.value_or(Metrics());
  judge(source, {}, baseline ? &old : nullptr, result);
  return result;
}

Status compared(const std::string& by, double smaller, double larger, Status other = Status::pass) {
  const auto cases = parse_suite(
      "report: r\nmatrix: {a: [1, 2]}\n"
      "compare: [{name: c, metric: memory.used, smaller: {a: 1}, larger: {a: 2}" +
          by + "}]",
      "a.yaml");
  std::map<std::string, CaseResult> results;
  results["a/a=1"].record.metrics["memory.used"] = smaller;
  results["a/a=1"].status = Status::fail;
  results["a/a=2"].record.metrics["memory.used"] = larger;
  results["a/a=2"].status = other;
  CaseResult result;
  judge_comparison(
      cases.back(), [&](const std::string& name) -> auto& { return results.at(name); }, result);
  return result.status;
}

}  // namespace

TEST(Verdict, WithinIsTwoSidedAndIncludesItsEdge) {
  const auto status = [](const std::string& metric, double value) {
    return judged("expect: {" + metric + ": {within: 0.7%}}", {{metric, value}},
                  Metrics{{metric, 1000}})
        .status;
  };
  EXPECT_EQ(status("memory.used", 1007), Status::pass);
  EXPECT_EQ(status("memory.used", 993), Status::pass);
  EXPECT_EQ(status("memory.used", 1008), Status::fail);
  EXPECT_EQ(status("memory.used", 992), Status::improved);
  EXPECT_EQ(status("memory.headroom", 992), Status::fail);
  EXPECT_EQ(status("memory.headroom", 1008), Status::improved);
  EXPECT_EQ(status("memory.peak_step", 992), Status::fail);
}

TEST(Verdict, NamesBothValues) {
  const Metrics now{{"memory.used", 93'217'280}};
  EXPECT_EQ(judged("expect: {memory.used: {within: 1%}}", now, Metrics{{"memory.used", 87'031'808}})
                .findings.at(0)
                .headline(),
            "memory.used 88.9 MiB, baseline 83.0 MiB: +5.9 MiB (+7.1%), allowed 1%");
  EXPECT_EQ(judged("expect: {memory.used: 80 MiB}", now).findings.at(0).headline(),
            "memory.used 88.9 MiB, above the max of 80.0 MiB: +8.9 MiB (+11.1%)");
  EXPECT_EQ(
      judged("expect: {memory.used: {within: 1%}}", now).findings.at(0).headline(),
      "memory.used 88.9 MiB, and there is no baseline for t; accept this result to record one");
}

TEST(Verdict, XfailExcusesAMissedExpectationAlone) {
  const std::string file = "xfail: known\nexpect: {memory.used: 10}";
  EXPECT_EQ(judged(file, {{"memory.used", 11}}).status, Status::xfail);
  EXPECT_EQ(judged(file, {{"memory.used", 10}}).status, Status::xpass);
  EXPECT_EQ(judged(file, {}).status, Status::error);
  EXPECT_EQ(judged("xfail: known\nexpect: {memory.used: {within: 0}}", {{"memory.used", 1}}).status,
            Status::fail);
}

TEST(Verdict, AFailureOutranksAGain) {
  const Metrics old{{"memory.used", 100}, {"graph.steps", 100}};
  EXPECT_EQ(judged("expect: {memory.used: {within: 0}, graph.steps: {within: 0}}",
                   {{"memory.used", 1}, {"graph.steps", 101}}, old)
                .status,
            Status::fail);
}

TEST(Verdict, AComparisonIsStrict) {
  EXPECT_EQ(compared("", 99, 100), Status::pass);
  EXPECT_EQ(compared("", 100, 100), Status::fail);
  EXPECT_EQ(compared(", by: 5%", 95, 100), Status::pass);
  EXPECT_EQ(compared(", by: 5%", 96, 100), Status::fail);
  EXPECT_EQ(compared(", by: 1 KiB", 1, 1024), Status::fail);
  EXPECT_EQ(compared("", 1, 100, Status::timeout), Status::error);
  EXPECT_EQ(compared("", 1, 100, Status::skip), Status::skip);
}

}  // namespace headroom::testing
