#include "core/formats/onnx/tensor_reader.h"

#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/base/mapping.h"
#include "core/formats/io/packed_bits.h"
#include "core/formats/mistakes.h"
#include "core/formats/onnx/schema.h"
#include "core/formats/onnx/types.h"
#include "core/ir/error.h"

#include <charconv>
#include <cstring>

namespace graphstep::onnx {
namespace {

/// Each of the typed lists holds what the raw bytes would, cut into numbers of the element's width.
Tensor decodeInline(DType dtype, const Extents& extents, const SharedBytes& record) {
    std::vector<std::string_view> runs;
    std::vector<std::string> strings;
    Ints integers;
    for (const wire::Field& field : wire::Fields(record.text())) {
        switch (field.number) {
        case tensor_field::Raw:
            if (dtype != DType::String && !field.bytes().empty())
                return fromPacked(dtype, extents, wire::within(record, field.bytes()));
            break;
        case tensor_field::Floats:
            if (dtype == DType::Float32 || dtype == DType::Complex64) runs.push_back(field.fixedWidthItems(4));
            break;
        case tensor_field::Doubles:
            if (dtype == DType::Float64 || dtype == DType::Complex128) runs.push_back(field.fixedWidthItems(8));
            break;
        case tensor_field::Int32s:
        case tensor_field::Int64s:
        case tensor_field::UInt64s:
            if (isInteger(dtype) || byteSize(dtype) <= 2) field.appendIntegers(integers);
            break;
        case tensor_field::Strings: strings.emplace_back(field.bytes()); break;
        default: break;
        }
    }
    if (dtype == DType::String) return Tensor::ofStrings(extents, std::move(strings));
    if (runs.size() == 1) return fromPacked(dtype, extents, wire::within(record, runs.front()));
    std::string joined;
    for (const std::string_view run : runs) joined += run;
    for (const std::int64_t& integer : integers)
        joined.append(reinterpret_cast<const char*>(&integer), byteSize(dtype));
    return fromPacked(dtype, extents, SharedBytes::holding(std::move(joined)));
}

Tensor densified(const Tensor& values, const Tensor& indices, const Extents& extents) {
    const Ints places = indices.integers();
    const Extents bounds = indices.rank() == 2 ? extents : Extents{elementCount(extents)};
    if (places.size() != values.count() * bounds.size())
        throw Error("a sparse tensor has {} values, but indices of {}", values.count(), extentsText(indices.extents()));
    requireModestGrowth(values.byteCount(), elementCount(extents) * byteSize(values.dtype()));
    Tensor result = Tensor::zeros(values.dtype(), extents);
    const int width = byteSize(values.dtype());
    for (std::int64_t item = 0; item < values.count(); ++item) {
        std::int64_t offset = 0;
        for (std::size_t axis = 0; axis < bounds.size(); ++axis) {
            const std::int64_t index = places[item * bounds.size() + axis];
            if (index < 0 || index >= bounds[axis])
                throw Error("the index {} lies outside a sparse tensor of {}", index, extentsText(extents));
            offset = offset * bounds[axis] + index;
        }
        std::memcpy(&result.writableBytes()[offset * width], &values.bytes()[item * width], width);
    }
    return result;
}

std::uint64_t byteNumber(std::string_view key, std::string_view text) {
    std::uint64_t number = 0;
    const auto [end, status] = std::from_chars(text.begin(), text.end(), number);
    if (status != std::errc() || end != text.end())
        throw Error("the {} of its external data is '{}', not a number of bytes", key, text);
    return number;
}

}  // namespace

TensorReader::TensorReader(std::filesystem::path model, std::filesystem::path replacement)
    : m_model(std::move(model)), m_replacement(std::move(replacement)) {}

TensorReader::Named TensorReader::dense(const SharedBytes& record) {
    auto weight = std::make_shared<Weight>(Weight{.record = record});
    std::string_view name;
    std::int64_t code = 0;
    bool external = false;
    for (const wire::Field& field : wire::Fields(record.text())) {
        if (field.number == tensor_field::Dims) field.appendIntegers(weight->extents);
        if (field.number == tensor_field::Type) code = field.integer();
        if (field.number == tensor_field::Name) name = field.bytes();
        if (field.number == tensor_field::Location) external = field.integer() == externalLocation;
    }
    weight->dtype = dtypeOfOnnx(code);
    try {
        elementCount(weight->extents);
        if (weight->dtype == DType::Unknown)
            weight->missing = fmt::format("its element type, number {}, is not known", code);
        else if (external)
            attachExternalData(*weight);
        else
            weight->loader = [dtype = weight->dtype, extents = weight->extents, record] {
                return decodeInline(dtype, extents, record);
            };
    } catch (const Error& error) {
        throw Error("the tensor '{}': {}", name, error.what());
    }
    return {name, std::move(weight)};
}

TensorReader::Named TensorReader::sparse(const SharedBytes& record) {
    const auto part = [&](std::uint32_t number) {
        return dense(wire::within(record, wire::bytesAt(record.text(), number)));
    };
    const Named values = part(sparse_field::Values);
    const WeightPtr indices = part(sparse_field::Indices).weight;
    Weight weight{.dtype = values.weight->dtype, .record = record};
    for (const wire::Field& field : wire::Fields(record.text()))
        if (field.number == sparse_field::Dims) field.appendIntegers(weight.extents);
    elementCount(weight.extents);
    if (values.weight->available() && indices->available())
        weight.loader = [held = values.weight, indices, extents = weight.extents] {
            return densified(held->load(), indices->load(), extents);
        };
    else
        weight.missing = values.weight->available() ? indices->missing : values.weight->missing;
    return {values.name, std::make_shared<const Weight>(std::move(weight))};
}

std::vector<std::string> TensorReader::warnings() const {
    constexpr std::size_t mostListed = 5;
    std::vector<std::string> result;
    std::size_t missingFiles = 0;
    for (const auto& [location, file] : m_files)
        if (file.missingTensors > 0 && ++missingFiles <= mostListed)
            result.push_back(fmt::format("The external data of {} {} is missing, so the model cannot run: {}",
                                         file.missingTensors, file.missingTensors == 1 ? "weight" : "weights",
                                         file.problem));
    if (missingFiles > mostListed)
        result.push_back(fmt::format("{} more files of external data are missing.", missingFiles - mostListed));
    return result;
}

void TensorReader::attachExternalData(Weight& weight) {
    std::string_view location;
    std::uint64_t offset = 0;
    std::uint64_t length = packedSize(weight.dtype, weight.extents);
    for (const wire::Field& field : wire::Fields(weight.record.text())) {
        if (field.number != tensor_field::External) continue;
        const std::string_view key = wire::bytesAt(field.bytes(), entry_field::Key);
        const std::string_view value = wire::bytesAt(field.bytes(), entry_field::Value);
        if (key == "location") location = value;
        if (key == "offset") offset = byteNumber(key, value);
        if (key == "length" && byteNumber(key, value) != 0) length = byteNumber(key, value);
    }
    DataFile& file = dataFile(location);
    const std::size_t size = file.bytes.bytes.size();
    if (file.bytes.owner && offset <= size && length <= size - offset) {
        weight.loader = [dtype = weight.dtype, extents = weight.extents, data = file.bytes.part(offset, length)] {
            return fromPacked(dtype, extents, data);
        };
        return;
    }
    if (file.problem.empty()) file.problem = fmt::format("{}: truncated: it ends after {} bytes", location, size);
    weight.missing = file.problem;
    ++file.missingTensors;
}

TensorReader::DataFile& TensorReader::dataFile(std::string_view location) {
    if (const auto found = m_files.find(location); found != m_files.end()) return found->second;
    if (!m_replacement.empty() && !m_files.empty())
        throw Error("the model has several files of external data, so {} cannot stand for them",
                    m_replacement.string());
    DataFile& file = m_files[std::string(location)];
    if (!m_replacement.empty()) {
        file.bytes = mapFile(m_replacement);
        return file;
    }
    if (!staysInFolder(location)) {
        file.problem = fmt::format("'{}' lies outside the model's folder, and is not read", location);
        return file;
    }
    try {
        const auto path = m_model.parent_path() / std::filesystem::path(location).lexically_normal();
        requireLinksStayInFolder(m_model, path);
        file.bytes = mapFile(path);
        if (const auto cause = whyOnlyAStandIn(file.bytes.text()))
            file = {.problem = fmt::format("{}: {}", location, *cause)};
    } catch (const Error& error) {
        file.problem = error.what();
    }
    return file;
}

}  // namespace graphstep::onnx
