#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace graphstep {

/// An element type. In memory, types narrower than a byte take a byte each, and Bool is a byte of 0 or 1.
enum class DType : std::uint8_t {
    Unknown,
    Bool,
    Int2,
    Int4,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt2,
    UInt4,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float4E2M1,
    Float6E2M3,
    Float6E3M2,
    Float8E4M3FN,
    Float8E4M3FNUZ,
    Float8E5M2,
    Float8E5M2FNUZ,
    Float8E8M0,
    Float16,
    BFloat16,
    Float32,
    Float64,
    Complex64,
    Complex128,
    String,
};

constexpr bool isSigned(DType type) {
    return type >= DType::Int2 && type <= DType::Int64;
}
constexpr bool isInteger(DType type) {
    return type >= DType::Int2 && type <= DType::UInt64;
}
constexpr bool isFloat(DType type) {
    return type >= DType::Float4E2M1 && type <= DType::Float64;
}

/// Bytes of one element in memory; 0 for Unknown and String.
constexpr int byteSize(DType type) {
    using enum DType;
    switch (type) {
    case Unknown:
    case String: return 0;
    case Int16:
    case UInt16:
    case Float16:
    case BFloat16: return 2;
    case Int32:
    case UInt32:
    case Float32: return 4;
    case Int64:
    case UInt64:
    case Float64:
    case Complex64: return 8;
    case Complex128: return 16;
    default: return 1;
    }
}

/// Bits of one element in a file, where narrow types are packed.
constexpr int bitSize(DType type) {
    if (type == DType::Int2 || type == DType::UInt2) return 2;
    if (type == DType::Int4 || type == DType::UInt4 || type == DType::Float4E2M1) return 4;
    if (type == DType::Float6E2M3 || type == DType::Float6E3M2) return 6;
    return 8 * byteSize(type);
}

template <class T>
constexpr DType dtypeOf() {
    static_assert(std::is_arithmetic_v<T>);
    using enum DType;
    if (std::is_same_v<T, bool>) return Bool;
    if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Float32 : Float64;
    if (std::is_signed_v<T>) return sizeof(T) == 1 ? Int8 : sizeof(T) == 2 ? Int16 : sizeof(T) == 4 ? Int32 : Int64;
    return sizeof(T) == 1 ? UInt8 : sizeof(T) == 2 ? UInt16 : sizeof(T) == 4 ? UInt32 : UInt64;
}

/// NumPy's spelling, such as "float32".
std::string_view nameOf(DType type);
std::optional<DType> dtypeNamed(std::string_view name);

}  // namespace graphstep
