#include "core/base/shared_bytes.h"

#include "core/ir/error.h"

namespace graphstep {

SharedBytes SharedBytes::part(std::uint64_t offset, std::uint64_t size) const {
    if (offset > bytes.size() || size > bytes.size() - offset)
        throw Error("truncated: {} bytes are wanted at offset {}, but it ends at {}", size, offset, bytes.size());
    return {bytes.subspan(offset, size), owner};
}

SharedBytes SharedBytes::holding(std::string text) {
    const auto held = std::make_shared<const std::string>(std::move(text));
    return {std::as_bytes(std::span(*held)), held};
}

}  // namespace graphstep
