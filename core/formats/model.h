#pragma once

#include "core/base/progress.h"
#include "core/ir/graph.h"

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace graphstep {

class Dialect;
struct SourceFile;

/// The models that one file holds, of which one is open.
struct ModelParts {
    std::string kind;  ///< "member" of an archive, "signature" of a SavedModel, or "program".
    std::vector<std::string> names;
    std::string open;
};

/// A graph and what its file says around it. Cheap to copy; to export a rewritten graph, replace `graph` in a copy.
struct Model {
    std::filesystem::path path;
    std::string format;  ///< onnx, pytorch, tensorflow, tflite, mxnet, nnvm, or graphstep for .graph.json.
    GraphPtr graph;
    /// The operator set version of each domain.
    std::map<std::string, int> opsets;
    /// For people: the producer, the format's version and the like.
    Metadata metadata;
    ModelParts parts;
    /// Whether an export can take the place of the file. One of an archive, say, would lose the rest.
    bool isWholeFile = true;
    /// What was odd but did not stop the load, such as missing weights.
    std::vector<std::string> warnings;
    /// The user's shape rules that the graph was bound with, as rows and as the JSON of an `operators` object.
    std::shared_ptr<const Dialect> rules;
    std::string rulesText;
    /// The original file, from which an export in the same format copies the fields that we do not know.
    SharedBytes record;
    /// While `graph` is still this one, an export keeps even its faults, such as unsorted nodes.
    GraphPtr loadedGraph;
    /// What was read for it, its own file first.
    std::vector<std::shared_ptr<const SourceFile>> files;
};

struct LoadOptions {
    std::filesystem::path weights;  ///< Empty looks beside the model, under the usual names.
    std::filesystem::path rules;    ///< A file with `operators`.
    std::string part;               ///< See ModelParts. Empty takes the usual one, or else the first.
};

/// Tells the format by the content. Throws Error, naming the file and the cause.
Model loadModel(const std::filesystem::path& path, const LoadOptions& options = {}, const Progress& progress = {});

/// For a reader: notes the parts in the model, and returns the one to open. Throws Error if `wanted` is none of them.
const std::string& choosePart(Model& model, ModelParts parts, const std::string& wanted);

/// The model's own file and those of its weights and rules, as absolute paths.
std::vector<std::filesystem::path> filesOf(const Model& model);
/// Whether one of these has been written to, replaced or removed since the load.
bool differsFromDisk(const Model& model);
/// Throws Error, naming the file, if the model no longer holds what was loaded: a large file is mapped, so writing into
/// it changes the weights. Reading a weight, a run and an export check this themselves.
void requireUnchanged(const Model& model);

struct ExportReport {
    std::vector<std::filesystem::path> files;
    /// What the user should know, such as whether the result is plain ONNX.
    std::vector<std::string> notes;
};

/// Writes `.graph.json` if the path ends so, and otherwise the format of the graph's dialect. Throws Error for what the
/// format cannot spell, naming the node; a failure leaves the destination as it was.
ExportReport exportModel(const Model& model, const std::filesystem::path& path, const Progress& progress = {});
/// The notes that such an export would give, without writing anything. Throws what it would refuse.
std::vector<std::string> previewExport(const Model& model, const std::filesystem::path& path);

}  // namespace graphstep
