#include "core/formats/nnvm/tvm_params.h"

#include "core/ir/error.h"

#include <array>

namespace graphstep {
namespace {

constexpr std::uint64_t tvmListMagic = 0xF7E58D4F05049CB7;
constexpr std::uint64_t tvmArrayMagic = 0xDD5E40F096B4A13F;

/// DLPack's description of an element.
struct TvmType {
    DType dtype;
    std::uint8_t typeClass;
    std::uint8_t bits;
};

constexpr auto tvmTypes = std::to_array<TvmType>({
    {DType::Int8, 0, 8},
    {DType::Int16, 0, 16},
    {DType::Int32, 0, 32},
    {DType::Int64, 0, 64},
    {DType::Bool, 1, 1},
    {DType::UInt8, 1, 8},
    {DType::UInt16, 1, 16},
    {DType::UInt32, 1, 32},
    {DType::UInt64, 1, 64},
    {DType::Float16, 2, 16},
    {DType::Float32, 2, 32},
    {DType::Float64, 2, 64},
    {DType::BFloat16, 4, 16},
});

Weight readTvmArray(ParamsCursor& cursor) {
    if (cursor.read<std::uint64_t>() != tvmArrayMagic) throw Error("it does not start like an array");
    cursor.take(16);  // A reserved word and the device.
    const auto rank = cursor.read<std::int32_t>();
    const auto typeClass = cursor.read<std::uint8_t>();
    const auto bits = cursor.read<std::uint8_t>();
    const auto lanes = cursor.read<std::uint16_t>();
    const auto* type = std::ranges::find_if(
        tvmTypes, [&](const TvmType& known) { return known.typeClass == typeClass && known.bits == bits; });
    if (type == tvmTypes.end() || lanes != 1)
        throw Error("its element type (class {}, {} bits, {} lanes) is not supported", typeClass, bits, lanes);
    const Extents extents = cursor.readExtents(rank);
    const auto size = cursor.read<std::int64_t>();
    if (size != elementCount(extents) * byteSize(type->dtype))
        throw Error("it is {} {}, but says that it has {} bytes", nameOf(type->dtype), extentsText(extents), size);
    return mappedWeight(type->dtype, extents, cursor.readElements(type->dtype, extents));
}

}  // namespace

bool looksLikeTvmParams(std::string_view bytes) {
    return bytes.size() >= sizeof(tvmListMagic) && std::memcmp(bytes.data(), &tvmListMagic, sizeof(tvmListMagic)) == 0;
}

std::vector<NamedWeight> readTvmParams(const SharedBytes& file) {
    ParamsCursor cursor(file);
    cursor.take(16);
    const std::vector<std::string> names = cursor.readNames();
    if (const auto count = cursor.read<std::uint64_t>(); count != names.size())
        throw Error("it has {} names for {} arrays", names.size(), count);
    std::vector<NamedWeight> arrays;
    for (const std::string& name : names) {
        try {
            arrays.push_back({name, std::make_shared<const Weight>(readTvmArray(cursor))});
        } catch (const Error& error) {
            throw Error("the array '{}': {}", name, error.what());
        }
    }
    return arrays;
}

void writeTvmParams(AtomicFile& file, std::span<const NamedWeight> arrays) {
    writeNumber(file, tvmListMagic);
    writeNumber<std::uint64_t>(file, 0);
    writeNames(file, arrays);
    writeNumber<std::uint64_t>(file, arrays.size());
    for (const auto& [name, weight] : arrays) {
        const auto* type = std::ranges::find(tvmTypes, weight->dtype, &TvmType::dtype);
        if (type == tvmTypes.end())
            throw Error("'{}' is {}, which TVM's parameter files lack", name, nameOf(weight->dtype));
        const Tensor tensor = weight->load();
        writeNumber(file, tvmArrayMagic);
        writeNumber<std::uint64_t>(file, 0);
        writeNumber(file, std::array<std::int32_t, 3>{1, 0, tensor.rank()});  // On CPU 0.
        writeNumber(file, std::array<std::uint8_t, 4>{type->typeClass, type->bits, 1, 0});
        file.write(std::as_bytes(std::span(tensor.extents())));
        writeNumber<std::uint64_t>(file, tensor.bytes().size());
        file.write(tensor.bytes());
    }
}

}  // namespace graphstep
