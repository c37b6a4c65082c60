#include "core/formats/onnx/tensor_writer.h"

#include "core/formats/io/packed_bits.h"
#include "core/formats/onnx/schema.h"
#include "core/formats/onnx/tensor_reader.h"
#include "core/formats/onnx/types.h"
#include "core/ir/error.h"

namespace graphstep::onnx {
namespace {

wire::Message tensorHeader(DType dtype, const Extents& extents) {
    wire::Message message;
    for (const std::int64_t extent : extents) message.integer(tensor_field::Dims, extent);
    return message.integer(tensor_field::Type, onnxCodeOf(dtype));
}

void addInlineData(wire::Message& message, const Tensor& tensor) {
    if (tensor.dtype() != DType::String)
        message.bytes(tensor_field::Raw, packedBytes(tensor));
    else
        for (const std::string& text : tensor.strings()) message.bytes(tensor_field::Strings, text);
}

/// Where a dense tensor has its element type, a sparse one has a message.
bool isSparseRecord(std::string_view record) {
    for (const wire::Field& field : wire::Fields(record))
        if (field.number == sparse_field::Indices) return field.encoding == wire::Field::Encoding::Delimited;
    return false;
}

bool isExternalRecord(std::string_view record) {
    return wire::integerAt(record, tensor_field::Location) == externalLocation;
}

}  // namespace

wire::Message inlineTensor(const Tensor& tensor) {
    wire::Message message = tensorHeader(tensor.dtype(), tensor.extents());
    addInlineData(message, tensor);
    return message;
}

TensorWriter::TensorWriter(SharedBytes original, Plan plan, Progress progress)
    : m_original(std::move(original)), m_plan(std::move(plan)), m_progress(std::move(progress)) {}

bool TensorWriter::isOriginal(const Weight& weight) const {
    return !weight.record.bytes.empty() && weight.record.owner == m_original.owner;
}

bool TensorWriter::staysSparse(const Weight& weight) const {
    const std::string_view record = weight.record.text();
    return isOriginal(weight) && isSparseRecord(record) &&
           (!weight.available() || (!isExternalRecord(wire::bytesAt(record, sparse_field::Values)) &&
                                    !isExternalRecord(wire::bytesAt(record, sparse_field::Indices))));
}

wire::Message TensorWriter::write(const Weight& weight, std::optional<std::string_view> name) {
    using namespace tensor_field;
    m_progress.checkpoint();
    if (!canWrite(weight)) throw Error("its data is missing: {}", weight.missing);
    const auto named = [&](const SharedBytes& record) {
        if (!name || wire::bytesAt(record.text(), Name) == *name) return wire::Message().copyExcept(record, {});
        return wire::Message().copyExcept(record, {Name}).bytes(Name, *name);
    };
    if (staysSparse(weight)) {
        const auto values = wire::within(weight.record, wire::bytesAt(weight.record.text(), sparse_field::Values));
        return wire::Message()
            .message(sparse_field::Values, named(values))
            .copyExcept(weight.record, {sparse_field::Values});
    }

    const bool recorded = isOriginal(weight) && !isSparseRecord(weight.record.text());
    const bool wasExternal = recorded && isExternalRecord(weight.record.text());
    if (wasExternal)
        for (const wire::Field& field : wire::Fields(weight.record.text()))
            if (field.number == External && wire::bytesAt(field.bytes(), entry_field::Key) == "location")
                m_census.locations.emplace(wire::bytesAt(field.bytes(), entry_field::Value));
    if (wasExternal && !weight.available()) ++m_census.missing;

    // Runtimes read shapes from small tensors before they look at external data.
    constexpr std::uint64_t smallestExternal = 1024;
    const std::uint64_t size = packedSize(weight.dtype, weight.extents);
    const bool external = weight.available() && (wasExternal || (m_plan.largeGoExternal && size >= smallestExternal));
    if (recorded && !external) {
        m_census.inlineBytes += weight.record.bytes.size();
        return named(weight.record);
    }
    wire::Message message = recorded ? wire::Message().copyExcept(weight.record, {Floats, Int32s, Int64s, Raw, Doubles,
                                                                                  UInt64s, External, Location})
                                     : tensorHeader(weight.dtype, weight.extents);
    if (name && !(recorded && wire::bytesAt(weight.record.text(), Name) == *name)) message.bytes(Name, *name);
    if (external) {
        addExternalData(message, weight);
    } else {
        m_census.inlineBytes += size;
        if (!m_plan.rehearsal) addInlineData(message, weight.load());
    }
    return message;
}

void TensorWriter::addExternalData(wire::Message& message, const Weight& weight) {
    // Aligned, so that a reader can use the mapped bytes in place.
    constexpr std::uint64_t page = 4096;
    constexpr std::uint64_t cacheLine = 64;
    constexpr std::uint64_t chunk = 64 << 20;
    const std::uint64_t size = packedSize(weight.dtype, weight.extents);
    const std::uint64_t alignment = size >= 256 * page ? page : cacheLine;
    const std::uint64_t offset = (m_census.externalBytes + alignment - 1) / alignment * alignment;
    if (!m_plan.rehearsal) {
        m_plan.dataFile->write(std::string(offset - m_census.externalBytes, '\0'));
        const SharedBytes data = packedBytes(weight.load());
        for (std::uint64_t done = 0; done < size; done += chunk) {
            m_progress.checkpoint();
            m_plan.dataFile->write(data.bytes.subspan(done, std::min(chunk, size - done)));
        }
    }
    m_census.externalBytes = offset + size;
    ++m_census.external;
    message.message(tensor_field::External, keyValueEntry("location", m_plan.location))
        .message(tensor_field::External, keyValueEntry("offset", std::to_string(offset)))
        .message(tensor_field::External, keyValueEntry("length", std::to_string(size)))
        .integer(tensor_field::Location, externalLocation);
}

}  // namespace graphstep::onnx
