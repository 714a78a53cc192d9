#include "harness/text/unicode.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

namespace headroom {
namespace {

namespace utf = boost::locale::utf;

// Takes one character from the front, or one byte if it is not valid there.
utf::code_point take_character(std::string_view& text) {
  const char* at = text.data();
  const auto character = utf::utf_traits<char>::decode(at, text.data() + text.size());
  const bool is_valid = character != utf::illegal && character != utf::incomplete;
  text.remove_prefix(is_valid ? static_cast<std::size_t>(at - text.data()) : 1);
  return is_valid ? character : utf::illegal;
}

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

// Controls, line separators, changes of writing direction, and what XML forbids.
bool acts_on_display(utf::code_point c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xfffe || c == 0xffff;
}

std::string from_utf16(std::string_view bytes, bool is_big_endian) {
  std::basic_string<char16_t> units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto high = static_cast<unsigned char>(bytes[at + (is_big_endian ? 0 : 1)]);
    const auto low = static_cast<unsigned char>(bytes[at + (is_big_endian ? 1 : 0)]);
    units += static_cast<char16_t>(high << 8 | low);
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

}  // namespace

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (take_character(text) == utf::illegal) return false;
  }
  return true;
}

std::string printable(std::string_view text, bool keep_lines) {
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    const std::string_view before = text;
    const utf::code_point character = take_character(text);
    const bool is_layout = keep_lines && (character == '\n' || character == '\t');
    if (character == utf::illegal) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(before.front()));
    } else if (acts_on_display(character) && !is_layout) {
      shown += character < 0x80 ? fmt::format("\\x{:02x}", character)
                                : fmt::format("\\u{:04x}", character);
    } else {
      shown += before.substr(0, before.size() - text.size());
    }
  }
  return shown;
}

std::size_t display_width(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

std::string abridged(std::string_view text, std::size_t width) {
  const std::size_t length = display_width(text);
  if (length <= width || width < 4) return std::string(text);
  const std::size_t head = (width - 3) / 2;
  const std::size_t tail = length - (width - 3 - head);
  std::string shown;
  std::size_t seen = 0;
  for (const char byte : text) {
    if (starts_character(byte) && seen++ == head) shown += "...";
    if (seen <= head || seen > tail) shown += byte;
  }
  return shown;
}

std::string decode_text(std::string_view bytes) {
  // Without a BOM, UTF-16 gives itself away by the zero half of its first ASCII character.
  const auto is_zero = [&](std::size_t at) { return bytes.size() > 1 && bytes[at] == '\0'; };
  const bool is_big_endian = bytes.starts_with("\xfe\xff") || (is_zero(0) && !is_zero(1));
  const bool is_little_endian = bytes.starts_with("\xff\xfe") || (is_zero(1) && !is_zero(0));
  const std::string decoded =
      is_big_endian || is_little_endian ? from_utf16(bytes, is_big_endian) : std::string(bytes);

  std::string text;
  text.reserve(decoded.size());
  for (std::size_t at = decoded.starts_with("\xef\xbb\xbf") ? 3 : 0; at < decoded.size(); ++at) {
    if (decoded[at] == '\r' && decoded[at + 1] == '\n') continue;
    text += decoded[at] == '\r' ? '\n' : decoded[at];
  }
  return text;
}

}  // namespace headroom
