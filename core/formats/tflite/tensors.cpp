#include "core/formats/tflite/tensors.h"

#include "core/base/limits.h"
#include "core/base/mapping.h"
#include "core/formats/io/packed_bits.h"
#include "core/formats/tflite/schema.h"
#include "core/formats/tflite/sparse.h"
#include "core/ir/error.h"
#include "core/ir/quantization.h"
#include "core/ir/state_variable.h"

namespace graphstep::tflite {
namespace {

constexpr const char* typeCodeNote = "type_code";
/// The sizes that the open axes have until a caller chooses others.
constexpr const char* defaultSizesNote = "default_sizes";

/// Strings are their number, then where each starts and the last ends, and then their letters.
Tensor decodeStrings(const Extents& extents, const SharedBytes& data) {
    const std::int64_t count = elementCount(extents);
    const Ints header = Tensor::over(DType::Int32, {count + 2}, data.part(0, 4 * (count + 2))).integers();
    if (header[0] != count || !std::ranges::is_sorted(header.begin() + 1, header.end()))
        throw Error("its table of strings does not fit the shape {}", extentsText(extents));
    std::vector<std::string> strings;
    for (std::int64_t index = 1; index <= count; ++index)
        strings.emplace_back(data.part(header[index], header[index + 1] - header[index]).text());
    requireUnchanged(data.bytes.data());
    return Tensor::ofStrings(extents, std::move(strings));
}

SharedBytes encodeStrings(const Tensor& tensor) {
    Ints header{tensor.count(), 4 * (tensor.count() + 2)};
    std::string letters;
    for (const std::string& text : tensor.strings()) {
        letters += text;
        header.push_back(header.back() + std::ssize(text));
    }
    if (header.back() > INT32_MAX) throw Error("its strings take more than 2 GB");
    const Tensor offsets = Tensor::list(header).cast(DType::Int32);
    return SharedBytes::holding(std::string(SharedBytes{offsets.bytes()}.text()) + letters);
}

Tensor decodeElements(DType dtype, const Extents& extents, const SharedBytes& data) {
    if (dtype == DType::String) return decodeStrings(extents, data);
    // Some writers pad a buffer.
    return fromPacked(dtype, extents, data.part(0, std::min(data.bytes.size(), packedSize(dtype, extents))));
}

/// Notes in the record what a Quantization does not hold.
QuantizationPtr readQuantization(const FlatTable& table, const Extents& extents, Source& record) {
    using namespace quantization_field;
    for (const auto& [name, field] : {std::pair{"min", Min}, {"max", Max}}) {
        const Tensor bounds = table.list(field, DType::Float32);
        if (bounds.count() == 1) record.set(name, toReal(fmt::format("{}", bounds.elements<float>()[0])));
        if (bounds.count() > 1) record.set(name, bounds.reals());
    }
    if (const std::int64_t kind = table.integer(DetailsKind, DType::UInt8); kind != 0) record.set(detailsNote, kind);
    // Early converters gave a bias the axis of its filter.
    const graphstep::Axis axis(extents.size() == 1 ? 0 : table.integer(quantization_field::Axis, DType::Int32));
    return makeQuantization(table.list(Scale, DType::Float32).reals(), table.integers(ZeroPoint, DType::Int64), axis);
}

FlatWriter::Ref writeQuantization(FlatWriter& out, const Value& value, std::int64_t indexOfScales) {
    using namespace quantization_field;
    if (noteOf(value, detailsNote)) throw Error("it is quantized in a custom way");
    std::vector<FlatWriter::Field> fields;
    if (const AttributeValue* blockSize = noteOf(value, blockSizeNote)) {
        fields.emplace_back(DetailsKind, DType::UInt8, blockwiseDetails);
        fields.emplace_back(Details, out.table({{blockwise_field::Scales, DType::Int32, indexOfScales},
                                                {blockwise_field::ZeroPoints, DType::Int32, -1},
                                                {blockwise_field::BlockSize, DType::Int32, toInteger(*blockSize)}}));
    }
    for (const auto& [name, field] : {std::pair{"min", Min}, {"max", Max}})
        if (const AttributeValue* bound = noteOf(value, name))
            fields.emplace_back(field, out.list(toTensor(*bound).cast(DType::Float32)));
    if (const QuantizationPtr& quantization = value.quantization) {
        requireMatchingCounts(*quantization);
        Ints zeroPoints = quantization->zeroPoint.integers();
        zeroPoints.resize(quantization->scale.count(), zeroPoints.front());
        fields.emplace_back(Scale, out.list(quantization->scale));
        fields.emplace_back(ZeroPoint, out.integers(zeroPoints, DType::Int64));
        fields.emplace_back(quantization_field::Axis, DType::Int32, quantization->axis.value());
    }
    return fields.empty() ? FlatWriter::Ref() : out.table(fields);
}

Shape readShape(const FlatTable& table, const Extents& extents, Source& record) {
    Ints signature = table.integers(tensor_field::ShapeSignature, DType::Int32);
    signature.resize(signature.size() == extents.size() ? extents.size() : 0);
    Shape shape;
    Ints defaults;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const bool open = extents[axis] < 0 || (!signature.empty() && signature[axis] < 0);
        shape.push_back(open ? Dim() : Dim(extents[axis]));
        if (open) defaults.push_back(extents[axis]);
    }
    if (std::ranges::any_of(defaults, [](std::int64_t size) { return size > 1; }))
        record.set(defaultSizesNote, defaults);
    return shape;
}

void addShape(FlatWriter& out, std::vector<FlatWriter::Field>& fields, const Value& value, const Shape& shape) {
    Ints signature;
    for (const Dim& dim : shape) signature.push_back(dim.constant().value_or(-1));
    const std::size_t open = std::ranges::count(signature, -1);
    const AttributeValue* noted = noteOf(value, defaultSizesNote);
    Ints defaults = noted ? toIntegers(*noted) : Ints();
    if (defaults.size() != open) defaults.assign(open, 1);
    Ints extents = signature;
    auto next = defaults.begin();
    for (std::int64_t& extent : extents)
        if (extent == -1) extent = *next++;
    fields.emplace_back(tensor_field::Shape, out.integers(extents, DType::Int32));
    if (open > 0) fields.emplace_back(tensor_field::ShapeSignature, out.integers(signature, DType::Int32));
}

/// Empty for a tensor that has no data of its own.
std::function<Tensor()> loaderOf(const FlatTable& table, const SharedBytes& data, DType dtype, const Extents& extents,
                                 const QuantizationPtr& quantization, Source& record) {
    if (const FlatTable sparse = table.table(tensor_field::Sparsity); sparse && byteSize(dtype) > 0) {
        requireModestGrowth(data.bytes.size(), elementCount(extents) * byteSize(dtype));
        const Sparsity sparsity(sparse);
        sparsity.noteIn(record);
        return [=] {
            return sparsity.densified(extents, fromPacked(dtype, {8 * std::ssize(data.bytes) / bitSize(dtype)}, data));
        };
    }
    if (table.integer(tensor_field::IsVariable, DType::Bool) != 0) {
        requireModestGrowth(0, elementCount(extents) * byteSize(dtype));
        record.set(stateVariableAttribute, true);
        const std::int64_t zero = quantization && dtype == DType::Int8 ? quantization->zeroPoint.integers()[0] : 0;
        return [=] {
            Tensor zeros = Tensor::allocate(dtype, extents);
            std::ranges::fill(zeros.writableBytes(), static_cast<std::byte>(zero));
            return zeros;
        };
    }
    if (!data.bytes.empty()) return [=] { return decodeElements(dtype, extents, data); };
    return nullptr;
}

}  // namespace

Value readTensor(const FlatTable& table, const Buffers& buffers, bool fileTellsRanks, bool isInput) {
    Source record{.dialect = "tflite"};
    const std::int64_t code = table.integer(tensor_field::Type, DType::Int8);
    const DType dtype = dtypeOfCode(code);
    if (dtype == DType::Unknown) record.set(typeCodeNote, code);
    const Extents extents = table.integers(tensor_field::Shape, DType::Int32);
    if (extents.size() > maxRank) throw Error("it has {} axes; the limit is {}", extents.size(), maxRank);

    Value value{.name = table.text(tensor_field::Name), .stored = {dtype}};
    value.quantization = readQuantization(table.table(tensor_field::Quantization), extents, record);
    if (!extents.empty() || table.integer(tensor_field::HasRank, DType::Bool) != 0 || (isInput && !fileTellsRanks))
        value.stored.shape = readShape(table, extents, record);

    const SharedBytes data = buffers.at(table.integer(tensor_field::Buffer, DType::UInt32));
    Weight weight{dtype, extents,
                  isInput ? nullptr : loaderOf(table, data, dtype, extents, value.quantization, record)};
    if (!isInput && table.integer(tensor_field::ExternalBuffer, DType::UInt32) != 0)
        weight.missing = "it lies in an external buffer, which graphstep does not read";
    if (weight.loader && dtype == DType::Unknown) weight = {dtype, extents, nullptr, "its type is not known"};
    if (weight.loader || !weight.missing.empty()) {
        elementCount(extents);
        value.kind = Value::Kind::Weight;
        value.stored = Fact::of(dtype, extents);
        value.weight = std::make_shared<const Weight>(std::move(weight));
    }
    if (!record.attributes.empty()) value.source = std::make_shared<const Source>(std::move(record));
    return value;
}

void addNote(Value& value, const std::string& name, AttributeValue content) {
    Source record = value.source ? *value.source : Source{.dialect = "tflite"};
    record.set(name, std::move(content));
    value.source = std::make_shared<const Source>(std::move(record));
}

const AttributeValue* noteOf(const Value& value, std::string_view name) {
    return value.source && value.source->dialect == "tflite" ? value.source->find(name) : nullptr;
}

FlatWriter::Ref writeTensor(FileAssembly& file, const Value& value, const Fact& fact, bool mustBeSparse,
                            std::int64_t indexOfScales) {
    FlatWriter& out = file.out;
    const AttributeValue* typeCode = noteOf(value, typeCodeNote);
    const auto code = typeCode ? toInteger(*typeCode) : codeOfDType(fact.dtype);
    if (fact.sequence) throw Error("TFLite has no sequences");
    if (!code && fact.dtype == DType::Unknown) throw Error("its element type is not known");
    if (!code) throw Error("TFLite has no type {}", nameOf(fact.dtype));

    std::vector<FlatWriter::Field> fields{{tensor_field::Type, DType::Int8, *code},
                                          {tensor_field::Name, out.text(value.name)},
                                          {tensor_field::Quantization, writeQuantization(out, value, indexOfScales)},
                                          {tensor_field::HasRank, DType::Bool, fact.shape.has_value()}};
    addShape(out, fields, value, fact.shape.value_or(Shape()));
    if (value.kind != Value::Kind::Weight) return out.table(fields);
    if (noteOf(value, stateVariableAttribute)) {
        fields.emplace_back(tensor_field::IsVariable, DType::Bool, 1);
        return out.table(fields);
    }
    if (!value.weight) throw Error("its data is missing");
    Tensor elements = value.weight->load();
    if (elements.dtype() != DType::String && (mustBeSparse || (value.source && Sparsity::isNotedIn(*value.source)))) {
        Sparsity sparsity(value.source.get(), elements.rank());
        elements = sparsity.compress(elements);
        // The runtime takes a tensor without bytes for one that is not a constant.
        if (elements.count() == 0) elements = Tensor::zeros(elements.dtype(), {1});
        fields.emplace_back(tensor_field::Sparsity, sparsity.write(out));
    }
    const SharedBytes bytes = elements.dtype() == DType::String ? encodeStrings(elements) : packedBytes(elements);
    fields.emplace_back(tensor_field::Buffer, DType::UInt32, file.addBuffer(bytes));
    return out.table(fields);
}

}  // namespace graphstep::tflite
