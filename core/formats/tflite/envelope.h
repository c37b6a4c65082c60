#pragma once

#include "core/formats/tflite/flat.h"
#include "core/ir/source.h"

#include <functional>
#include <map>

namespace graphstep::tflite {

/// A name under which a caller can run one subgraph, with names for its inputs and outputs.
struct SignatureDef {
    struct Entry {
        std::string name;
        std::int64_t tensor = 0;
        std::string tensorName;
    };

    std::string key;
    std::int64_t subgraph = 0;
    std::vector<Entry> inputs;
    std::vector<Entry> outputs;
};

/// The buffers of a file that is being read.
class Buffers {
public:
    Buffers(const SharedBytes& file, const FlatTable& root);

    /// Throws Error if there is no such buffer, or it lies outside the file.
    SharedBytes at(std::int64_t index) const;
    /// Whether any lies after the tables, as in a file of more than 2 GB.
    bool anyOutside() const;

private:
    SharedBytes m_file;
    std::vector<FlatTable> m_tables;
};

/// All that a file says around its subgraphs.
struct Envelope {
    Envelope() = default;
    explicit Envelope(const SharedBytes& file);

    /// For people.
    Metadata summary() const;

    std::string description = "graphstep";
    std::vector<std::pair<std::string, SharedBytes>> metadata;
    std::vector<SharedBytes> namelessMetadata;
    std::vector<SignatureDef> signatures;
    Strings subgraphNames;
    /// The zip of associated files, such as labels, that may follow everything else.
    SharedBytes archive;
    bool buffersOutside = false;
};

/// Collects what the subgraphs of a new file share, and then lays the file out.
class FileAssembly {
public:
    /// Bytes that are added twice are stored once. No bytes are buffer 0.
    std::int64_t addBuffer(SharedBytes bytes);
    std::int64_t addCode(std::int64_t code, const std::string& customName, int version);
    /// Hands the file to `emit` in pieces.
    void finish(const Envelope& envelope, const std::vector<FlatWriter::Ref>& subgraphs,
                const std::function<void(std::span<const std::byte>)>& emit);

    FlatWriter out;

private:
    std::vector<SharedBytes> m_buffers{{}};
    std::map<std::pair<const std::byte*, std::size_t>, std::int64_t> m_bufferIndices;
    std::vector<FlatWriter::Ref> m_codes;
    std::map<std::tuple<std::int64_t, std::string, int>, std::int64_t> m_codeIndices;
};

}  // namespace graphstep::tflite
