#include "core/runtime/inputs.h"

#include "core/kernels/cast.h"
#include "core/ops/execution.h"
#include "core/ops/identity.h"
#include "core/ops/random.h"
#include "core/runtime/typed_values.h"

#include <fmt/format.h>

#include <map>
#include <unordered_map>

namespace graphstep {
namespace {

using SymbolSizes = std::map<std::string, std::int64_t>;

std::string describeInputs(const Graph& graph, const std::function<Fact(ValueId)>& factOf) {
    constexpr std::size_t shown = 20;
    std::vector<std::string> words;
    for (const ValueId id : std::span(graph.inputs).first(std::min(shown, graph.inputs.size()))) {
        const Fact fact = factOf(id);
        words.push_back(fmt::format("{} ({} {})", graph.value(id).name, nameOf(fact.dtype), fact.shapeText()));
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
    }
    return true;
}

Extents extentsToDraw(const Shape& shape, SymbolSizes& symbols) {
    Extents extents;
    for (const Dim& dim : shape) {
        const std::int64_t usual = usualExtent(extents.size(), shape.size());
        const auto sizeOf = [&](const std::string& symbol) {
            return Dim(symbols.emplace(symbol, usual).first->second);
        };
        extents.push_back(dim.substituted(sizeOf).constant().value_or(usual));
    }
    return extents;
}

/// Integers are 0 or 1, which suit token ids, indices and masks alike; bytes are taken to be pixels.
Tensor drawInput(DType dtype, const Extents& extents, std::int64_t seed) {
    if (dtype == DType::Unknown) dtype = DType::Float32;
    if (!kernels::canCast(DType::Float64, dtype)) return {};
    Random random{.shape = Operand(extents), .dtype = dtype, .seed = seed};
    if (isFloat(dtype)) {
        random.distribution = Distribution::Normal;
    } else {
        random.second = bitSize(dtype) == 8 && dtype != DType::Bool ? 256 : 2;
        random.dtype = DType::Int64;
    }
    return compute(random, {}).cast(dtype);
}

}  // namespace

std::int64_t usualExtent(std::size_t axis, std::size_t rank) {
    return axis == 0 ? 1 : rank == 4 ? 224 : 32;
}

std::vector<std::pair<ValueId, Extents>> seededExtents(const Graph& graph) {
    std::vector<std::pair<ValueId, Extents>> result;
    SymbolSizes symbols;
    for (const ValueId id : graph.inputs)
        if (const auto& shape = graph.value(id).stored.shape) result.emplace_back(id, extentsToDraw(*shape, symbols));
    return result;
}

ValueId findInput(const Graph& graph, std::string_view name) {
    for (const ValueId id : graph.inputs)
        if (graph.value(id).name == name) return id;
    const ValueId id = graph.findValue(name);
    // TensorFlow's users know a node's first output as "name:0".
    if (!id)
        return graph.dialect == "tensorflow" && name.ends_with(":0") ? findInput(graph, name.substr(0, name.find(':')))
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

CompletedInputs completeInputs(const Graph& graph, std::vector<NamedTensor> given,
                               const std::function<Fact(ValueId)>& factOf) {
    const auto expected = [&](ValueId id) {
        const Value& value = graph.value(id);
        if (value.producer) return Fact{value.stored.dtype};
        return value.weight ? Fact{value.weight->dtype} : factOf ? factOf(id) : value.stored;
    };
    SymbolSizes symbols;
    std::vector<bool> isGiven(graph.valueCount());
    const std::vector<ValueId> ids = findInputs(graph, given);
    for (std::size_t index = 0; index < given.size(); ++index) {
        auto& [name, tensor] = given[index];
        const ValueId id = ids[index];
        if (!id) throw Error("there is no input named '{}'; {}", name, describeInputs(graph, expected));
        if (isGiven[id.index()]) throw Error("the input '{}' is given twice", name);
        isGiven[id.index()] = true;
        if (!tensor) continue;
        const Fact fact = expected(id);
        // In these dialects a variable's shape is only a default, often that of training.
        const bool anyShape = graph.dialect == "mxnet" || graph.dialect == "nnvm";
        if (!fitsShape(tensor, fact, symbols) && !anyShape)
            throw Error("the input '{}' is given as {}; {}", name, extentsText(tensor.extents()),
                        describeInputs(graph, expected));
        try {
            tensor = convertedExactly(tensor, fact.dtype);
        } catch (const Error& error) {
            throw Error("the input '{}': {}", name, error.what());
        }
    }

    CompletedInputs result{std::move(given)};
    std::int64_t seed = 0;
    for (const ValueId id : graph.inputs) {
        ++seed;
        const Fact fact = expected(id);
        if (isGiven[id.index()] || !fact.shape) continue;
        const std::string& name = graph.value(id).name;
        try {
            Tensor drawn = drawInput(fact.dtype, extentsToDraw(*fact.shape, symbols), seed);
            if (!drawn) continue;
            result.tensors.push_back({name, std::move(drawn)});
            result.seeded.push_back(name);
        } catch (const Error& error) {
            throw Error("the input '{}' cannot be drawn: {}", name, error.what());
        }
    }
    return result;
}

}  // namespace graphstep
