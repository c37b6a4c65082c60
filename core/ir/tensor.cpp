#include "core/ir/tensor.h"

#include "core/base/mapping.h"
#include "core/base/memory.h"
#include "core/ir/error.h"
#include "core/ir/memory_claim.h"
#include "core/kernels/cast.h"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>

namespace graphstep {

std::int64_t elementCount(std::span<const std::int64_t> extents) {
    constexpr std::int64_t limit = std::int64_t{1} << 56;
    if (extents.size() > maxRank) throw Error("a tensor has {} axes; the limit is {}", extents.size(), maxRank);
    std::int64_t nonZero = 1;
    bool empty = false;
    for (const std::int64_t extent : extents) {
        if (extent < 0) throw Error("the shape {} has a negative size", extentsText(extents));
        if (extent == 0)
            empty = true;
        else if (__builtin_mul_overflow(nonZero, extent, &nonZero) || nonZero > limit)
            throw Error("the shape {} has too many elements", extentsText(extents));
    }
    return empty ? 0 : nonZero;
}

std::string extentsText(std::span<const std::int64_t> extents) {
    return extents.empty() ? "scalar" : fmt::format("{}", fmt::join(extents, "×"));
}

Tensor::Tensor(DType dtype, Extents extents)
    : m_extents(std::move(extents)), m_count(elementCount(m_extents)), m_dtype(dtype) {}

Tensor Tensor::allocate(DType dtype, Extents extents) {
    if (byteSize(dtype) == 0) throw Error("tensors of type {} cannot be computed", nameOf(dtype));
    Tensor result(dtype, std::move(extents));
    const std::size_t size = result.m_count * byteSize(dtype);
    MemoryClaim claim(dtype, result.m_extents);
    // Inference makes many tensors of a few elements, for which alignment would only waste room.
    constexpr std::size_t largestUnaligned = 256;
    void* memory = size > largestUnaligned ? allocateAligned(size) : std::malloc(std::max<std::size_t>(size, 1));
    if (!memory) throw Error("no memory for a {} tensor of {}", nameOf(dtype), extentsText(result.m_extents));
    result.m_owner = std::shared_ptr<void>(memory, [claim = std::move(claim)](void* held) { std::free(held); });
    result.m_data = memory;
    return result;
}

Tensor Tensor::zeros(DType dtype, Extents extents) {
    Tensor result = allocate(dtype, std::move(extents));
    std::ranges::fill(result.writableBytes(), std::byte{0});
    return result;
}

Tensor Tensor::over(DType dtype, Extents extents, const SharedBytes& data) {
    Tensor result(dtype, std::move(extents));
    if (data.bytes.size() != result.m_count * byteSize(dtype))
        throw Error("a {} tensor of {} needs {} bytes, but has {}", nameOf(dtype), extentsText(result.m_extents),
                    result.m_count * byteSize(dtype), data.bytes.size());
    if (data.bytes.empty() || !data.owner ||
        reinterpret_cast<std::uintptr_t>(data.bytes.data()) % byteSize(dtype) != 0) {
        result = allocate(dtype, result.m_extents);
        std::ranges::copy(data.bytes, result.writableBytes().begin());
    } else {
        result.m_owner = data.owner;
        result.m_data = data.bytes.data();
    }
    requireUnchanged(data.bytes.data());
    return result;
}

Tensor Tensor::ofStrings(Extents extents, std::vector<std::string> strings) {
    Tensor result(DType::String, std::move(extents));
    result.requireCount(strings.size());
    const auto held = std::make_shared<const std::vector<std::string>>(std::move(strings));
    result.m_owner = held;
    result.m_data = held->data();
    return result;
}

std::int64_t Tensor::byteCount() const {
    if (!m_isSequence) return m_count * byteSize(m_dtype);
    std::int64_t total = 0;
    for (const Tensor& item : items()) total += item.byteCount();
    return total;
}

std::span<const std::byte> Tensor::bytes() const {
    return {static_cast<const std::byte*>(m_data), m_isSequence ? 0 : static_cast<std::size_t>(byteCount())};
}

std::span<std::byte> Tensor::writableBytes() {
    return {const_cast<std::byte*>(bytes().data()), bytes().size()};
}

std::span<const std::string> Tensor::strings() const {
    if (m_dtype != DType::String || m_isSequence) throw Error("expected strings, not {}", nameOf(m_dtype));
    return {static_cast<const std::string*>(m_data), static_cast<std::size_t>(m_count)};
}

Tensor Tensor::reshaped(Extents extents) const {
    requireCount(elementCount(extents));
    Tensor result = *this;
    result.m_extents = std::move(extents);
    return result;
}

Tensor Tensor::cast(DType dtype) const {
    if (dtype == m_dtype && !m_isSequence) return *this;
    if (m_isSequence || !kernels::canCast(m_dtype, dtype))
        throw Error("cannot convert {} to {}", m_isSequence ? "a sequence" : nameOf(m_dtype), nameOf(dtype));
    Tensor result = allocate(dtype, m_extents);
    kernels::cast(view(), result.target());
    return result;
}

Ints Tensor::integers() const {
    const Tensor wide = cast(DType::Int64);
    const auto values = wide.elements<std::int64_t>();
    return {values.begin(), values.end()};
}

Reals Tensor::reals() const {
    const Tensor wide = cast(DType::Float64);
    const auto values = wide.elements<double>();
    return {values.begin(), values.end()};
}

bool Tensor::operator==(const Tensor& other) const {
    if (!*this || !other) return !*this && !other;
    if (m_dtype != other.m_dtype || m_extents != other.m_extents || m_isSequence != other.m_isSequence) return false;
    if (m_data == other.m_data) return true;
    if (m_isSequence) return std::ranges::equal(items(), other.items());
    if (m_dtype == DType::String) return std::ranges::equal(strings(), other.strings());
    return std::ranges::equal(bytes(), other.bytes());
}

void Tensor::requireCount(std::size_t count) const {
    if (count != m_count) throw Error("the shape {} holds {} elements, not {}", extentsText(m_extents), m_count, count);
}

void Tensor::requireWidth(std::size_t bytes) const {
    if (m_isSequence) throw Error("expected a tensor, not a sequence");
    if (bytes != byteSize(m_dtype)) throw Error("the type {} is not supported here", nameOf(m_dtype));
}

}  // namespace graphstep
