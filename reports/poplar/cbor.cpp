#include "reports/poplar/cbor.hpp"

#include <cbor.h>

#include "reports/limits.hpp"

namespace headroom::poplar {
namespace {

using Item = CborCursor::Item;

template <Item::Kind Kind>
void on_start(void* item) {
  static_cast<Item*>(item)->kind = Kind;
}

template <Item::Kind Kind, typename Count>
void on_counted(void* item, Count count) {
  static_cast<Item*>(item)->kind = Kind;
  static_cast<Item*>(item)->count = count;
}

template <typename Size>
void on_text(void* item, cbor_data data, Size size) {
  static_cast<Item*>(item)->kind = Item::text;
  static_cast<Item*>(item)->string = {reinterpret_cast<const char*>(data), size};
}

cbor_callbacks make_callbacks() {
  cbor_callbacks callbacks = cbor_empty_callbacks;
  callbacks.uint8 = on_counted<Item::number>;
  callbacks.uint16 = on_counted<Item::number>;
  callbacks.uint32 = on_counted<Item::number>;
  callbacks.uint64 = on_counted<Item::number>;
  callbacks.string = on_text;
  callbacks.string_start = on_start<Item::chunks>;
  callbacks.byte_string_start = on_start<Item::chunks>;
  callbacks.array_start = on_counted<Item::array>;
  callbacks.indef_array_start = on_start<Item::array>;
  callbacks.map_start = on_counted<Item::map>;
  callbacks.indef_map_start = on_start<Item::map>;
  callbacks.tag = on_counted<Item::tag>;
  callbacks.indef_break = on_start<Item::end>;
  return callbacks;
}

}  // namespace

CborCursor::Item CborCursor::next() {
  static const cbor_callbacks callbacks = make_callbacks();
  Item item;
  do {
    item = {};
    const std::size_t left = bytes_.size() - offset_;
    if (left == 0) throw CutOff("it is cut off");
    const auto result = cbor_stream_decode(reinterpret_cast<cbor_data>(bytes_.data() + offset_),
                                           left, &callbacks, &item);
    if (result.status == CBOR_DECODER_NEDATA) throw CutOff("it is cut off");
    // Some versions of libcbor let a string's 64-bit length wrap around.
    if (result.status != CBOR_DECODER_FINISHED || item.kind == Item::end || result.read == 0 ||
        result.read > left || item.string.size() >= result.read) {
      throw DecodeError("it is not valid CBOR at byte {}", offset_);
    }
    offset_ += result.read;
  } while (item.kind == Item::tag);
  return item;
}

void CborCursor::skip_contents(const Item& item, std::size_t depth) {
  if (item.kind < Item::array) return;
  if (depth >= limits::nesting) {
    throw DecodeError("its CBOR is nested more than the limit of {} deep", limits::nesting);
  }
  for_each_element(item, [&] {
    skip_contents(next(), depth + 1);
    if (item.kind == Item::map) skip_contents(next(), depth + 1);
  });
}

bool CborCursor::take_end() {
  if (offset_ == bytes_.size() || bytes_[offset_] != '\xff') return false;
  ++offset_;
  return true;
}

}  // namespace headroom::poplar
