#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>

namespace graphstep {

/// A place in one of the append-only arrays. The default is "none", which converts to false.
template <class Tag>
class Id {
public:
    constexpr Id() = default;
    constexpr explicit Id(std::size_t index) : m_index(static_cast<std::uint32_t>(index)) {}

    constexpr std::size_t index() const { return m_index; }
    constexpr explicit operator bool() const { return m_index != none; }
    constexpr auto operator<=>(const Id&) const = default;

private:
    static constexpr std::uint32_t none = UINT32_MAX;
    std::uint32_t m_index = none;
};

using NodeId = Id<struct NodeTag>;
using ValueId = Id<struct ValueTag>;
/// Steps count from 1. Step 0 is the state before a pass.
using StepId = Id<struct StepTag>;

}  // namespace graphstep

template <class Tag>
struct std::hash<graphstep::Id<Tag>> {
    std::size_t operator()(graphstep::Id<Tag> id) const noexcept { return id.index(); }
};
