#include "core/base/dtype.h"

#include <algorithm>
#include <array>

namespace graphstep {
namespace {

constexpr auto dtypeNames = std::to_array<std::string_view>({"unknown",
                                                             "bool",
                                                             "int2",
                                                             "int4",
                                                             "int8",
                                                             "int16",
                                                             "int32",
                                                             "int64",
                                                             "uint2",
                                                             "uint4",
                                                             "uint8",
                                                             "uint16",
                                                             "uint32",
                                                             "uint64",
                                                             "float4_e2m1fn",
                                                             "float6_e2m3fn",
                                                             "float6_e3m2fn",
                                                             "float8_e4m3fn",
                                                             "float8_e4m3fnuz",
                                                             "float8_e5m2",
                                                             "float8_e5m2fnuz",
                                                             "float8_e8m0fnu",
                                                             "float16",
                                                             "bfloat16",
                                                             "float32",
                                                             "float64",
                                                             "complex64",
                                                             "complex128",
                                                             "string"});
static_assert(dtypeNames.size() == static_cast<std::size_t>(DType::String) + 1);

}  // namespace

std::string_view nameOf(DType type) {
    return dtypeNames.at(static_cast<std::size_t>(type));
}

std::optional<DType> dtypeNamed(std::string_view name) {
    const auto* found = std::ranges::find(dtypeNames, name);
    if (found == dtypeNames.end()) return std::nullopt;
    return static_cast<DType>(found - dtypeNames.begin());
}

}  // namespace graphstep
