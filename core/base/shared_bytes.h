#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace graphstep {

/// Bytes that stay valid as long as any copy of this does, such as a part of a mapped file.
struct SharedBytes {
    std::span<const std::byte> bytes;
    std::shared_ptr<const void> owner;

    std::string_view text() const { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
    /// Throws Error if the part does not lie inside.
    SharedBytes part(std::uint64_t offset, std::uint64_t size) const;
    static SharedBytes holding(std::string text);
};

}  // namespace graphstep
