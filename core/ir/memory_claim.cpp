#include "core/ir/memory_claim.h"

#include "core/ir/error.h"
#include "core/ir/tensor.h"

#include "core/base/memory.h"
#include <atomic>

namespace graphstep {
namespace {

std::atomic<std::int64_t> claimedBytes;

}  // namespace

MemoryClaim::MemoryClaim(DType dtype, std::span<const std::int64_t> extents)
    : m_bytes(elementCount(extents) * byteSize(dtype)) {
    const std::int64_t limit = tensorMemoryLimit();
    std::int64_t others = claimedBytes;
    while (m_bytes <= limit - others)
        if (claimedBytes.compare_exchange_weak(others, others + m_bytes)) return;
    throw Error("no memory for a {} tensor of {} ({:.1f} GiB); the limit for all tensors together is {:.1f} GiB",
                nameOf(dtype), extentsText(extents), m_bytes / 0x1p30, limit / 0x1p30);
}

MemoryClaim::~MemoryClaim() {
    if (m_bytes != 0) claimedBytes -= m_bytes;
}

}  // namespace graphstep
