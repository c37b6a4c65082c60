#pragma once

#include "core/formats/model.h"
#include "core/ir/dialect.h"

namespace graphstep {

class Inference;
class NodeReader;

/// All that the rest of the program knows of one file format.
struct Format {
    /// As in Model::format, and in Graph::dialect if it has operators of its own.
    std::string_view name;
    const char* title;
    const char* suffix;

    /// Null if another format's reader reads these files too.
    bool (*recognizes)(std::string_view bytes) = nullptr;
    /// Fills in a model that has its path, record and rules. Its errors need not name the file.
    void (*read)(Model& model, const LoadOptions& options, const Progress& progress) = nullptr;
    /// A preview gives the notes and refusals, and writes nothing. Null for a format that is only read.
    ExportReport (*write)(const Model& model, const std::filesystem::path& path, bool preview,
                          const Progress& progress) = nullptr;

    /// Its rows, built when first asked for. Null for .graph.json, which holds any dialect.
    const Dialect& (*dialect)() = nullptr;
    DialectTraits traits;
    /// Set if Convert can write it: the operator set version that it writes unless asked for another.
    std::optional<int> convertsAt;
    /// Whether a file lists its inputs. If not, every placeholder is taken for one, even if nothing reads it.
    bool listsInputs = false;
    /// Whether callers of its runtime can read an output that has no elements.
    bool returnsEmptyOutputs = true;
    /// Whether its runtime broadcasts much faster in arithmetic than in Expand and Where.
    bool broadcastsSlowly = false;

    /// For a dialect in which a node's meaning also depends on what its ports hold. Null keeps the row's operator.
    std::shared_ptr<const Operator> (*complete)(NodeReader& reader, const Meaning& meaning) = nullptr;
    /// Says why a record's version is newer than the rows, if it is.
    std::string (*whyTooNew)(const Source& source) = nullptr;
    /// The version whose rows read an operator that the record's own version lacks. `violations` then reports it.
    std::optional<int> (*closestVersion)(const Source& source) = nullptr;
    std::vector<std::string> (*violations)(const Node& node, Inference& facts) = nullptr;
    /// The symbol for a size that the file calls by a name that is no identifier.
    std::optional<std::string> (*symbolSpelled)(const Graph& graph, const std::string& spelling) = nullptr;
    /// The URL of an operator's specification, or nothing.
    std::string (*specificationOf)(const Source& source) = nullptr;
    /// What the file says for people about a tensor or a graph, besides Source::metadata.
    Metadata (*tensorNotes)(const Value& value) = nullptr;
    Metadata (*graphNotes)(const Graph& graph) = nullptr;
};

std::span<const Format> formats();
/// Null for an unknown name.
const Format* formatNamed(std::string_view name);
/// The format that Convert can write and that the file's suffix names, or null.
const Format* targetFormatOf(const std::filesystem::path& path);
/// The format that the bytes are in, or null.
const Format* formatOfBytes(std::string_view bytes);
/// For a file dialog's filter: "*.onnx *.json".
std::string modelFilePatterns();

}  // namespace graphstep
