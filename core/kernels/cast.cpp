#include "core/kernels/cast.h"

namespace graphstep::kernels {
namespace {

template <class Body>
bool withPlainType(DType type, Body body) {
    switch (type) {
    case DType::Bool: body(bool{}); return true;
    case DType::Int8: body(std::int8_t{}); return true;
    case DType::UInt8: body(std::uint8_t{}); return true;
    case DType::Int32: body(std::int32_t{}); return true;
    case DType::Int64: body(std::int64_t{}); return true;
    case DType::Float32: body(float{}); return true;
    case DType::Float64: body(double{}); return true;
    default: return false;
    }
}

}  // namespace

bool canCast(DType from, DType to) {
    return withPlainType(from, [](auto) {}) && withPlainType(to, [](auto) {});
}

void cast(const View& input, const Target& output) {
    withPlainType(input.dtype, [&]<class From>(From) {
        withPlainType(output.dtype, [&]<class To>(To) {
            const std::int64_t count = input.count();
            for (std::int64_t i = 0; i < count; ++i) output.as<To>()[i] = static_cast<To>(input.as<From>()[i]);
        });
    });
}

}  // namespace graphstep::kernels
