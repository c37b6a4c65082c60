#include "core/formats/tflite/flat.h"

#include "core/formats/tflite/flat_headers.h"
#include "core/ir/error.h"

#include <bit>

namespace graphstep::tflite {
namespace {

/// FlatBuffers' offsets are signed 32-bit numbers. Weights may lie beyond that, after the tables.
constexpr std::size_t mostFlatBytes = (std::size_t{1} << 31) - 2;

flatbuffers::voffset_t slotOf(int field) {
    return flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(field));
}

const flatbuffers::Table& asFlatTable(const void* table) {
    return *static_cast<const flatbuffers::Table*>(table);
}

void requireVerified(bool verified) {
    if (!verified) throw Error("truncated or damaged: a part of it lies outside the file or is misaligned");
}

void requireFitsField(std::int64_t number, DType type) {
    if (Tensor::scalar(number).cast(type).integers().front() != number)
        throw Error("{} does not fit a field of {}", number, nameOf(type));
}

}  // namespace

class FlatFile {
public:
    explicit FlatFile(SharedBytes file)
        : bytes(std::move(file)), start(reinterpret_cast<const std::uint8_t*>(bytes.bytes.data())),
          verifier(start, std::min(bytes.bytes.size(), mostFlatBytes), 2, UINT32_MAX),
          m_budget(16 * bytes.bytes.size() + (1 << 20)) {}

    /// What an offset in the file points at.
    const std::uint8_t* follow(const std::uint8_t* offset) const {
        const auto distance = verifier.VerifyOffset(static_cast<std::size_t>(offset - start));
        requireVerified(distance != 0);
        return offset + distance;
    }

    void charge(std::size_t cost) {
        if (cost > m_budget) throw Error("damaged: its tables refer to the same data over and over");
        m_budget -= cost;
    }

    SharedBytes bytes;
    const std::uint8_t* start;
    flatbuffers::Verifier verifier;

private:
    std::size_t m_budget;
};

FlatTable::FlatTable(const SharedBytes& file)
    : FlatTable(std::make_shared<FlatFile>(file), reinterpret_cast<const std::uint8_t*>(file.bytes.data())) {}

FlatTable::FlatTable(std::shared_ptr<FlatFile> file, const std::uint8_t* offset)
    : m_file(std::move(file)), m_table(m_file->follow(offset)) {
    requireVerified(asFlatTable(m_table).VerifyTableStart(m_file->verifier) && m_file->verifier.EndTable());
    m_file->charge(32 + fieldCount());
}

bool FlatTable::has(int field) const {
    return m_table && asFlatTable(m_table).CheckField(slotOf(field));
}

int FlatTable::fieldCount() const {
    if (!m_table) return 0;
    return std::max(0, flatbuffers::ReadScalar<flatbuffers::voffset_t>(asFlatTable(m_table).GetVTable()) / 2 - 2);
}

std::int64_t FlatTable::integer(int field, DType type, std::int64_t fallback) const {
    if (!has(field)) return fallback;
    const auto read = [&]<class T>(T none) -> std::int64_t {
        requireVerified(asFlatTable(m_table).VerifyField<T>(m_file->verifier, slotOf(field), sizeof(T)));
        return asFlatTable(m_table).GetField<T>(slotOf(field), none);
    };
    switch (type) {
    case DType::Bool: return read(std::uint8_t{}) != 0;
    case DType::Int8: return read(std::int8_t{});
    case DType::UInt8: return read(std::uint8_t{});
    case DType::Int32: return read(std::int32_t{});
    case DType::UInt32: return read(std::uint32_t{});
    default: return read(std::int64_t{});
    }
}

float FlatTable::real(int field) const {
    return std::bit_cast<float>(static_cast<std::uint32_t>(integer(field, DType::UInt32)));
}

const std::uint8_t* FlatTable::offsetOf(int field) const {
    if (!has(field)) return nullptr;
    requireVerified(asFlatTable(m_table).VerifyOffset(m_file->verifier, slotOf(field)));
    return asFlatTable(m_table).GetAddressOf(slotOf(field));
}

SharedBytes FlatTable::bytes(int field, int elementSize) const {
    const std::uint8_t* offset = offsetOf(field);
    if (!offset) return {};
    const std::uint8_t* vector = m_file->follow(offset);
    requireVerified(m_file->verifier.VerifyVectorOrString(vector, elementSize));
    const std::uint64_t count = flatbuffers::ReadScalar<flatbuffers::uoffset_t>(vector);
    return m_file->bytes.part(vector - m_file->start + sizeof(flatbuffers::uoffset_t), count * elementSize);
}

std::string FlatTable::text(int field) const {
    const SharedBytes letters = bytes(field);
    if (letters.bytes.empty()) return {};
    m_file->charge(letters.bytes.size());
    return std::string(letters.text());
}

Tensor FlatTable::list(int field, DType type) const {
    const SharedBytes data = bytes(field, byteSize(type));
    if (data.bytes.empty()) return Tensor::zeros(type, {0});
    m_file->charge(data.bytes.size());
    return Tensor::over(type, {std::ssize(data.bytes) / byteSize(type)}, data);
}

FlatTable FlatTable::table(int field) const {
    const std::uint8_t* offset = offsetOf(field);
    return offset ? FlatTable(m_file, offset) : FlatTable();
}

std::vector<FlatTable> FlatTable::tables(int field) const {
    const auto offsets = bytes(field, sizeof(flatbuffers::uoffset_t)).bytes;
    std::vector<FlatTable> result;
    for (std::size_t at = 0; at < offsets.size(); at += sizeof(flatbuffers::uoffset_t))
        result.push_back({m_file, reinterpret_cast<const std::uint8_t*>(&offsets[at])});
    return result;
}

void FlatTable::charge(std::size_t cost) const {
    m_file->charge(cost);
}

struct FlatWriter::Builder : flatbuffers::FlatBufferBuilder {};

FlatWriter::Field::Field(int field, float value) : Field(field, DType::UInt32, std::bit_cast<std::uint32_t>(value)) {}

FlatWriter::FlatWriter() : m_builder(std::make_unique<Builder>()) {
    m_builder->ForceDefaults(true);
}

FlatWriter::~FlatWriter() = default;

void FlatWriter::requireRoom(std::size_t bytes) const {
    constexpr std::size_t margin = 4096;
    if (m_builder->GetSize() + bytes + margin > mostFlatBytes) throw Error("its tables would take more than 2 GB");
}

FlatWriter::Ref FlatWriter::text(std::string_view text) {
    requireRoom(text.size());
    return {m_builder->CreateString(text.empty() ? "" : text.data(), text.size()).o};
}

FlatWriter::Ref FlatWriter::list(const Tensor& numbers) {
    requireRoom(numbers.bytes().size());
    const auto write = [&]<class T>(T) {
        return Ref{m_builder->CreateVector(numbers.elements<T>().data(), numbers.count()).o};
    };
    switch (byteSize(numbers.dtype())) {
    case 1: return write(std::uint8_t{});
    case 2: return write(std::uint16_t{});
    case 4: return write(std::uint32_t{});
    default: return write(std::uint64_t{});
    }
}

FlatWriter::Ref FlatWriter::integers(const Ints& numbers, DType type) {
    if (!numbers.empty())
        for (const std::int64_t end : {std::ranges::min(numbers), std::ranges::max(numbers)})
            requireFitsField(end, type);
    return list(Tensor::list(numbers).cast(type));
}

FlatWriter::Ref FlatWriter::buffer(std::span<const std::byte> bytes) {
    if (bytes.empty()) return {};
    requireRoom(bytes.size());
    m_builder->ForceVectorAlignment(bytes.size(), 1, bufferAlignment);
    return {m_builder->CreateVector(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()).o};
}

FlatWriter::Ref FlatWriter::table(const std::vector<Field>& fields) {
    requireRoom(0);
    for (const Field& field : fields)
        if (field.bits < 0 || field.bits > 1) requireFitsField(field.bits, field.type);
    const flatbuffers::uoffset_t start = m_builder->StartTable();
    for (const Field& field : fields) {
        const auto add = [&]<class T>(T none) {
            m_builder->AddElement(slotOf(field.number), static_cast<T>(field.bits), none);
        };
        switch (byteSize(field.type)) {
        case 0: m_builder->AddOffset(slotOf(field.number), flatbuffers::Offset<void>(field.ref.offset)); break;
        case 1: add(std::uint8_t{}); break;
        case 4: add(std::uint32_t{}); break;
        default: add(std::uint64_t{});
        }
    }
    return {m_builder->EndTable(start)};
}

FlatWriter::Ref FlatWriter::tables(const std::vector<Ref>& refs) {
    requireRoom(refs.size() * sizeof(flatbuffers::uoffset_t));
    std::vector<flatbuffers::Offset<void>> offsets;
    offsets.reserve(refs.size());
    for (const Ref ref : refs) offsets.emplace_back(ref.offset);
    return {m_builder->CreateVector(offsets).o};
}

std::span<const std::byte> FlatWriter::finish(Ref root, const char* identifier) {
    m_builder->Finish(flatbuffers::Offset<void>(root.offset), identifier);
    return std::as_bytes(std::span(m_builder->GetBufferPointer(), m_builder->GetSize()));
}

void FlatWriter::overwrite(Ref table, int field, std::uint64_t value) {
    flatbuffers::GetMutableTemporaryPointer(*m_builder, flatbuffers::Offset<flatbuffers::Table>(table.offset))
        ->SetField(slotOf(field), value);
}

}  // namespace graphstep::tflite
