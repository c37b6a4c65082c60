#pragma once

#include "core/base/progress.h"
#include "core/formats/pytorch/aliases.h"
#include "core/formats/pytorch/arguments.h"

#include <unordered_map>

namespace graphstep::pytorch {

/// Shared by a graph and its subgraphs.
struct ReadingLimits {
    const Dialect* rules = nullptr;
    const Progress& progress;
    int depth = 0;
};

/// Reads one graph of an exported program. Everything throws Error for a damaged one.
class GraphReader {
public:
    GraphReader(const Json& graph, ReadingLimits& limits);

    TensorMeta metaOf(const std::string& name) const;
    void addInput(const Json& argument);
    void addWeight(const std::string& name, WeightPtr weight, Metadata notes);
    /// Adds an assertion for each size of an input that was exported for a limited range.
    void addRanges(const Json& constraints);
    void readNodes();
    void addOutput(const Json& argument);
    Graph finish() { return m_builder.finish(m_limits.rules); }

private:
    /// The names of one graph in the file. A wrapped graph has its own, though its nodes become ours.
    struct Scope {
        const Json* graph = nullptr;
        std::unordered_map<std::string, TensorId> tensors;
    };

    TensorId tensorNamed(const std::string& name);
    void define(const std::string& name, TensorId tensor) { m_scope.tensors[name] = tensor; }
    Argument argumentOf(const std::string& name, const Json& argument);
    std::vector<ValueId> addResults(const Json& node, const PortList* ports);

    void readNode(const Json& node);
    void readOperator(const Json& node, Source source);
    /// A block that only switches gradients or autocast off or on.
    bool readWrapped(const Json& node, std::string_view type);
    void readControlFlow(const Json& node, Source source);
    /// Its last inputs become captures of `captured`, or are passed on after its outputs if `passesOn`.
    Region readSubgraph(const Json& argument, const std::vector<ValueId>& captured, std::size_t passedOn = 0);

    ReadingLimits& m_limits;
    GraphBuilder m_builder;
    Aliases m_aliases{m_builder};
    Scope m_scope;
};

}  // namespace graphstep::pytorch
