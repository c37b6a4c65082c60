#include "core/runtime/diagnosis.h"

#include "core/ir/error.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/elementwise.h"
#include "core/ops/shape/pad.h"

#include <cmath>
#include <map>

namespace graphstep {
namespace {

kernels::Statistics statisticsIn(const RunRecord& record, ValueId value) {
    if (!value) return {};
    const std::optional<Observation>& seen = record.values[value.index()];
    return seen ? seen->statistics : kernels::Statistics();
}

/// What it means that a node's result is not finite when its operands are.
Origin::Kind kindOfMaker(const Node& node) {
    if (!node.source->regions().empty()) return Origin::Kind::Nested;
    if (!node.meaning.op) return Origin::Kind::Computed;
    const Operator& op = *node.meaning.op;
    const auto* pointwise = op.as<Elementwise>();
    const bool hasSuchScalar = pointwise && pointwise->scalar && !std::isfinite(*pointwise->scalar);
    const bool onlyFills = op.category() == Category::Constant || op.as<Pad>();
    return hasSuchScalar || onlyFills ? Origin::Kind::Constant : Origin::Kind::Computed;
}

/// Whether -Inf among its operands can come out as +Inf. If not, as for Exp, that +Inf began in the node.
bool mayTurnSigns(const Node& node) {
    if (!node.meaning.op || !node.source->regions().empty()) return false;
    if (const auto* pointwise = node.meaning.op->as<Elementwise>()) return pointwise->function != BinaryFunction::Add;
    const auto* unary = node.meaning.op->as<Unary>();
    if (!unary) return true;
    return unary->function != kernels::UnaryFunction::Exp && unary->function != kernels::UnaryFunction::Expm1;
}

bool onlyAddsOrCasts(const Node& node) {
    const auto* pointwise = node.meaning.op ? node.meaning.op->as<Elementwise>() : nullptr;
    return pointwise ? pointwise->function == BinaryFunction::Add : node.meaning.op && node.meaning.op->as<Cast>();
}

bool holdsFiniteMask(const Observation& seen) {
    const kernels::Statistics& numbers = seen.statistics;
    if (seen.dtype == DType::Float16) return numbers.min == -largestFloat16;
    return numbers.min <= -1e8 && numbers.max < largestFloat16;
}

bool broadcastsLikeNumPy(const Operator& op) {
    const auto* pointwise = op.as<Elementwise>();
    return op.as<Unary>() || op.as<Cast>() ||
           (pointwise &&
            (pointwise->broadcasting == Broadcasting::Mutual || pointwise->broadcasting == Broadcasting::None));
}

double realAt(const Tensor& tensor, std::int64_t place) {
    const std::size_t width = byteSize(tensor.dtype());
    Tensor one = Tensor::allocate(tensor.dtype(), {});
    std::ranges::copy(tensor.bytes().subspan(place * width, width), one.writableBytes().begin());
    return one.reals().front();
}

double broadcastRealAt(const Tensor& tensor, const Ints& index) {
    std::int64_t place = 0;
    const std::size_t skipped = index.size() - tensor.extents().size();
    for (int axis = 0; axis < tensor.rank(); ++axis)
        place = place * tensor.extents()[axis] + (tensor.extents()[axis] == 1 ? 0 : index[skipped + axis]);
    return realAt(tensor, place);
}

FaultyElement elementWithOperands(std::int64_t place, double result, const Extents& extents,
                                  const std::vector<Tensor>& operands) {
    FaultyElement element{.index = Ints(extents.size()), .result = result};
    for (std::size_t axis = extents.size(); axis-- > 0; place /= extents[axis])
        element.index[axis] = place % extents[axis];
    for (const Tensor& operand : operands) element.operands.push_back(broadcastRealAt(operand, element.index));
    return element;
}

bool shapeAdmits(const Shape& shape, const Extents& extents, const std::map<std::string, std::int64_t>& symbols) {
    const auto sizeOf = [&](const std::string& symbol) -> std::optional<Dim> {
        const auto found = symbols.find(symbol);
        if (found == symbols.end()) return std::nullopt;
        return Dim(found->second);
    };
    return std::ranges::equal(shape, extents, [&](const Dim& dim, std::int64_t extent) {
        return dim.substituted(sizeOf).constant().value_or(extent) == extent;
    });
}

}  // namespace

void observeSuspectWeights(Executor& executor, RunRecord& record, const Progress& progress) {
    const Graph& graph = *executor.graph();
    const auto isSuspect = [&](ValueId output) {
        const kernels::Statistics seen = statisticsIn(record, output);
        return seen.finite() < seen.count;
    };
    for (const NodeId id : record.order) {
        if (std::ranges::none_of(graph.node(id).outputs, isSuspect)) continue;
        for (const ValueId input : graph.node(id).inputs) {
            progress.checkpoint();
            const WeightPtr weight = input && !record.values[input.index()] ? graph.value(input).weight : nullptr;
            if (weight && weight->available() && isFloat(weight->dtype))
                record.values[input.index()] = observe(weight->load());
        }
    }
}

Diagnosis::Diagnosis(const Graph& graph, const RunRecord& record)
    : m_graph(graph), m_record(record), m_nans(graph.valueCount()), m_infinities(graph.valueCount()) {
    for (const ValueId id : graph.values()) {
        if (graph.value(id).producer) continue;
        const Origin given{graph.value(id).weight ? Origin::Kind::Constant : Origin::Kind::Input, id};
        if (statisticsIn(record, id).nans > 0) m_nans[id.index()] = given;
        if (statisticsIn(record, id).infinities() > 0) m_infinities[id.index()] = given;
    }
    for (const NodeId id : record.order)
        for (const ValueId output : graph.node(id).outputs) {
            const kernels::Statistics seen = statisticsIn(record, output);
            if (seen.nans > 0) m_nans[output.index()] = nanOrigin(graph.node(id), output);
            if (seen.infinities() > 0) m_infinities[output.index()] = infinityOrigin(graph.node(id), output);
        }
}

Origin Diagnosis::nanOrigin(const Node& node, ValueId output) const {
    for (const ValueId input : node.inputs)
        if (input && nan(input).first) return nan(input);
    return {kindOfMaker(node), output};
}

Origin Diagnosis::infinityOrigin(const Node& node, ValueId output) const {
    Origin inherited;
    bool readsPositive = false;
    for (const ValueId input : node.inputs) {
        if (!input || !infinity(input).first) continue;
        readsPositive = readsPositive || statisticsIn(m_record, input).positiveInfinities > 0;
        // A mask must not hide an overflow that arrives beside it.
        if (!inherited.first || inherited.kind == Origin::Kind::Constant) inherited = infinity(input);
    }
    const bool overflows =
        statisticsIn(m_record, output).positiveInfinities > 0 && !readsPositive && !mayTurnSigns(node);
    if (inherited.first && !overflows) return inherited;
    // The lowest number of a type serves as a mask too, and becomes -inf when added to or cast.
    if (statisticsIn(m_record, output).positiveInfinities == 0 && onlyAddsOrCasts(node))
        for (const ValueId input : node.inputs)
            if (input && m_record.values[input.index()] && holdsFiniteMask(*m_record.values[input.index()]))
                return {Origin::Kind::Constant, input};
    return {kindOfMaker(node), output};
}

ValueId Diagnosis::firstInfinity() const {
    for (const NodeId id : m_record.order)
        for (const ValueId output : m_graph.node(id).outputs)
            if (output && infinity(output).first == output && infinity(output).kind != Origin::Kind::Constant)
                return output;
    return {};
}

std::string Diagnosis::conditionMet(NodeId node, const BreakConditions& conditions) const {
    for (const ValueId output : m_graph.node(node).outputs) {
        if (!output) continue;
        if (conditions.nan && nan(output).first == output) return "makes a NaN";
        if (conditions.infinity && infinity(output).first == output && infinity(output).kind != Origin::Kind::Constant)
            return "makes an infinity";
        const std::optional<Observation>& seen = m_record.values[output.index()];
        if (!seen) continue;
        const double size = std::fmax(-seen->statistics.min, seen->statistics.max);
        if (conditions.beyondFloat16 && isFloat(seen->dtype) && size > largestFloat16)
            return fmt::format("reaches a magnitude of {:.6g}, and float16 ends at {}", size, largestFloat16);
        if (conditions.magnitude && size > *conditions.magnitude)
            return fmt::format("reaches a magnitude of {:.6g}, above {:.6g}", size, *conditions.magnitude);
    }
    return {};
}

std::vector<FaultyElement> faultyElements(Executor& executor, NodeId node, std::size_t most, const Progress& progress) {
    const Node& maker = executor.graph()->node(node);
    if (!maker.meaning.op || !broadcastsLikeNumPy(*maker.meaning.op) || maker.source->wrapping ||
        maker.outputs.empty() || !maker.outputs[0])
        return {};
    const Tensor result = executor.tensor(maker.outputs[0], progress);
    std::vector<Tensor> operands;
    for (const int position : maker.meaning.dataInputs) {
        if (position < 0 || position >= maker.portCount() || !maker.inputs[position]) return {};
        const Tensor& operand = operands.emplace_back(executor.tensor(maker.inputs[position], progress));
        if (operand.rank() > result.rank() || byteSize(operand.dtype()) == 0) return {};
        for (int back = 1; back <= operand.rank(); ++back)
            if (const std::int64_t extent = operand.extents()[operand.rank() - back];
                extent != 1 && extent != result.extents()[result.rank() - back])
                return {};
    }
    const Tensor wide = result.cast(result.dtype() == DType::Float64 ? DType::Float64 : DType::Float32);
    std::vector<FaultyElement> found;
    for (std::int64_t place = 0; place < wide.count() && found.size() < most; ++place) {
        const double number =
            wide.dtype() == DType::Float64 ? wide.elements<double>()[place] : wide.elements<float>()[place];
        if (std::isfinite(number)) continue;
        progress.checkpoint();
        FaultyElement element = elementWithOperands(place, number, result.extents(), operands);
        const auto explains = [&](double operand) {
            return std::isnan(number) ? std::isnan(operand) : !std::isfinite(operand);
        };
        if (std::ranges::none_of(element.operands, explains)) found.push_back(std::move(element));
    }
    return found;
}

std::vector<ShapeSurprise> shapeSurprises(const Graph& graph, const RunRecord& record,
                                          const std::function<Fact(ValueId)>& inferred) {
    std::map<std::string, std::int64_t> symbols;
    std::vector<bool> differs(graph.valueCount());
    std::vector<ShapeSurprise> surprises;
    const auto check = [&](ValueId id, bool isInput, bool isExplained) {
        if (!id) return;
        const std::optional<Observation>& seen = record.values[id.index()];
        const Fact fact = seen && !seen->isSequence ? inferred(id) : Fact();
        differs[id.index()] = isExplained;
        if (!seen || !fact.shape || isExplained) return;
        for (std::size_t axis = 0; isInput && axis < std::min(fact.shape->size(), seen->extents.size()); ++axis)
            if (const auto symbol = (*fact.shape)[axis].symbolName()) symbols.emplace(*symbol, seen->extents[axis]);
        if (shapeAdmits(*fact.shape, seen->extents, symbols)) return;
        differs[id.index()] = true;
        surprises.push_back({id, fmt::format("is {} in this run, but was inferred as {}", extentsText(seen->extents),
                                             fact.displayShape())});
    };
    for (const ValueId id : graph.inputs) check(id, true, false);
    for (const NodeId id : record.order) {
        const bool isExplained =
            std::ranges::any_of(graph.node(id).inputs, [&](ValueId input) { return input && differs[input.index()]; });
        for (const ValueId output : graph.node(id).outputs) check(output, false, isExplained);
    }
    return surprises;
}

}  // namespace graphstep
