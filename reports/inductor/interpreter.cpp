// No record of a trace lists buffers, but the generated code states when each is made and dropped:
//
//   buf0 = empty_strided_cpu((256, 512), (512, 1), torch.float32)    a new block
//   extern_kernels.mm(x, w, out=buf0)                                 step 0 writes it
//   buf1 = buf0; del buf0  # reuse                                    the block has a new array
//   cpp_fused_gelu_0(buf1)                                            step 1
//   del buf1                                                          its last name goes
//
// So this is an interpreter of that much Python, whose tensors have sizes and no data.

#include "reports/inductor/interpreter.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "reports/inductor/assertions.hpp"
#include "reports/inductor/branches.hpp"
#include "reports/limits.hpp"

namespace headroom::inductor {
namespace {

[[noreturn]] void refuse_line(const CodeLine& line, std::string_view why) {
  throw UnknownMemory("Headroom cannot follow `{:.160}`: {}", line.text, why);
}

bool is_later_clause(const CodeLine& line) {
  return line.text == "else:" || line.text.starts_with("elif ");
}

Value apply_operator(const std::string& word, const Arguments& operands) {
  if (std::ranges::any_of(operands.values, [](const Value& each) { return each.block != nullptr; }))
    throw DecodeError("it applies '{}' to a tensor", word);
  if (word != "*" || !operands[0].items) return calculated(word, operands).value_or(Value());
  // `[None] * 3` makes room for a subgraph's results.
  constexpr std::int64_t most_results = 1 << 20;
  if (items_of(operands[0]).size() != 1) throw DecodeError("it repeats a list of several items");
  const std::int64_t count = at_most(size_of(operands[1]), most_results, "a list's length");
  return list_of(Values(static_cast<std::size_t>(count), items_of(operands[0]).front()));
}

}  // namespace

std::vector<std::string> Interpreter::parameter_names() const {
  const std::string_view first = code_.functions.at("call").front().text;
  std::vector<std::string> names;
  if (!first.ends_with(" = args")) return names;
  for (const Statement& statement : parse_statements(first)) {
    for (const Expression& name : statement.target.parts) names.push_back(name.word);
  }
  return names;
}

bool Interpreter::is_tensor(const std::string& name) const {
  return code_.examples.contains(name) &&
         code_.examples.at(name).find("_strided(") != std::string_view::npos;
}

Value Interpreter::example(const std::string& name, Execution::Array::Role role) {
  const auto line = code_.examples.find(name);
  if (line == code_.examples.end())
    throw DecodeError("the generated code does not describe {:.60}", name);
  const std::vector<Statement> statements = parse_statements(line->second);
  if (statements.empty() || depth_ >= limits::nesting)
    throw DecodeError("{:.60} has no value", name);
  ++depth_;
  Value value = evaluate(statements.front().value);
  --depth_;
  if (!value.block) return value;
  value.block->array().role = role;
  value.block->array().name = name;
  return value;
}

Value Interpreter::run(const std::string& function, Value arguments) {
  if (!code_.functions.contains(function) || !running_.insert(function).second)
    throw DecodeError("it calls {:.60}, which is not there or is running", function);
  Names outer = std::exchange(names_, {{"args", std::move(arguments)}});
  std::optional<Value> result = run_lines(code_.functions.at(function));
  if (!result) throw DecodeError("the generated code does not return");
  names_ = std::move(outer);
  running_.erase(function);
  return std::move(*result);
}

std::optional<Value> Interpreter::run_lines(std::span<const CodeLine> lines) {
  // The lines that prepare a loop would otherwise be refused first, for a lesser reason.
  for (const CodeLine& line : lines) {
    if (line.text.starts_with("while "))
      refuse_line(line, "only a run can tell how often a torch.while_loop goes round");
  }
  while (!lines.empty()) {
    const CodeLine& line = lines.front();
    std::size_t count = 1;
    while (count < lines.size() && is_later_clause(lines[count])) ++count;
    try {
      at_most(++lines_run_, limits::steps, "the number of statements");
      if (count == 1 && is_assertion(line)) {
        learn_layouts(line.text, names_, [this](const Expression& each) { return evaluate(each); });
      } else if (line.text.starts_with("if ")) {
        run_choice(lines.first(count));
      } else if (count > 1) {
        refuse_line(lines[1], "it follows no `if`");
      } else if (std::optional<Value> result = run_line(line)) {
        return result;
      }
    } catch (const DecodeError& error) {
      refuse_line(line, error.what());
    }
    lines = lines.subspan(count);
  }
  return std::nullopt;
}

std::optional<Value> Interpreter::run_line(const CodeLine& line) {
  static const RE2 on_device(R"(with torch\.\w+\._DeviceGuard\(\d+\):)", RE2::Latin1);
  if (line.text.starts_with(handle_comment)) {
    runtime_.set_next_handle(line.text.substr(handle_comment.size()));
    return std::nullopt;
  }
  if (RE2::FullMatch({line.text.data(), line.text.size()}, on_device)) return run_lines(line.body);
  if (!line.body.empty()) throw DecodeError("it is a kind of block that is not known");
  for (const Statement& statement : parse_statements(line.text)) {
    if (statement.verb == "return") return evaluate(statement.value);
    if (statement.verb == "del") {
      names_.erase(statement.value.word);
      for (const Expression& each : statement.value.parts) names_.erase(each.word);
      continue;
    }
    const Value value = evaluate(statement.value);
    if (statement.verb.empty()) continue;
    if (line.text.ends_with("# reuse")) block_of(value).reuse(value.sizes);
    assign(statement.target, value);
  }
  return std::nullopt;
}

void Interpreter::run_choice(std::span<const CodeLine> clauses) {
  static const RE2 header(R"((?:el)?if (.*):)", RE2::Latin1);
  std::vector<std::function<void()>> possible;
  bool has_certain = false;
  for (const CodeLine& clause : clauses) {
    std::optional<double> holds = 1;
    if (std::string condition;
        RE2::FullMatch({clause.text.data(), clause.text.size()}, header, &condition)) {
      const std::vector<Statement> statements = parse_statements(condition);
      if (statements.size() != 1 || !statements.front().verb.empty())
        throw DecodeError("its condition is no expression");
      holds = evaluate(statements.front().value).number;
    } else if (clause.text != "else:") {
      refuse_line(clause, "its branch is not on lines of its own");
    }
    if (holds == 0) continue;
    possible.emplace_back([this, &clause] {
      if (run_lines(clause.body)) throw DecodeError("a branch returns");
    });
    has_certain = holds.has_value();
    if (has_certain) break;
  }
  if (possible.empty()) return;
  if (!has_certain) throw DecodeError("only a run can tell whether it holds, and it has no `else`");
  if (possible.size() == 1) return possible.front()();
  run_every_branch(possible, names_, execution_);
}

void Interpreter::assign(const Expression& target, const Value& value) {
  if (target.kind == Expression::name) {
    names_[target.word] = value;
    return;
  }
  if (target.kind == Expression::index) {
    // A list that held a list could come to hold itself.
    if (value.items) throw DecodeError("it puts a list in a list");
    const Value list = evaluate(target.parts[0]);
    const std::int64_t place = size_of(evaluate(target.parts[1]));
    items_of(list)[index_below(place, items_of(list).size(), "an index")] = value;
    return;
  }
  if (target.kind != Expression::list || target.parts.size() != items_of(value).size())
    throw DecodeError("its names and values do not pair up");
  const Values items = items_of(value);
  for (std::size_t at = 0; at < items.size(); ++at) assign(target.parts[at], items[at]);
}

Value Interpreter::look_up(const std::string& name) {
  if (names_.contains(name)) return names_.at(name);
  if (name == "True" || name == "False") return {.number = name == "True" ? 1 : 0};
  if (name == "None" || name == "inf" || name == "nan" || name.starts_with("torch.") ||
      name.starts_with("math."))
    return {.word = name};
  if (!constants_.contains(name)) constants_[name] = example(name, Execution::Array::constant);
  return constants_.at(name);
}

Value Interpreter::evaluate(const Expression& expression) {
  const std::vector<Expression>& parts = expression.parts;
  switch (expression.kind) {
    case Expression::name:
      return look_up(expression.word);
    case Expression::number:
      return {.number = std::strtod(expression.word.c_str(), nullptr)};
    case Expression::text:
      return {.word = expression.word};
    case Expression::list:
      return list_of(evaluate_all(parts).values);
    case Expression::operation:
      return apply_operator(expression.word, evaluate_all(parts));
    case Expression::index: {
      const Value whole = evaluate(parts[0]);
      const std::int64_t place = size_of(evaluate(parts[1]));
      if (whole.block) return {whole.block->member(place)};
      return items_of(whole)[index_below(place, items_of(whole).size(), "an index")];
    }
    case Expression::call:
      return call(parts[0], std::span(parts).subspan(1));
    default:
      throw DecodeError("it reads a member");
  }
}

Arguments Interpreter::evaluate_all(std::span<const Expression> expressions) {
  Arguments arguments;
  for (const Expression& each : expressions) {
    arguments.values.push_back(evaluate(each));
    arguments.keywords.push_back(each.keyword);
  }
  return arguments;
}

Value Interpreter::call(const Expression& callee, std::span<const Expression> written) {
  const std::string& name = callee.word;
  const std::string owner = name.substr(0, name.find('.'));
  if (callee.kind == Expression::name && code_.kernels.contains(owner)) {
    // Older versions work out a Triton kernel's grid in the call, each in a way of its own.
    const auto grid = std::ranges::find(written, "grid", &Expression::keyword);
    std::vector<Expression> operands(written.begin(), grid);
    if (grid != written.end()) operands.insert(operands.end(), grid + 1, written.end());
    runtime_.launch(owner, code_.kernels.at(owner), evaluate_all(operands));
    return {};
  }
  Arguments arguments = evaluate_all(written);
  if (callee.kind == Expression::member)
    return runtime_.call_method(evaluate(callee.parts[0]), name, std::move(arguments));
  if (callee.kind == Expression::index && callee.parts[0].word == "self.partitions")
    return run("partition_" + callee.parts[1].word, arguments[0]);
  if (code_.functions.contains(name)) return run(name, arguments[0]);
  if (names_.contains(owner) && owner != name)
    return runtime_.call_method(names_.at(owner), name.substr(owner.size() + 1),
                                std::move(arguments));
  return runtime_.call(name, arguments);
}

}  // namespace headroom::inductor
