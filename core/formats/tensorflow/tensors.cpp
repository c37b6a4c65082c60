// The part of values.h that reads and writes tensors.

#include "core/base/limits.h"
#include "core/formats/tensorflow/schema.h"
#include "core/formats/tensorflow/values.h"
#include "core/ir/error.h"

#include <cstring>

namespace graphstep::tensorflow {
namespace {

/// The list in which a type's elements stand when they are not given as bytes.
std::uint32_t listFieldOf(DType dtype) {
    switch (dtype) {
    case DType::Float32: return tensor_field::Floats;
    case DType::Float64: return tensor_field::Doubles;
    case DType::Complex64: return tensor_field::Complex64s;
    case DType::Complex128: return tensor_field::Complex128s;
    case DType::Int64: return tensor_field::Int64s;
    case DType::UInt32: return tensor_field::UInt32s;
    case DType::UInt64: return tensor_field::UInt64s;
    case DType::Bool: return tensor_field::Truths;
    case DType::Float16:
    case DType::BFloat16: return tensor_field::Halves;
    default: return isFloat(dtype) ? tensor_field::Float8s : tensor_field::Int32s;
    }
}

std::string listedBytes(DType dtype, std::string_view record) {
    const std::uint32_t wanted = listFieldOf(dtype);
    std::string bytes;
    Ints integers;
    for (const wire::Field& field : wire::Fields(record)) {
        if (field.number != wanted) continue;
        if (wanted == tensor_field::Floats || wanted == tensor_field::Complex64s)
            bytes += field.fixedWidthItems(sizeof(float));
        else if (wanted == tensor_field::Doubles || wanted == tensor_field::Complex128s)
            bytes += field.fixedWidthItems(sizeof(double));
        else if (wanted == tensor_field::Float8s)
            bytes += field.bytes();
        else
            field.appendIntegers(integers);
    }
    for (const std::int64_t& integer : integers) bytes.append(reinterpret_cast<const char*>(&integer), byteSize(dtype));
    return bytes;
}

/// A list that is too short repeats its last element, and an empty one means zeros.
Tensor tensorFromList(DType dtype, const Extents& extents, std::string_view record) {
    const std::string listed = listedBytes(dtype, record);
    const std::size_t width = byteSize(dtype);
    requireModestGrowth(record.size(), elementCount(extents) * width);
    if (listed.size() < width) return Tensor::zeros(dtype, extents);
    Tensor tensor = Tensor::allocate(dtype, extents);
    const std::span<std::byte> bytes = tensor.writableBytes();
    const std::size_t given = std::min(bytes.size(), listed.size() / width * width);
    std::copy_n(reinterpret_cast<const std::byte*>(listed.data()), given, bytes.begin());
    for (std::size_t index = given; index < bytes.size(); ++index) bytes[index] = bytes[index - width];
    return tensor;
}

Tensor stringsFromList(const Extents& extents, std::string_view record) {
    constexpr std::int64_t mostRepeatedBytes = std::int64_t{1} << 28;
    Strings strings;
    for (const wire::Field& field : wire::Fields(record)) {
        if (field.number == tensor_field::Strings) strings.emplace_back(field.bytes());
        if (field.number == tensor_field::Content && !field.bytes().empty())
            throw Error("strings that are packed as bytes cannot be read");
    }
    const std::string last = strings.empty() ? "" : strings.back();
    const std::int64_t count = elementCount(extents);
    if (count - std::ssize(strings) > mostRepeatedBytes / (std::ssize(last) + 32))
        throw Error("a string is repeated {} times, which is too often", count - std::ssize(strings));
    strings.resize(count, last);
    return Tensor::ofStrings(extents, std::move(strings));
}

Tensor decodeTensorProto(DType dtype, const Extents& extents, const SharedBytes& record) {
    if (dtype == DType::String) return stringsFromList(extents, record.text());
    const std::string_view content = wire::bytesAt(record.text(), tensor_field::Content);
    // A boolean may be stored as any byte but 0.
    const DType stored = dtype == DType::Bool ? DType::UInt8 : dtype;
    if (!content.empty()) return Tensor::over(stored, extents, wire::within(record, content)).cast(dtype);
    const Tensor listed = tensorFromList(dtype, extents, record.text());
    return stored == dtype
               ? listed
               : Tensor::over(stored, extents, {listed.bytes(), std::make_shared<const Tensor>(listed)}).cast(dtype);
}

}  // namespace

WeightPtr readTensor(const SharedBytes& record) {
    std::int64_t code = 0;
    std::string_view shape;
    for (const wire::Field& field : wire::Fields(record.text())) {
        if (field.number == tensor_field::Type) code = field.integer();
        if (field.number == tensor_field::Shape) shape = field.bytes();
    }
    const AttributeValue type = typeOfCode(code);
    const DType dtype = elementType(&type);
    if (dtype == DType::Unknown) return nullptr;
    const auto extents = Fact{.shape = readShape(shape)}.extents();
    if (!extents) throw Error("a tensor has sizes that are unknown or too large");
    elementCount(*extents);
    const auto loader = [dtype, extents = *extents, record] { return decodeTensorProto(dtype, extents, record); };
    return std::make_shared<const Weight>(Weight{dtype, *extents, loader, {}, record});
}

wire::Message tensorMessage(const Tensor& tensor, std::int64_t typeCode) {
    wire::Message message;
    message.integer(tensor_field::Type, typeCode);
    message.message(tensor_field::Shape, shapeMessage(Shape(tensor.extents().begin(), tensor.extents().end())));
    if (tensor.dtype() == DType::String)
        for (const std::string& text : tensor.strings()) message.bytes(tensor_field::Strings, text);
    else if (tensor.count() > 0)
        message.bytes(tensor_field::Content, SharedBytes{tensor.bytes(), std::make_shared<const Tensor>(tensor)});
    return message;
}

}  // namespace graphstep::tensorflow
