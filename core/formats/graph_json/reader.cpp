#include "core/base/files.h"
#include "core/formats/graph_json/graph_json.h"
#include "core/formats/graph_json/graph_reader.h"
#include "core/formats/graph_json/spelling.h"
#include "core/formats/rules.h"
#include "core/formats/tensors/tensor_files.h"

#include <climits>

namespace graphstep {
namespace graph_json {
namespace {

void readWeightsFile(ReadContext& reading, const LoadOptions& options) {
    std::filesystem::path path = options.weights.empty() ? besideGraphJson(reading.model.path) : options.weights;
    if (const Json* name = reading.root.find("weights_file"); name && options.weights.empty()) {
        if (!staysInFolder(name->text())) throw name->expected("a file inside the model's folder");
        path = reading.model.path.parent_path() / std::filesystem::path(name->text()).lexically_normal();
    }
    try {
        if (options.weights.empty()) requireLinksStayInFolder(reading.model.path, path);
        for (NamedTensor& named : readTensors(path)) reading.tensors.emplace(named.name, std::move(named.tensor));
    } catch (const Error& error) {
        if (!options.weights.empty()) throw;
        reading.whyNoTensors = error.what();
    }
}

}  // namespace

WeightPtr readWeight(ReadContext& reading, const Json& entry) {
    const Fact declared = readFact(entry);
    const auto extents = declared.extents();
    if (const Json* data = entry.find("data")) {
        if (data->is(Json::Kind::Null)) return nullptr;
        if (declared.shape && !extents)
            throw entry["shape"].error("expected numbers in the shape of a tensor with data");
        return Weight::holding(readElements(*data, readDType(entry["dtype"]), extents));
    }
    const std::string name = entry.textAt("tensor", entry.key());
    if (const auto found = reading.tensors.find(name); found != reading.tensors.end() && !entry.find("missing")) {
        const Tensor& tensor = found->second;
        if ((declared.dtype != DType::Unknown && declared.dtype != tensor.dtype()) ||
            (extents && *extents != tensor.extents()))
            throw entry.error(fmt::format("'{}' is declared as {} {}, but the weights file has {} {}", name,
                                          nameOf(declared.dtype), declared.displayShape(), nameOf(tensor.dtype()),
                                          extentsText(tensor.extents())));
        return Weight::holding(tensor);
    }
    ++reading.missingWeights;
    if (!extents) return nullptr;
    entry.blamed([&] { elementCount(*extents); });
    const std::string cause =
        reading.whyNoTensors.empty() ? fmt::format("the weights file has no '{}'", name) : reading.whyNoTensors;
    return std::make_shared<const Weight>(Weight{declared.dtype, *extents, nullptr, entry.textAt("missing", cause)});
}

int usualVersion(const Source& source, const Graph& graph, const Model& model) {
    if (source.dialect != graph.dialect) return 0;
    if (source.domain.empty()) return graph.version;
    const auto opset = model.opsets.find(source.domain);
    return opset == model.opsets.end() ? 0 : opset->second;
}

}  // namespace graph_json

bool isGraphJsonPath(const std::filesystem::path& path) {
    return lowercaseExtension(path) == ".json" &&
           (lowercaseExtension(path.stem()) == ".graph" || path.stem() == ".graph");
}

std::filesystem::path besideGraphJson(const std::filesystem::path& path, std::string_view ending) {
    std::filesystem::path stem = std::filesystem::path(path).replace_extension();
    if (isGraphJsonPath(path)) stem.replace_extension();
    return stem += ending;
}

bool looksLikeGraphJson(std::string_view bytes) {
    const auto first = bytes.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    const auto has = [&](std::string_view key) { return bytes.find(key) != bytes.npos; };
    if (first == bytes.npos || bytes[first] != '{') return false;
    // A file that lacks only its version is ours too, and is told so.
    const auto firstKey = bytes.substr(std::min(bytes.find('"'), bytes.size()));
    return firstKey.starts_with("\"graphstep\"") ||
           (!has("\"arg_nodes\"") && (has("\"graphstep\"") || (has("\"nodes\"") && has("\"outputs\""))));
}

void readGraphJson(Model& model, const LoadOptions& options, const Progress& progress) {
    using namespace graph_json;
    const Json root = Json::parse(model.record.text());
    if (const Json& version = root["graphstep"]; version.integer() != graphJsonVersion)
        throw version.error(fmt::format("this is version {} of the format, and graphstep reads version {}",
                                        version.integer(), graphJsonVersion));
    root.allowOnly(
        "graphstep, inputs, nodes, outputs, blocks, operators, weights, weights_file, name, dialect, version, "
        "opsets, metadata, functions, tensors, instances, undefined, envelope");
    model.format = "graphstep";
    model.metadata = readMetadata(root.find("metadata"));
    for (const Json& opset : root.membersAt("opsets")) {
        if (opset.integer() < 1 || opset.integer() >= INT_MAX) throw opset.expected("a version");
        model.opsets[opset.key()] = static_cast<int>(opset.integer());
    }
    if (root.find("operators")) {
        // The rules given with --rules come last, so that they win.
        const std::string given = std::exchange(model.rulesText, {});
        addRules(model, model.record.text());
        if (!given.empty()) addRules(model, given);
    }

    ReadContext reading{root, model, progress};
    readWeightsFile(reading, options);
    model.graph = std::make_shared<const Graph>(readMainGraph(reading));
    if (model.graph->dialect == "onnx" && model.graph->version > 0) model.opsets[""] = model.graph->version;
    // A copy, since a reader of these bytes may need them aligned.
    if (const auto envelope = reading.tensors.find(root.textAt("envelope"));
        root.find("envelope") && envelope != reading.tensors.end())
        model.record = SharedBytes::holding(std::string(SharedBytes{envelope->second.bytes()}.text()));
    if (reading.missingWeights > 0)
        model.warnings.push_back(fmt::format("Some weights have no data ({}), so the model cannot run.{}{}",
                                             reading.missingWeights, reading.whyNoTensors.empty() ? "" : " ",
                                             reading.whyNoTensors));
}

}  // namespace graphstep
