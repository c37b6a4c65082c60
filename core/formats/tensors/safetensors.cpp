#include "core/formats/tensors/safetensors.h"

#include "core/base/limits.h"
#include "core/ir/error.h"

#include <nlohmann/json.hpp>

#include <array>
#include <cstring>
#include <map>

namespace graphstep {
namespace {

constexpr auto safetensorsTypes = std::to_array<std::pair<std::string_view, DType>>({
    {"BOOL", DType::Bool},
    {"I8", DType::Int8},
    {"I16", DType::Int16},
    {"I32", DType::Int32},
    {"I64", DType::Int64},
    {"U8", DType::UInt8},
    {"U16", DType::UInt16},
    {"U32", DType::UInt32},
    {"U64", DType::UInt64},
    {"F8_E4M3", DType::Float8E4M3FN},
    {"F8_E5M2", DType::Float8E5M2},
    {"F8_E8M0", DType::Float8E8M0},
    {"F16", DType::Float16},
    {"BF16", DType::BFloat16},
    {"F32", DType::Float32},
    {"F64", DType::Float64},
    {"C64", DType::Complex64},
});

constexpr const char* metadataKey = "__metadata__";
constexpr std::uint64_t headerLengthBytes = 8;

std::string trueTypeKey(const std::string& tensor) {
    return "graphstep.dtype:" + tensor;
}

Tensor decodeSafetensor(const nlohmann::json& entry, const SharedBytes& data, std::optional<DType> trueType) {
    const auto type = entry.at("dtype").get<std::string>();
    const auto* known = std::ranges::find(safetensorsTypes, type, [](const auto& row) { return row.first; });
    if (known == safetensorsTypes.end()) throw Error("the element type '{}' is not supported", type);
    const auto integers = [&](const char* key) {
        const nlohmann::json& list = entry.at(key);
        if (!list.is_array() || !std::ranges::all_of(list, &nlohmann::json::is_number_unsigned))
            throw Error("its {} is not a list of whole numbers", key);
        return list.get<Ints>();
    };
    const Ints offsets = integers("data_offsets");
    if (offsets.size() != 2 || offsets[0] < 0 || offsets[1] < offsets[0])
        throw Error("its data_offsets are not a start and an end");
    const SharedBytes bytes = data.part(offsets[0], offsets[1] - offsets[0]);
    const DType dtype = trueType && byteSize(*trueType) == 1 ? *trueType : known->second;
    // A file may hold any byte for true.
    return Tensor::over(dtype == DType::Bool ? DType::UInt8 : dtype, integers("shape"), bytes).cast(dtype);
}

}  // namespace

bool looksLikeSafetensors(std::string_view bytes) {
    return bytes.size() > headerLengthBytes && bytes[headerLengthBytes] == '{' && bytes[headerLengthBytes - 1] == 0;
}

std::vector<NamedTensor> decodeSafetensors(const SharedBytes& file) {
    std::uint64_t length = 0;
    std::memcpy(&length, file.part(0, headerLengthBytes).bytes.data(), headerLengthBytes);
    const std::string_view text = file.part(headerLengthBytes, length).text();
    requireJsonWithinLimits(text);
    const auto header = nlohmann::json::parse(text, nullptr, false);
    if (!header.is_object()) throw Error("its header is not a JSON object");
    const SharedBytes data = file.part(headerLengthBytes + length, file.bytes.size() - headerLengthBytes - length);
    const auto metadata = header.find(metadataKey);

    std::multimap<std::uint64_t, NamedTensor> byOffset;
    std::uint64_t totalBytes = 0;
    for (const auto& [name, entry] : header.items()) {
        if (name == metadataKey) continue;
        try {
            std::optional<DType> trueType;
            if (metadata != header.end() && metadata->is_object())
                trueType = dtypeNamed(metadata->value(trueTypeKey(name), ""));
            Tensor tensor = decodeSafetensor(entry, data, trueType);
            totalBytes += tensor.byteCount();
            requireModestGrowth(file.bytes.size(), totalBytes);  // Entries may overlap, and some are copied.
            byOffset.emplace(entry["data_offsets"][0].get<std::uint64_t>(), NamedTensor{name, std::move(tensor)});
        } catch (const nlohmann::json::exception&) {
            throw Error("tensor '{}': its entry needs a dtype, a shape and data_offsets", name);
        } catch (const Error& error) {
            throw Error("tensor '{}': {}", name, error.what());
        }
    }
    std::vector<NamedTensor> tensors;
    tensors.reserve(byOffset.size());
    for (auto& [offset, tensor] : byOffset) tensors.push_back(std::move(tensor));
    return tensors;
}

void writeSafetensors(AtomicFile& file, std::span<const NamedTensor> tensors) {
    // The format allows no gaps, so the widest elements go first to keep all of them aligned.
    std::vector<NamedTensor> ordered;
    for (int width = byteSize(DType::Complex128); width >= 0; --width)
        std::ranges::copy_if(tensors, std::back_inserter(ordered),
                             [=](const auto& named) { return byteSize(named.tensor.dtype()) == width; });

    auto header = nlohmann::json::object();
    std::int64_t offset = 0;
    for (const auto& [name, tensor] : ordered) {
        const auto* known =
            std::ranges::find(safetensorsTypes, tensor.dtype(), [](const auto& row) { return row.second; });
        const bool asBytes = known == safetensorsTypes.end();
        if (name == metadataKey) throw Error("the format keeps the name '{}' for itself", name);
        if (asBytes && byteSize(tensor.dtype()) != 1)
            throw Error("'{}' is of type {}, which the format cannot hold", name, nameOf(tensor.dtype()));
        if (asBytes) header[metadataKey][trueTypeKey(name)] = nameOf(tensor.dtype());
        nlohmann::json& entry = header[name];
        entry["dtype"] = !asBytes ? known->first : isSigned(tensor.dtype()) ? "I8" : "U8";
        entry["shape"] = tensor.extents();
        entry["data_offsets"] = Ints{offset, offset + tensor.byteCount()};
        offset += tensor.byteCount();
    }
    std::string text = header.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    text.append(63 - (headerLengthBytes + text.size() + 63) % 64, ' ');
    const std::uint64_t length = text.size();
    file.write(std::as_bytes(std::span(&length, 1)));
    file.write(text);
    for (const NamedTensor& named : ordered) file.write(named.tensor.bytes());
}

}  // namespace graphstep
