#include "core/formats/tflite/envelope.h"

#include "core/formats/tflite/archive.h"
#include "core/formats/tflite/schema.h"
#include "core/formats/tflite/tflite.h"
#include "core/ir/error.h"

#include <fmt/format.h>

namespace graphstep::tflite {
namespace {

/// The offset 1 is what a writer puts down before it knows the real one.
bool liesOutside(const FlatTable& buffer) {
    return static_cast<std::uint64_t>(buffer.integer(buffer_field::Offset, DType::Int64)) > 1;
}

SignatureDef readSignature(const FlatTable& table, const std::vector<FlatTable>& subgraphs) {
    SignatureDef signature{table.text(signature_field::Key), table.integer(signature_field::Subgraph, DType::UInt32)};
    if (signature.subgraph >= std::ssize(subgraphs))
        throw Error("the signature '{}' is for subgraph {}, but there are {}", signature.key, signature.subgraph,
                    subgraphs.size());
    const std::vector<FlatTable> tensors = subgraphs[signature.subgraph].tables(subgraph_field::Tensors);
    const auto entriesIn = [&](int field) {
        std::vector<SignatureDef::Entry> entries;
        for (const FlatTable& entry : table.tables(field))
            if (const std::int64_t tensor = entry.integer(entry_field::Index, DType::UInt32); tensor < tensors.size())
                entries.push_back({entry.text(entry_field::Name), tensor, tensors[tensor].text(tensor_field::Name)});
        return entries;
    };
    signature.inputs = entriesIn(signature_field::Inputs);
    signature.outputs = entriesIn(signature_field::Outputs);
    return signature;
}

FlatWriter::Ref writeNamedIndex(FlatWriter& out, const std::string& name, std::int64_t index) {
    return out.table({{entry_field::Name, out.text(name)}, {entry_field::Index, DType::UInt32, index}});
}

FlatWriter::Ref writeSignature(FlatWriter& out, const SignatureDef& signature) {
    const auto written = [&](const std::vector<SignatureDef::Entry>& entries) {
        std::vector<FlatWriter::Ref> refs;
        for (const SignatureDef::Entry& entry : entries) refs.push_back(writeNamedIndex(out, entry.name, entry.tensor));
        return out.tables(refs);
    };
    using namespace signature_field;
    return out.table({{Inputs, written(signature.inputs)},
                      {Outputs, written(signature.outputs)},
                      {Key, out.text(signature.key)},
                      {Subgraph, DType::UInt32, signature.subgraph}});
}

std::string entryNames(const std::vector<SignatureDef::Entry>& entries) {
    Strings names;
    for (const SignatureDef::Entry& entry : entries) names.push_back(entry.name);
    return fmt::format("{}", fmt::join(names, ", "));
}

std::size_t paddedForBuffer(std::size_t size) {
    return (size + FlatWriter::bufferAlignment - 1) / FlatWriter::bufferAlignment * FlatWriter::bufferAlignment;
}

}  // namespace

Buffers::Buffers(const SharedBytes& file, const FlatTable& root)
    : m_file(file), m_tables(root.tables(model_field::Buffers)) {}

SharedBytes Buffers::at(std::int64_t index) const {
    if (index == 0 && m_tables.empty()) return {};
    if (index < 0 || index >= std::ssize(m_tables))
        throw Error("it refers to buffer {}, but there are {}", index, m_tables.size());
    const FlatTable& buffer = m_tables[index];
    if (!liesOutside(buffer)) return buffer.bytes(buffer_field::Data);
    try {
        return m_file.part(buffer.integer(buffer_field::Offset, DType::Int64),
                           buffer.integer(buffer_field::Size, DType::Int64));
    } catch (const Error&) {
        throw Error("truncated: buffer {} lies past the end of the file", index);
    }
}

bool Buffers::anyOutside() const {
    return std::ranges::any_of(m_tables, liesOutside);
}

Envelope::Envelope(const SharedBytes& file) : archive(trailingArchive(file)) {
    const FlatTable root(file);
    const Buffers buffers(file, root);
    description = root.text(model_field::Description);
    buffersOutside = buffers.anyOutside();
    for (const FlatTable& entry : root.tables(model_field::Metadata))
        metadata.emplace_back(entry.text(entry_field::Name),
                              buffers.at(entry.integer(entry_field::Index, DType::UInt32)));
    for (const std::int64_t index : root.integers(model_field::NamelessMetadata, DType::Int32))
        namelessMetadata.push_back(buffers.at(index));
    const std::vector<FlatTable> subgraphs = root.tables(model_field::Subgraphs);
    for (const FlatTable& subgraph : subgraphs) subgraphNames.push_back(subgraph.text(subgraph_field::Name));
    for (const FlatTable& signature : root.tables(model_field::Signatures))
        signatures.push_back(readSignature(signature, subgraphs));
}

Metadata Envelope::summary() const {
    constexpr std::size_t longestShown = 200;
    Metadata lines;
    if (!description.empty()) lines.emplace_back("description", description);
    for (const SignatureDef& signature : signatures)
        lines.emplace_back("signature", fmt::format("{}({}) → {}", signature.key, entryNames(signature.inputs),
                                                    entryNames(signature.outputs)));
    for (const auto& [name, bytes] : metadata) {
        std::string_view text = bytes.text().substr(0, longestShown + 1);
        const bool isShort = text.size() <= longestShown;
        text = text.substr(0, text.find_last_not_of('\0') + 1);
        const bool readable =
            isShort && std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; });
        lines.emplace_back(name, readable ? std::string(text) : fmt::format("{} bytes", bytes.bytes.size()));
    }
    if (const Strings names = namesInArchive(archive); !names.empty())
        lines.emplace_back("associated files", fmt::format("{}", fmt::join(names, ", ")));
    return lines;
}

std::int64_t FileAssembly::addBuffer(SharedBytes bytes) {
    if (bytes.bytes.empty()) return 0;
    const auto [entry, isNew] = m_bufferIndices.try_emplace({bytes.bytes.data(), bytes.bytes.size()}, m_buffers.size());
    if (isNew) m_buffers.push_back(std::move(bytes));
    return entry->second;
}

std::int64_t FileAssembly::addCode(std::int64_t code, const std::string& customName, int version) {
    const auto [entry, isNew] = m_codeIndices.try_emplace({code, customName, version}, m_codes.size());
    if (isNew)
        m_codes.push_back(
            out.table({{code_field::ShortCode, DType::Int8, std::min(code, largestShortCode)},
                       {code_field::CustomName, code == customCode ? out.text(customName) : FlatWriter::Ref()},
                       {code_field::Version, DType::Int32, version},
                       {code_field::Code, DType::Int32, code}}));
    return entry->second;
}

void FileAssembly::finish(const Envelope& envelope, const std::vector<FlatWriter::Ref>& subgraphs,
                          const std::function<void(std::span<const std::byte>)>& emit) {
    constexpr std::size_t mostBytesInside = 1'900'000'000;
    const std::size_t weightBuffers = m_buffers.size();
    std::size_t weightBytes = 0;
    for (const SharedBytes& buffer : m_buffers) weightBytes += buffer.bytes.size();
    const bool outside = envelope.buffersOutside || weightBytes > mostBytesInside;

    std::vector<FlatWriter::Ref> metadata;
    for (const auto& [name, bytes] : envelope.metadata)
        metadata.push_back(writeNamedIndex(out, name, addBuffer(bytes)));
    Ints nameless;
    for (const SharedBytes& bytes : envelope.namelessMetadata) nameless.push_back(addBuffer(bytes));
    std::vector<FlatWriter::Ref> signatures;
    for (const SignatureDef& signature : envelope.signatures) signatures.push_back(writeSignature(out, signature));

    // What lies outside starts after the tables, whose size is not known yet, so its offsets are filled in below.
    const auto isOutside = [&](std::size_t index) { return outside && index > 0 && index < weightBuffers; };
    std::vector<FlatWriter::Ref> buffers;
    for (std::size_t index = 0; index < m_buffers.size(); ++index) {
        const std::span<const std::byte> bytes = m_buffers[index].bytes;
        buffers.push_back(isOutside(index) ? out.table({{buffer_field::Offset, DType::Int64, 1},
                                                        {buffer_field::Size, DType::Int64, std::ssize(bytes)}})
                                           : out.table({{buffer_field::Data, out.buffer(bytes)}}));
    }
    const FlatWriter::Ref root = out.table({
        {model_field::Version, DType::UInt32, schemaVersion},
        {model_field::Codes, out.tables(m_codes)},
        {model_field::Subgraphs, out.tables(subgraphs)},
        {model_field::Description, out.text(envelope.description)},
        {model_field::Buffers, out.tables(buffers)},
        {model_field::NamelessMetadata, nameless.empty() ? FlatWriter::Ref() : out.integers(nameless, DType::Int32)},
        {model_field::Metadata, out.tables(metadata)},
        {model_field::Signatures, out.tables(signatures)},
    });
    const std::span<const std::byte> tables = out.finish(root, fileIdentifier);

    std::size_t size = tables.size();
    for (std::size_t index = 1; isOutside(index); ++index) {
        out.overwrite(buffers[index], buffer_field::Offset, paddedForBuffer(size));
        size = paddedForBuffer(size) + m_buffers[index].bytes.size();
    }
    emit(tables);
    size = tables.size();
    for (std::size_t index = 1; isOutside(index); ++index) {
        constexpr std::byte zeros[FlatWriter::bufferAlignment]{};
        emit(std::span(zeros).first(paddedForBuffer(size) - size));
        emit(m_buffers[index].bytes);
        size = paddedForBuffer(size) + m_buffers[index].bytes.size();
    }
    const std::string archive = archiveMovedTo(envelope.archive, size);
    emit(std::as_bytes(std::span(archive)));
}

}  // namespace graphstep::tflite

namespace graphstep {

SharedBytes tfliteEnvelope(const SharedBytes& file) {
    using namespace tflite;
    Envelope envelope(file);
    FileAssembly assembly;
    FlatWriter& out = assembly.out;
    // A subgraph keeps its name, and the names of the tensors that signatures refer to.
    std::vector<std::vector<FlatWriter::Ref>> tensors(envelope.subgraphNames.size());
    for (SignatureDef& signature : envelope.signatures)
        for (auto* entries : {&signature.inputs, &signature.outputs})
            for (SignatureDef::Entry& entry : *entries) {
                entry.tensor = std::ssize(tensors[signature.subgraph]);
                tensors[signature.subgraph].push_back(out.table({{tensor_field::Name, out.text(entry.tensorName)}}));
            }
    std::vector<FlatWriter::Ref> subgraphs;
    for (std::size_t index = 0; index < tensors.size(); ++index)
        subgraphs.push_back(out.table({{subgraph_field::Tensors, out.tables(tensors[index])},
                                       {subgraph_field::Name, out.text(envelope.subgraphNames[index])}}));
    std::string bytes;
    assembly.finish(envelope, subgraphs, [&](std::span<const std::byte> piece) { bytes += SharedBytes{piece}.text(); });
    return SharedBytes::holding(std::move(bytes));
}

}  // namespace graphstep
