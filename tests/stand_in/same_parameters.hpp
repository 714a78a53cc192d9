#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

// Whether a function of the stand-in's can be called as NVIDIA declares it. test_nvidia.py compiles
// these checks. Integers, enumerations and pointers are one kind, since the same registers carry
// them.
namespace same_parameters {

template <typename Ours, typename Theirs>
constexpr bool is_same_kind() {
  return sizeof(Ours) == sizeof(Theirs) && std::is_class_v<Ours> == std::is_class_v<Theirs> &&
         std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
}

// A pointer to a struct may be a handle, and a `char*` may be any bytes, so only the other
// pointers' targets are compared.
template <typename Pointer>
constexpr bool points_to_scalar() {
  using Target = std::remove_cv_t<std::remove_pointer_t<Pointer>>;
  return std::is_pointer_v<Pointer> && std::is_scalar_v<Target> && !std::is_same_v<Target, char>;
}

template <typename Ours, typename Theirs>
constexpr bool is_same_value() {
  if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>) {
    return std::is_void_v<Theirs>;
  } else if constexpr (points_to_scalar<Ours>() && points_to_scalar<Theirs>()) {
    return is_same_kind<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    return is_same_kind<Ours, Theirs>();
  }
}

// The stand-in's function may leave out the last parameters.
template <typename OurResult, typename... Ours, typename TheirResult, typename... Theirs>
constexpr bool compare(OurResult (* /*ours*/)(Ours...), TheirResult (* /*theirs*/)(Theirs...)) {
  if constexpr (sizeof...(Ours) > sizeof...(Theirs)) {
    return false;
  } else {
    return []<std::size_t... At>(std::index_sequence<At...>) {
      return (is_same_value<OurResult, TheirResult>() && ... &&
              is_same_value<Ours, std::tuple_element_t<At, std::tuple<Theirs...>>>());
    }
    (std::index_sequence_for<Ours...>());
  }
}

template <typename Ours, typename Theirs>
constexpr bool agree = compare(static_cast<Ours*>(nullptr), static_cast<Theirs*>(nullptr));

static_assert(agree<int(long, int*), unsigned(void*, unsigned*, int)>);
static_assert(!agree<int(int), int(long)>);
static_assert(!agree<int(int), int(float)>);
static_assert(!agree<int(int*), int(long*)>);
static_assert(!agree<int(int, int), int(int)>);
static_assert(!agree<int(), const char*()>);
static_assert(!agree<void(), int()>);

}  // namespace same_parameters
