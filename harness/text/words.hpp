#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headroom {

std::string_view trimmed(std::string_view text);
std::string lowercase(std::string_view text);
std::vector<std::string> split_at(std::string_view text, char separator);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

// Splits a command as a shell would, but expands nothing. A line that is indented or starts with
// a dash continues the one before. Throws DecodeError for any other line, and for an open quote.
std::vector<std::string> split_words(std::string_view command);
// The reverse: what to type into a shell to get these words.
std::string shell_quoted(std::string_view word);
std::string shell_command(const std::vector<std::string>& words);

// The one of `known` that `word` is probably a misspelling of, or "".
std::string nearest(std::string_view word, const std::vector<std::string>& known);
// "; did you mean 'x'?", or else a list of `known` if that is short.
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

// "1 case", "2 cases".
std::string counted(std::size_t count, std::string_view noun);

// Eight hex digits that are the same on every machine. It is not a secure hash.
std::string short_digest(std::string_view text);

}  // namespace headroom
