#include "core/formats/io/packed_bits.h"

#include "core/base/mapping.h"
#include "core/ir/error.h"

namespace graphstep {

std::uint64_t packedSize(DType dtype, const Extents& extents) {
    const std::uint64_t count = elementCount(extents);
    return bitSize(dtype) < 8 ? (count * bitSize(dtype) + 7) / 8 : count * byteSize(dtype);
}

Tensor fromPacked(DType dtype, const Extents& extents, const SharedBytes& data) {
    if (const std::uint64_t wanted = packedSize(dtype, extents); data.bytes.size() != wanted)
        throw Error("a {} tensor of {} needs {} bytes, but has {}", nameOf(dtype), extentsText(extents), wanted,
                    data.bytes.size());
    const int bits = bitSize(dtype);
    if (bits >= 8 && dtype != DType::Bool) return Tensor::over(dtype, extents, data);

    Tensor result = Tensor::allocate(dtype, extents);
    const auto elements = result.writable<std::uint8_t>();
    const int signBit = isSigned(dtype) ? 1 << (bits - 1) : 0;
    for (std::size_t index = 0; index < elements.size(); ++index) {
        // A 6-bit element may lie across two bytes.
        const int pair = std::to_integer<int>(data.bytes[index * bits / 8]) |
                         std::to_integer<int>(data.bytes[(index * bits + bits - 1) / 8]) << 8;
        const int value = pair >> (index * bits % 8) & ((1 << bits) - 1);
        elements[index] = dtype == DType::Bool ? static_cast<int>(value != 0) : (value ^ signBit) - signBit;
    }
    requireUnchanged(data.bytes.data());
    return result;
}

SharedBytes packedBytes(const Tensor& tensor) {
    const int bits = bitSize(tensor.dtype());
    if (bits >= 8) return {tensor.bytes(), std::make_shared<const Tensor>(tensor)};
    std::string packed(packedSize(tensor.dtype(), tensor.extents()), '\0');
    const auto elements = tensor.elements<std::uint8_t>();
    for (std::size_t index = 0; index < elements.size(); ++index) {
        const int shifted = (elements[index] & ((1 << bits) - 1)) << (index * bits % 8);
        packed[index * bits / 8] |= static_cast<char>(shifted);
        packed[(index * bits + bits - 1) / 8] |= static_cast<char>(shifted >> 8);
    }
    return SharedBytes::holding(std::move(packed));
}

}  // namespace graphstep
