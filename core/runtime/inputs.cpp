#include "core/runtime/inputs.h"

#include "core/ops/shape/identity.h"
#include "core/runtime/typed_values.h"

#include <fmt/format.h>

#include "core/ir/dialect.h"
#include "core/ir/dim/linear.h"
#include "core/ir/error.h"
#include "core/ir/state_variable.h"
#include <unordered_map>

namespace graphstep {
namespace {

std::string describeInputs(const Graph& graph) {
    constexpr std::size_t shown = 20;
    std::vector<std::string> words;
    for (const ValueId id : std::span(graph.inputs).first(std::min(shown, graph.inputs.size()))) {
        const Fact& fact = graph.value(id).stored;
        words.push_back(fmt::format("{} ({} {})", graph.value(id).name, nameOf(fact.dtype), fact.displayShape()));
    }
    if (graph.inputs.size() > shown) words.push_back(fmt::format("and {} more", graph.inputs.size() - shown));
    return words.empty() ? "the model takes no input" : fmt::format("the model takes {}", fmt::join(words, ", "));
}

/// Also learns the sizes of the shape's symbols, for the inputs that will be drawn.
bool fitsShape(const Tensor& tensor, const Fact& fact, SymbolSizes& symbols) {
    if (!fact.shape || tensor.isSequence()) return true;
    if (fact.rank() != tensor.rank()) return false;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        const Dim& dim = (*fact.shape)[axis];
        const std::int64_t extent = tensor.extents()[axis];
        if (dim.constant().value_or(extent) != extent) return false;
        if (const auto symbol = dim.symbolName()) symbols.emplace(*symbol, extent);
        if (const auto solved = dim.isCompound() ? solveForSymbol(dim, extent) : std::nullopt) symbols.insert(*solved);
    }
    return true;
}

}  // namespace

ValueId findInput(const Graph& graph, std::string_view name) {
    for (const ValueId id : graph.inputs)
        if (graph.value(id).name == name) return id;
    for (const ValueId id : graph.inputs)
        if (const Source* notes = graph.value(id).source.get();
            notes && notes->find(signatureNameAttribute) && textOf(*notes->find(signatureNameAttribute)) == name)
            return id;
    const ValueId id = graph.findValue(name);
    if (!id)
        return traitsOf(graph.dialect).numbersFirstOutputs && name.ends_with(":0")
                   ? findInput(graph, name.substr(0, name.find(':')))
                   : id;
    const NodeId producer = graph.value(id).producer;
    const Operator* op = producer ? graph.node(producer).meaning.op.get() : nullptr;
    return graph.value(id).kind == Value::Kind::Weight || (op && op->as<DefaultedInput>()) ? id : ValueId();
}

std::vector<ValueId> findInputs(const Graph& graph, const std::vector<NamedTensor>& given) {
    std::unordered_map<std::string_view, ValueId> byName;
    for (const ValueId id : graph.inputs) byName.emplace(graph.value(id).name, id);
    std::vector<ValueId> ids;
    ids.reserve(given.size());
    for (const auto& [name, tensor] : given)
        ids.push_back(byName.contains(name) ? byName[name] : findInput(graph, name));
    return ids;
}

CheckedInputs checkInputs(const Graph& graph, std::vector<NamedTensor> given) {
    const auto expected = [&](ValueId id) {
        const Value& value = graph.value(id);
        if (value.producer) return Fact{value.stored.dtype};
        return value.weight ? Fact{value.weight->dtype} : value.stored;
    };
    SymbolSizes symbols;
    std::vector<bool> isGiven(graph.valueCount());
    const std::vector<ValueId> ids = findInputs(graph, given);
    for (std::size_t index = 0; index < given.size(); ++index) {
        auto& [name, tensor] = given[index];
        const ValueId id = ids[index];
        if (!id) throw Error("there is no input named '{}'; {}", name, describeInputs(graph));
        if (isGiven[id.index()]) throw Error("the input '{}' is given twice", name);
        isGiven[id.index()] = true;
        name = graph.value(id).name;
        if (!tensor) continue;
        const Fact fact = expected(id);
        if (!fitsShape(tensor, fact, symbols) && !traitsOf(graph.dialect).inputShapesAreDefaults)
            throw Error("the input '{}' is given as {}; {}", name, extentsText(tensor.extents()),
                        describeInputs(graph));
        try {
            tensor = convertedExactly(tensor, fact.dtype);
        } catch (const Error& error) {
            throw Error("the input '{}': {}", name, error.what());
        }
    }
    return {std::move(given), std::move(symbols)};
}

}  // namespace graphstep
