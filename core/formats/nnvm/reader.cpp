// Joins a graph with its parameter file, and tells weights from inputs.

#include "core/base/files.h"
#include "core/formats/dialects.h"
#include "core/formats/nnvm/graph_builder.h"
#include "core/formats/nnvm/nnvm.h"
#include "core/formats/nnvm/variables.h"
#include "core/formats/nnvm/weight_files.h"
#include "core/ir/error.h"

#include <fmt/format.h>

#include <set>

namespace graphstep {
namespace {

struct SavedArray {
    WeightPtr weight;
    std::string kind;  ///< arg, aux or nothing.
};

struct SavedArrays {
    std::filesystem::path file;
    std::map<std::string, SavedArray> byName;
    std::string whyNone;
    bool isUnreadable = false;  ///< There is a parameter file, so some of the inputs may really be weights.
};

SavedArrays readSavedArrays(const std::filesystem::path& file) {
    SavedArrays saved{file};
    for (const auto& [name, weight] : readWeightFile(file)) {
        const bool prefixed = name.starts_with("arg:") || name.starts_with("aux:");
        saved.byName[name.substr(prefixed ? 4 : 0)] = {weight, name.substr(0, prefixed ? 3 : 0)};
    }
    return saved;
}

/// `needed` are the variables that are surely weights.
SavedArrays findSavedArrays(Model& model, const Strings& needed) {
    const std::vector<std::filesystem::path> usual = usualWeightFiles(model.path);
    if (usual.size() > 1) {
        Strings names;
        for (const auto& file : usual) names.push_back(file.filename().string());
        if (names.size() > 4) names = {names[0], names[1], "…", names.back()};
        return {.whyNone = fmt::format("{} parameter files could belong to it ({}), so choose one", usual.size(),
                                       fmt::join(names, ", "))};
    }
    const auto readBeside = [&](const std::filesystem::path& file) {
        requireLinksStayInFolder(model.path, file);
        return readSavedArrays(file);
    };
    try {
        if (usual.size() == 1) return readBeside(usual.front());
        if (const auto lone = loneWeightFile(model.path); !lone.empty() && !needed.empty()) {
            SavedArrays saved = readBeside(lone);
            if (std::ranges::all_of(needed, [&](const std::string& name) { return saved.byName.contains(name); })) {
                model.warnings.push_back(fmt::format("the weights were taken from {}, the only parameter file beside "
                                                     "the model, which holds them all",
                                                     lone.filename().string()));
                return saved;
            }
        }
    } catch (const Error& error) {
        return {.whyNone = error.what(), .isUnreadable = true};  // Only a run needs them, so the model still opens.
    }
    return {.whyNone =
                fmt::format("there is no {} beside the model", weightFileFor(model.path, {}).filename().string())};
}

/// Gluon writes these on every parameter, and on no input.
bool isMarkedAsParameter(const Value& variable) {
    return variable.source && variable.source->find("__lr_mult__") && variable.source->find("__wd_mult__");
}

void holdArray(Value& value, const SavedArray& array, const Graph& graph, const char* type) {
    value.kind = Value::Kind::Weight;
    if (array.weight->available()) value.weight = array.weight;
    Source source =
        value.source ? *value.source : Source{.dialect = graph.dialect, .type = type, .version = graph.version};
    if (!array.kind.empty()) source.metadata.emplace_back(arrayKindKey, array.kind);
    value.source = std::make_shared<const Source>(std::move(source));
}

/// Both formats take an input that states no type to be float32, unless the weights call for another.
void giveDefaultTypes(Graph& graph) {
    for (const ValueId id : graph.values()) {
        const Value& value = graph.value(id);
        const DType dtype = value.weight ? value.weight->dtype : value.stored.dtype;
        if (value.kind == Value::Kind::Weight && isFloat(dtype) && dtype != DType::Float32) return;
    }
    for (const ValueId id : graph.inputs)
        if (DType& dtype = graph.value(id).stored.dtype; dtype == DType::Unknown) dtype = DType::Float32;
}

void attachWeights(Model& model, Graph& graph, const LoadOptions& options) {
    const std::vector<PortSpec::Role> roles = variableRoles(graph);
    const auto isWeight = [&](ValueId id) {
        return roles[id.index()] != PortSpec::Role::Data || isMarkedAsParameter(graph.value(id));
    };
    Strings needed;
    for (const ValueId id : graph.inputs)
        if (isWeight(id)) needed.push_back(graph.value(id).name);
    const SavedArrays saved =
        options.weights.empty() ? findSavedArrays(model, needed) : readSavedArrays(options.weights);

    std::set<std::string> matched;
    Strings missing;
    for (const ValueId id : graph.inputs) {
        Value& value = graph.value(id);
        if (const auto found = saved.byName.find(value.name); found != saved.byName.end()) {
            holdArray(value, found->second, graph, variableType);
            matched.insert(value.name);
        } else if (isWeight(id)) {
            value.kind = Value::Kind::Weight;
        }
        if (value.kind == Value::Kind::Weight && !value.weight) missing.push_back(value.name);
    }
    std::erase_if(graph.inputs, [&](ValueId id) { return graph.value(id).kind == Value::Kind::Weight; });
    giveDefaultTypes(graph);

    if (saved.file.empty()) {
        if (!missing.empty() || saved.isUnreadable)
            model.warnings.push_back("its weights are missing: " + saved.whyNone);
        return;
    }
    const std::string fileName = saved.file.filename().string();
    model.metadata.emplace_back(weightFileKey, fileName);
    if (matched.empty() && !saved.byName.empty()) {
        model.warnings.push_back(fmt::format("no array in {} has the name of a variable; its first is '{}'", fileName,
                                             saved.byName.begin()->first));
        return;
    }
    if (!missing.empty())
        model.warnings.push_back(
            fmt::format("{} lacks {} of the weights, such as '{}'", fileName, missing.size(), missing.front()));
    for (const auto& [name, array] : saved.byName)
        if (!matched.contains(name)) holdArray(graph.value(graph.addValue({name})), array, graph, looseArrayType);
}

}  // namespace

void readNnvm(Model& model, const LoadOptions& options, const Progress& progress) {
    const SymbolJson json = parseSymbolJson(model.record.text(), model.warnings);
    Graph graph = graphOf(json, model.rules.get(), model.warnings, progress);
    model.format = graph.dialect;
    if (const auto version = json.mxnetVersion)
        model.metadata.emplace_back("Producer", fmt::format("MXNet {}.{}.{}{}", *version / 10000, *version / 100 % 100,
                                                            *version % 100, json.numpyShapes ? " in NumPy mode" : ""));
    if (json.firstGeneration) model.metadata.emplace_back("Producer", "MXNet 0.8 or earlier");
    if (std::ranges::count(json.nodes, "tvm_op", &SymbolJson::Item::op) > 0)
        model.warnings.emplace_back("it is a compiled graph, whose code is in a library of its own: its shapes are "
                                    "those that the file stores, and it cannot be run");
    attachWeights(model, graph, options);
    model.graph = std::make_shared<const Graph>(std::move(graph));
}

}  // namespace graphstep
