#include "core/ops/quantization/packed_codes.h"

#include "core/ops/composite.h"
#include "core/ops/layers.h"
#include "core/ops/movement.h"
#include "core/ops/nn/experts.h"
#include "core/ops/quantization/qlinear_conv_matmul.h"
#include "core/ops/rules.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace graphstep {
namespace {

int bitsOfGroup(const PackCodes& op) {
    constexpr std::int64_t largestRadix = 256;
    if (op.radix < 2 || op.radix > largestRadix || op.groupSize < 1)
        throw Error("codes cannot have the radix {} in groups of {}", op.radix, op.groupSize);
    std::int64_t numbers = 1;
    for (std::int64_t digit = 0; digit < op.groupSize; ++digit)
        if (__builtin_mul_overflow(numbers, op.radix, &numbers))
            throw Error("a group of codes does not fit in 63 bits");
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(numbers - 1)));
}

/// One row at a time, with the packed axis last.
void recodeRow(const PackCodes& op, std::span<const std::int64_t> from, std::span<std::int64_t> to, int wordBits) {
    const int width = bitsOfGroup(op);
    const std::int64_t codes = std::ssize(op.unpacks ? std::span<const std::int64_t>(to) : from);
    for (std::int64_t first = 0, bit = 0; first < codes; first += op.groupSize, bit += width) {
        const std::int64_t end = std::min(codes, first + op.groupSize);
        std::uint64_t number = 0;
        if (op.unpacks) {
            for (int at = 0; at < width; ++at)
                number |= static_cast<std::uint64_t>(from[(bit + at) / wordBits] >> (bit + at) % wordBits & 1) << at;
            for (std::int64_t code = first; code < end; ++code)
                to[code] = static_cast<std::int64_t>(std::exchange(number, number / op.radix) % op.radix);
        } else {
            for (std::int64_t code = end; code-- > first;) number = number * op.radix + from[code];
            for (int at = 0; at < width; ++at)
                to[(bit + at) / wordBits] |= static_cast<std::int64_t>(number >> at & 1) << (bit + at) % wordBits;
        }
    }
}

using BlockBytes = const std::uint8_t*;

float halfAt(BlockBytes bytes) {
    const int exponent = bytes[1] >> 2 & 31;
    const int fraction = (bytes[1] & 3) << 8 | bytes[0];
    const float size = exponent == 31 ? (fraction == 0 ? HUGE_VALF : std::nanf(""))
                                      : std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 1024),
                                                   std::max(exponent, 1) - 25);
    return bytes[1] >= 128 ? -size : size;
}

/// The low halves of `count` bytes come first, and then their high halves.
int nibbleAt(BlockBytes bytes, int index, int count = 16) {
    return bytes[index % count] >> index / count * 4 & 15;
}

int fifthBitAt(BlockBytes bits, int index) {
    return (bits[index / 8] >> index % 8 & 1) << 4;
}

/// Blocks of 256 with a 6-bit scale and offset for each 32.
float superBlockValue(BlockBytes block, int index, int code) {
    const BlockBytes packed = block + 4;
    const int part = index / 32;
    const auto sixBits = [&](int first, int shift) {
        return static_cast<float>(part < 4 ? packed[first + part] & 63
                                           : (packed[part + 4] >> shift & 15) | packed[first + part - 4] >> 6 << 4);
    };
    return halfAt(block) * sixBits(0, 0) * static_cast<float>(code) - halfAt(block + 2) * sixBits(4, 4);
}

float scaled(BlockBytes scale, int code) {
    return halfAt(scale) * static_cast<float>(code);
}

struct BlockFormat {
    std::string_view name;
    int elements;
    int bytes;
    /// Null for a format of which only the size is known.
    float (*valueAt)(BlockBytes block, int index) = nullptr;
};

constexpr int nonlinearCodes[] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};

constexpr BlockFormat blockFormats[] = {
    {"q4_0", 32, 18, [](BlockBytes block, int at) { return scaled(block, nibbleAt(block + 2, at) - 8); }},
    {"q4_1", 32, 20,
     [](BlockBytes block, int at) { return scaled(block, nibbleAt(block + 4, at)) + halfAt(block + 2); }},
    {"q5_0", 32, 22,
     [](BlockBytes block, int at) {
         return scaled(block, (nibbleAt(block + 6, at) | fifthBitAt(block + 2, at)) - 16);
     }},
    {"q5_1", 32, 24,
     [](BlockBytes block, int at) {
         return scaled(block, nibbleAt(block + 8, at) | fifthBitAt(block + 4, at)) + halfAt(block + 2);
     }},
    {"q8_0", 32, 34, [](BlockBytes block, int at) { return scaled(block, static_cast<std::int8_t>(block[2 + at])); }},
    {"q8_1", 32, 36, [](BlockBytes block, int at) { return scaled(block, static_cast<std::int8_t>(block[4 + at])); }},
    {"iq4_nl", 32, 18, [](BlockBytes block, int at) { return scaled(block, nonlinearCodes[nibbleAt(block + 2, at)]); }},
    {"mxfp4", 32, 17,
     [](BlockBytes block, int at) {
         constexpr float doubled[] = {0, 1, 2, 3, 4, 6, 8, 12};
         const int code = nibbleAt(block + 1, at);
         return std::ldexp(code > 8 ? -doubled[code - 8] : doubled[code % 8], block[0] - 128);
     }},
    {"q4_k", 256, 144,
     [](BlockBytes block, int at) {
         return superBlockValue(block, at, nibbleAt(block + 16 + at / 64 * 32L, at % 64, 32));
     }},
    {"q5_k", 256, 176,
     [](BlockBytes block, int at) {
         return superBlockValue(
             block, at, nibbleAt(block + 48 + at / 64 * 32L, at % 64, 32) | (block[16 + at % 32] >> at / 32 & 1) << 4);
     }},
    {"q6_k", 256, 210,
     [](BlockBytes block, int at) {
         const int high = block[128 + at / 128 * 32 + at % 32] >> at % 128 / 32 * 2 & 3;
         const int code = (nibbleAt(block + at / 128 * 64L, at % 128, 64) | high << 4) - 32;
         return scaled(block + 208, static_cast<std::int8_t>(block[192 + at / 16])) * static_cast<float>(code);
     }},
    {"q2_k", 256, 84},
    {"q3_k", 256, 110},
    {"q8_k", 256, 292},
    {"iq2_xxs", 256, 66},
    {"iq2_xs", 256, 74},
    {"iq2_s", 256, 82},
    {"iq3_xxs", 256, 98},
    {"iq3_s", 256, 110},
    {"iq1_s", 256, 50},
    {"iq1_m", 256, 56},
    {"iq4_xs", 256, 136},
    {"tq1_0", 256, 54},
    {"tq2_0", 256, 66},
    {"nvfp4", 64, 36},
    {"q1_0", 128, 18},
    {"q2_0", 64, 18},
};

const BlockFormat& blockFormatNamed(std::string_view name) {
    const auto* found =
        std::ranges::find(blockFormats, name.starts_with("gguf:") ? name.substr(5) : "", &BlockFormat::name);
    if (found == std::end(blockFormats)) throw Error("'{}' is not a format of blocks", name);
    return *found;
}

}  // namespace

void PackCodes::infer(Inference& facts) const {
    const Port codes = unpacks ? facts.output() : facts.input(0);
    const Port words = unpacks ? facts.input(0) : facts.output();
    facts.setType(codes, DType::UInt8, "codes are bytes");
    if (!unpacks) facts.setType(words, wordType, "the words have the stated type");
    if (words.dtype() != DType::Unknown && words.dtype() != DType::UInt8 && words.dtype() != DType::UInt32)
        throw Error("words are uint8 or uint32");
    const auto rank = facts.commonRank({codes, words}, "packing keeps the axes");
    if (!rank || words.dtype() == DType::Unknown) return;
    equateOtherAxes(facts, codes, words, {axis.resolve(*rank)});
    if (unpacks)
        facts.equate(codes[axis], soleInteger(facts.operand(count), "the count"), "it unpacks this many codes");
    facts.equate(words[axis], ceilDiv(ceilDiv(codes[axis], groupSize) * bitsOfGroup(*this), bitSize(words.dtype())),
                 "the words hold the bits of all codes");
}

void PackCodes::run(Execution& io) const {
    const int at = axis.resolve(io.input(0).rank());
    const Tensor rows = transposed(asLines(io.input(0), at, at + 1), {0, 2, 1});
    const Ints from = rows.integers();
    const std::int64_t before = rows.extents()[2];
    const std::int64_t after = io.outputExtents()[at];
    Ints to(rows.extents()[0] * rows.extents()[1] * after);
    for (std::int64_t row = 0; row * after < std::ssize(to); ++row)
        recodeRow(*this, std::span(from).subspan(row * before, before), std::span(to).subspan(row * after, after),
                  bitSize(unpacks ? rows.dtype() : wordType));
    deliver(io, transposed(Tensor::of({rows.extents()[0], rows.extents()[1], after}, to), {0, 2, 1}));
}

void DecodeBlocks::infer(Inference& facts) const {
    const BlockFormat& blocks = blockFormatNamed(format);
    if (shape.empty() || shape.back() % blocks.elements != 0)
        throw Error("the last axis must hold whole blocks of {}", blocks.elements);
    facts.setType(facts.input(0), DType::UInt8, "blocks are bytes");
    facts.setShape(facts.input(0), {elementCount(shape) / blocks.elements * blocks.bytes},
                   "each block has a fixed number of bytes");
    facts.setType(facts.output(), dtype, "the result has the stated type");
    facts.setShape(facts.output(), Sizes(shape.begin(), shape.end()), "the result has the stated shape");
}

void DecodeBlocks::run(Execution& io) const {
    const BlockFormat& blocks = blockFormatNamed(format);
    if (!blocks.valueAt) throw Error("there is no kernel for the format {}", format);
    Tensor result = Tensor::allocate(DType::Float32, shape);
    const BlockBytes bytes = io.input(0).elements<std::uint8_t>().data();
    for (std::int64_t index = 0; float& value : result.writable<float>()) {
        value =
            blocks.valueAt(bytes + index / blocks.elements * blocks.bytes, static_cast<int>(index % blocks.elements));
        ++index;
    }
    deliver(io, result);
}

int parametersPerElement(const Operator& op, int input, DType stored) {
    int bits = 0;
    if (const auto* product = op.as<PackedMatMul>(); product && input == 1) bits = product->bits;
    if (const auto* experts = op.as<MixtureOfExperts>(); experts && input % 4 == 2) bits = experts->bits;
    if (const auto* composite = op.as<Composite>(); composite && input == composite->definition->packedInput) {
        const auto stated =
            std::ranges::find(composite->attributes, "bits", &std::pair<std::string, AttributeValue>::first);
        const auto* number =
            stated == composite->attributes.end() ? nullptr : std::get_if<std::int64_t>(&stated->second);
        bits = number ? static_cast<int>(*number) : 4;
    }
    return stored == DType::UInt8 && bits > 0 && bits < 8 ? 8 / bits : 1;
}

}  // namespace graphstep
