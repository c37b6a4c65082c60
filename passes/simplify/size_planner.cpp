#include "passes/simplify/size_planner.h"

#include "core/ir/dim/operation.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/cast.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/shape_of.h"
#include "core/ops/shape/squeeze.h"

namespace graphstep::simplifying {
namespace {

using PlanPtr = SizePlan::Ptr;

constexpr int maxPlanDepth = 6;
constexpr std::size_t maxPlannedSizes = 16;
/// Only the latest of the sizes at hand are tried as operands.
constexpr std::size_t maxOperandsTried = 24;

bool isConstantList(const Shape& sizes) {
    return std::ranges::all_of(sizes, [](const Dim& size) { return size.constant().has_value(); });
}

PlanPtr leafPlan(SizeTensor result, ValueId existing = {}) {
    return std::make_shared<const SizePlan>(SizePlan{std::move(result), existing});
}

/// Null if an input is.
PlanPtr nodePlan(SizeTensor result, OperatorPtr op, std::vector<PlanPtr> inputs) {
    std::set nodes{result.key()};
    for (const PlanPtr& input : inputs) {
        if (!input) return nullptr;
        nodes.insert(input->nodes.begin(), input->nodes.end());
    }
    return std::make_shared<const SizePlan>(
        SizePlan{std::move(result), {}, std::move(op), std::move(inputs), std::move(nodes)});
}

void keepShorter(PlanPtr& best, const PlanPtr& other) {
    if (other && (!best || other->nodes.size() < best->nodes.size())) best = other;
}

/// Where each wanted size is in a list, side by side if they can be. Empty if one is missing.
Shape placesIn(const Shape& list, const Shape& wanted) {
    Shape places;
    const auto run = std::ranges::search(list, wanted);
    for (std::size_t index = 0; index < wanted.size(); ++index) {
        const auto found =
            run.empty() ? std::ranges::find(list, wanted[index]) : run.begin() + static_cast<std::ptrdiff_t>(index);
        if (found == list.end()) return {};
        places.emplace_back(found - list.begin());
    }
    return places;
}

/// The ways to get a size by one operation from sizes at hand and numbers.
std::vector<DimOperation> operationsFrom(std::span<const Dim> atHand, const Dim& wanted) {
    using enum DimOperation::Kind;
    std::vector<DimOperation> ways;
    const Strings symbols = wanted.symbols();
    const auto isOperand = [&](const Dim& size) { return size.constant() || std::ranges::count(atHand, size) > 0; };
    for (const Dim& size : atHand) {
        if (size == wanted || !std::ranges::includes(symbols, size.symbols())) continue;
        if (const Dim rest = wanted - size; isOperand(rest)) ways.push_back({Add, size, rest});
        if (const Dim whole = wanted + size; isOperand(whole)) ways.push_back({Subtract, whole, size});
        if (const Dim factor = floorDiv(wanted, size); isOperand(factor) && factor * size == wanted)
            ways.push_back({Multiply, size, factor});
        constexpr std::int64_t probe = 1 << 20;
        const auto large = [](const Dim& dim) {
            return dim.substituted([](const std::string&) { return Dim(probe); }).constant();
        };
        if (const auto top = large(size), bottom = large(wanted); top && bottom > 0)
            if (const std::int64_t divisor = (*top + *bottom / 2) / *bottom;
                divisor > 1 && floorDiv(size, divisor) == wanted)
                ways.push_back({FloorDivide, size, divisor});
    }
    return ways;
}

BinaryFunction functionFor(DimOperation::Kind kind) {
    using enum BinaryFunction;
    constexpr BinaryFunction functions[] = {Add, Sub, Mul, Div, Min, Max};
    return functions[static_cast<int>(kind)];
}

/// A Shape node keeps a tensor from being merged away, so it is better put on one that would stay anyway.
int rankAsSource(const WorkingGraph& graph, ValueId tensor) {
    const Operator* op = graph.op(graph.producer(tensor));
    if (!op) return 0;
    return op->category() == Category::Activation || op->category() == Category::Pooling ? 1 : 2;
}

}  // namespace

std::optional<SizeTensor> SizeTensor::of(const Fact& fact) {
    if (fact.exact() || !fact.rank() || fact.rank() > 1 || (fact.dtype != DType::Int64 && fact.dtype != DType::Int32))
        return std::nullopt;
    std::optional<Shape> sizes = sizesIn(fact);
    return sizes ? std::optional(SizeTensor{fact.dtype, fact.rank() == 0, std::move(*sizes)}) : std::nullopt;
}

std::string SizeTensor::key() const {
    return fmt::format("{} {}", nameOf(dtype), isScalar ? sizes.front().display() : listText(sizes));
}

SizePlanner::SizePlanner(WorkingGraph& graph) : m_graph(graph) {
    const auto canSpell = [&](const ShapeOf& op) {
        return spell(graph.edits().operators(), makeOperator(op), {ValueId(0)}).has_value();
    };
    if (canSpell({.dtype = DType::Int32})) m_shapeType = DType::Int32;
    m_hasShapeRanges = canSpell({1, 2, m_shapeType});
}

void SizePlanner::noteOpenSizes(const Shape& sizes) {
    for (const Dim& size : sizes)
        if (!size.constant() && std::ranges::count(m_openSizes, size) == 0) m_openSizes.push_back(size);
}

void SizePlanner::addSource(ValueId tensor) {
    const Fact& fact = m_graph.fact(tensor);
    if (!fact.shapeKnown() || fact.extents()) return;
    const Source source{tensor, *fact.shape, rankAsSource(m_graph, tensor)};
    const auto [known, isNew] = m_sourceByShape.emplace(listText(source.shape), m_sources.size());
    if (isNew) {
        m_sources.push_back(source);
        noteOpenSizes(source.shape);
    } else if (source.rank < m_sources[known->second].rank) {
        m_sources[known->second] = source;
    }
}

void SizePlanner::addComputed(ValueId value, const SizeTensor& sizes) {
    if (computed(sizes.key())) return;
    m_computedByKey[sizes.key()] = value;
    m_computed.emplace_back(value, sizes);
    noteOpenSizes(sizes.sizes);
}

ValueId SizePlanner::computed(const std::string& key) const {
    const auto found = m_computedByKey.find(key);
    return found != m_computedByKey.end() && m_graph.now().has(found->second) ? found->second : ValueId();
}

PlanPtr SizePlanner::plan(const SizeTensor& wanted) {
    m_planned.clear();
    if (PlanPtr found = atHand(wanted)) return found;
    if (wanted.sizes.size() > maxPlannedSizes) return nullptr;
    if (wanted.dtype == m_shapeType) return best(wanted, 0);
    return nodePlan(wanted, makeOperator(Cast{wanted.dtype}), {best({m_shapeType, wanted.isScalar, wanted.sizes}, 0)});
}

PlanPtr SizePlanner::atHand(const SizeTensor& wanted) const {
    const ValueId value = computed(wanted.key());
    return value || isConstantList(wanted.sizes) ? leafPlan(wanted, value) : nullptr;
}

PlanPtr SizePlanner::best(const SizeTensor& wanted, int depth) {
    if (PlanPtr found = atHand(wanted)) return found;
    // The entry is null while it is planned, so that no plan leads back to itself.
    const auto [entry, isNew] = m_planned.emplace(wanted.key(), nullptr);
    if (!isNew) return entry->second;
    PlanPtr plan = picked(wanted);
    if (depth < maxPlanDepth && (!plan || plan->nodes.size() > 1))
        keepShorter(plan, wanted.sizes.size() == 1 ? calculated(wanted, depth) : joined(wanted, depth));
    return entry->second = plan;
}

PlanPtr SizePlanner::shapeOf(const Source& source, std::size_t first, std::size_t end) const {
    const SizeTensor part{m_shapeType,
                          false,
                          {source.shape.begin() + static_cast<std::ptrdiff_t>(first),
                           source.shape.begin() + static_cast<std::ptrdiff_t>(end)}};
    if (PlanPtr found = atHand(part)) return found;
    const ShapeOf op{static_cast<std::int64_t>(first),
                     end < source.shape.size() ? std::optional(static_cast<std::int64_t>(end)) : std::nullopt,
                     m_shapeType};
    return nodePlan(part, makeOperator(op), {leafPlan({}, source.tensor)});
}

/// Takes the sizes out of one list, or out of one tensor's shape.
PlanPtr SizePlanner::picked(const SizeTensor& wanted) const {
    const auto gathered = [&](const PlanPtr& list, const Shape& places) {
        return nodePlan(wanted, makeOperator(Gather{}), {list, leafPlan({m_shapeType, wanted.isScalar, places})});
    };
    PlanPtr plan;
    for (const auto& [value, list] : m_computed) {
        const Shape places =
            list.dtype == wanted.dtype && m_graph.now().has(value) ? placesIn(list.sizes, wanted.sizes) : Shape();
        if (places.empty() || (list.isScalar && wanted.sizes.size() > 1)) continue;
        if (!list.isScalar) return gathered(leafPlan(list, value), places);
        keepShorter(plan, nodePlan(wanted, makeOperator(Unsqueeze{Operand(Ints{0})}), {leafPlan(list, value)}));
    }
    for (int rank = 0; rank <= 2; ++rank)
        for (const Source& source : m_sources) {
            const Shape places = source.rank == rank && m_graph.now().has(source.tensor)
                                     ? placesIn(source.shape, wanted.sizes)
                                     : Shape();
            if (places.empty()) continue;
            const std::size_t first = *places.front().constant();
            const bool isRun = !std::ranges::search(source.shape, wanted.sizes).empty();
            if (!wanted.isScalar && isRun && (m_hasShapeRanges || places.size() == source.shape.size()))
                keepShorter(plan, shapeOf(source, first, first + places.size()));
            else
                keepShorter(plan, gathered(shapeOf(source, 0, source.shape.size()), places));
        }
    return plan;
}

/// A Concat of shorter lists.
PlanPtr SizePlanner::joined(const SizeTensor& wanted, int depth) {
    struct Prefix {
        std::vector<PlanPtr> parts;
        std::set<std::string> nodes;
    };
    const std::size_t count = wanted.sizes.size();
    std::vector<std::optional<Prefix>> prefixes(count + 1);
    prefixes[0].emplace();
    for (std::size_t end = 1; end <= count; ++end)
        for (std::size_t first = end == count ? 1 : 0; first < end; ++first) {
            if (!prefixes[first]) continue;
            const SizeTensor part{wanted.dtype,
                                  false,
                                  {wanted.sizes.begin() + static_cast<std::ptrdiff_t>(first),
                                   wanted.sizes.begin() + static_cast<std::ptrdiff_t>(end)}};
            PlanPtr plan = end - first == 1 ? best(part, depth + 1) : atHand(part);
            if (!plan && end - first > 1) plan = picked(part);
            if (!plan) continue;
            Prefix longer = *prefixes[first];
            longer.parts.push_back(plan);
            longer.nodes.insert(plan->nodes.begin(), plan->nodes.end());
            const auto cost = [](const Prefix& prefix) { return std::pair(prefix.nodes.size(), prefix.parts.size()); };
            if (!prefixes[end] || cost(longer) < cost(*prefixes[end])) prefixes[end] = std::move(longer);
        }
    return prefixes[count] ? nodePlan(wanted, makeOperator(Concat{}), prefixes[count]->parts) : nullptr;
}

PlanPtr SizePlanner::calculated(const SizeTensor& wanted, int depth) {
    std::vector<DimOperation> ways = operationsFrom(
        std::span(m_openSizes).last(std::min(m_openSizes.size(), maxOperandsTried)), wanted.sizes.front());
    if (const auto outermost = outermostOperation(wanted.sizes.front())) ways.push_back(*outermost);
    PlanPtr plan;
    for (const auto& [kind, left, right] : ways) {
        // Runtimes round a quotient toward zero.
        if (kind == DimOperation::Kind::FloorDivide &&
            !(m_graph.facts().isAtLeast(left, 0) && m_graph.facts().isAtLeast(right, 1)))
            continue;
        const PlanPtr first = best({wanted.dtype, wanted.isScalar, {left}}, depth + 1);
        const PlanPtr second = first ? best({wanted.dtype, wanted.isScalar, {right}}, depth + 1) : nullptr;
        keepShorter(plan, nodePlan(wanted, makeOperator(Elementwise{functionFor(kind)}), {first, second}));
    }
    return plan;
}

ValueId SizePlanner::build(Patch& patch, const SizePlan& plan, const std::string& name,
                           std::map<std::string, std::pair<ValueId, SizeTensor>>& added) const {
    if (plan.existing) return plan.existing;
    const SizeTensor& result = plan.result;
    if (!plan.op) {
        Ints numbers;
        for (const Dim& size : result.sizes) numbers.push_back(*size.constant());
        return patch.constant(
            name + "_constant",
            Tensor::of(result.isScalar ? Extents() : Extents{std::ssize(numbers)}, numbers).cast(result.dtype));
    }
    if (const auto found = added.find(result.key()); found != added.end()) return found->second.first;
    std::vector<ValueId> inputs;
    inputs.reserve(plan.inputs.size());
    for (const PlanPtr& input : plan.inputs) inputs.push_back(build(patch, *input, name, added));
    const std::string_view family = plan.op->as<ShapeOf>()       ? "Shape"
                                    : plan.op->as<Elementwise>() ? "size"
                                                                 : plan.op->family();
    const ValueId value = patch.add(fmt::format("{}_{}", name, family), plan.op, inputs);
    std::vector<Element> elements;
    for (const Dim& size : result.sizes) elements.push_back({size});
    patch.setContents(value, std::move(elements));
    added.emplace(result.key(), std::pair(value, result));
    return value;
}

}  // namespace graphstep::simplifying
