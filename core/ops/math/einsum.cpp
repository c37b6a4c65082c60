#include "core/ops/math/einsum.h"

#include "core/kernels/copy.h"
#include "core/ops/layers.h"
#include "core/ops/lowering.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/reduce.h"
#include "core/ops/movement.h"

#include <map>

namespace graphstep {
namespace {

/// A letter's code, or -n for the nth axis from the end of an ellipsis.
using EinsumLabels = std::vector<int>;

struct EinsumTerms {
    std::vector<EinsumLabels> operands;
    EinsumLabels result;
};

EinsumLabels einsumLabels(std::string_view term, int ellipsisAxes) {
    EinsumLabels labels;
    const std::size_t ellipsis = term.find("...");
    for (std::size_t at = 0; at < term.size(); at += at == ellipsis ? 3 : 1) {
        if (at == ellipsis)
            for (int label = -ellipsisAxes; label < 0; ++label) labels.push_back(label);
        else if ((term[at] | 32) >= 'a' && (term[at] | 32) <= 'z')
            labels.push_back(term[at]);
        else
            throw Error("the term '{}' may hold only letters and one ellipsis", term);
    }
    return labels;
}

EinsumTerms parseEinsum(std::string equation, const std::vector<int>& ranks) {
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::string operands = equation.substr(0, arrow) + ',';
    if (std::ranges::count(operands, ',') != ranks.size())
        throw Error("the equation '{}' does not have a term for each of {} inputs", equation, ranks.size());
    EinsumTerms terms;
    std::map<int, int> uses;
    std::size_t start = 0;
    int widest = 0;
    for (const int rank : ranks) {
        const std::string term = operands.substr(start, operands.find(',', start) - start);
        start += term.size() + 1;
        const int spare = rank - static_cast<int>(einsumLabels(term, 0).size());
        if (terms.operands.emplace_back(einsumLabels(term, spare)).size() != rank)
            throw Error("the term '{}' does not fit a tensor of {} axes", term, rank);
        widest = std::max(widest, spare);
        for (const int label : terms.operands.back()) ++uses[label];
    }
    if (arrow != std::string::npos) terms.result = einsumLabels(equation.substr(arrow + 2), widest);
    for (const auto& [label, count] : uses)
        if (arrow == std::string::npos && (label < 0 || count == 1)) terms.result.push_back(label);
    for (const int label : terms.result)
        if (!uses.contains(label) || std::ranges::count(terms.result, label) > 1)
            throw Error("the result's letter {} must come from an input, and only once", static_cast<char>(label));
    return terms;
}

struct LabelledTensor {
    Tensor tensor;
    EinsumLabels labels;
};

/// With one axis for each group of labels. Takes diagonals, and repeats along labels that it lacks.
Tensor groupedBy(const LabelledTensor& from, const std::vector<EinsumLabels>& groups,
                 const std::map<int, std::int64_t>& sizes) {
    Extents extents;
    Extents joined;
    Ints strides;
    for (const EinsumLabels& group : groups) {
        for (const int label : group) {
            extents.push_back(sizes.at(label));
            std::int64_t stride = 0;
            for (int axis = 0; axis < from.tensor.rank(); ++axis) {
                const std::int64_t extent = from.tensor.extents()[axis];
                stride = stride * extent + (from.labels[axis] == label && extent != 1 ? 1 : 0);
            }
            strides.push_back(stride);
        }
        joined.push_back(elementCount(std::span(extents).last(group.size())));
    }
    Tensor result = Tensor::allocate(from.tensor.dtype(), joined);
    kernels::stridedCopy(extents, from.tensor.view(), {0, strides}, result.target(), {0, stridesOf(extents)});
    return result;
}

/// One batched matrix product, which sums over every label that is not `needed`.
LabelledTensor contractPair(const LabelledTensor& left, const LabelledTensor& right, const EinsumLabels& needed,
                            const std::map<int, std::int64_t>& sizes) {
    EinsumLabels batch, rows, columns, summed;
    for (const auto& [label, size] : sizes) {
        const bool onLeft = std::ranges::count(left.labels, label) > 0;
        const bool onRight = std::ranges::count(right.labels, label) > 0;
        if (!onLeft && !onRight) continue;
        (std::ranges::count(needed, label) == 0 ? summed
         : !onRight                             ? rows
         : !onLeft                              ? columns
                                                : batch)
            .push_back(label);
    }
    const Tensor product = compute(
        MatMul{}, {groupedBy(left, {batch, rows, summed}, sizes), groupedBy(right, {batch, summed, columns}, sizes)});
    batch.insert(batch.end(), rows.begin(), rows.end());
    batch.insert(batch.end(), columns.begin(), columns.end());
    Extents extents;
    for (const int label : batch) extents.push_back(sizes.at(label));
    return {product.reshaped(extents), batch};
}

/// An operand of a lowering, in which no label stands twice.
struct LabelledValue {
    bool has(int label) const { return std::ranges::count(labels, label) > 0; }
    Dim sizeOf(const Lowering& lowering, int label) const {
        return lowering.shape(value)[std::ranges::find(labels, label) - labels.begin()];
    }

    ValueId inOrder(Lowering& lowering, const EinsumLabels& wanted) const {
        Ints order;
        for (const int label : wanted) order.push_back(std::ranges::find(labels, label) - labels.begin());
        return lowering.transpose(value, order);
    }

    /// Sums over the labels that are not `needed`.
    void keepOnly(Lowering& lowering, const EinsumLabels& needed) {
        Ints axes;
        for (int axis = 0; axis < labels.size(); ++axis)
            if (std::ranges::count(needed, labels[axis]) == 0) axes.push_back(axis);
        if (!axes.empty()) value = lowering.add(Reduce{Reduction::Sum, Operand(axes), false}, {value});
        std::erase_if(labels, [&](int label) { return std::ranges::count(needed, label) == 0; });
    }

    /// With an axis for each label of `batch`, and one for each of the two groups.
    ValueId asMatrices(Lowering& lowering, EinsumLabels batch, const EinsumLabels& rows,
                       const EinsumLabels& columns) const {
        Shape shape;
        for (const int label : batch) shape.push_back(sizeOf(lowering, label));
        for (const EinsumLabels* group : {&rows, &columns}) {
            Dim& size = shape.emplace_back(1);
            for (const int label : *group) size = size * sizeOf(lowering, label);
            batch.insert(batch.end(), group->begin(), group->end());
        }
        return lowering.reshape(inOrder(lowering, batch), shape);
    }

    ValueId value;
    EinsumLabels labels;
};

EinsumLabels bothLabels(EinsumLabels first, const EinsumLabels& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

LabelledValue productOfPair(Lowering& lowering, LabelledValue left, LabelledValue right, const EinsumLabels& needed) {
    left.keepOnly(lowering, bothLabels(needed, right.labels));
    right.keepOnly(lowering, bothLabels(needed, left.labels));
    EinsumLabels batch, rows, columns, summed;
    for (const int label : left.labels)
        (!right.has(label) ? rows : std::ranges::count(needed, label) > 0 ? batch : summed).push_back(label);
    std::ranges::copy_if(right.labels, std::back_inserter(columns), [&](int label) { return !left.has(label); });
    const ValueId product = lowering.add(
        MatMul{}, {left.asMatrices(lowering, batch, rows, summed), right.asMatrices(lowering, batch, summed, columns)});
    Shape shape(lowering.shape(product).begin(), lowering.shape(product).end() - 2);
    for (const int label : rows) shape.push_back(left.sizeOf(lowering, label));
    for (const int label : columns) shape.push_back(right.sizeOf(lowering, label));
    return {lowering.reshape(product, shape), bothLabels(bothLabels(batch, rows), columns)};
}

}  // namespace

void Einsum::infer(Inference& facts) const {
    facts.sameType(facts.ports());
    const Ports inputs = facts.inputs();
    std::vector<int> ranks;
    for (const Port& input : inputs) {
        if (!input.rank()) return;
        ranks.push_back(*input.rank());
    }
    const EinsumTerms terms = parseEinsum(equation, ranks);
    std::map<int, Size> sizes;
    for (std::size_t index = 0; index < inputs.size(); ++index)
        for (int axis = 0; axis < ranks[index]; ++axis)
            if (const auto [known, added] = sizes.emplace(terms.operands[index][axis], inputs[index][axis]); !added)
                known->second = facts.broadcast(known->second, inputs[index][axis]);
    Sizes result;
    for (const int label : terms.result) result.push_back(sizes.at(label));
    facts.setShape(facts.output(), result, "a letter has the same size wherever it stands");
}

void Einsum::run(Execution& io) const {
    const DType type = productTypeFor(io.outputType());
    std::vector<int> ranks(io.inputCount());
    for (int index = 0; index < io.inputCount(); ++index) ranks[index] = io.input(index).rank();
    const EinsumTerms terms = parseEinsum(equation, ranks);
    std::map<int, std::int64_t> sizes;
    std::vector<LabelledTensor> operands;
    for (int index = 0; index < io.inputCount(); ++index) {
        operands.push_back({io.input(index).cast(type), terms.operands[index]});
        for (int axis = 0; axis < ranks[index]; ++axis)
            if (auto& size = sizes.emplace(terms.operands[index][axis], 1).first->second; size == 1)
                size = io.input(index).extents()[axis];
    }
    if (operands.size() == 1) operands.push_back({Tensor::scalar(1.0).cast(type), {}});
    for (std::size_t next = 1; next < operands.size(); ++next) {
        EinsumLabels needed = terms.result;
        for (std::size_t later = next + 1; later < operands.size(); ++later)
            needed.insert(needed.end(), operands[later].labels.begin(), operands[later].labels.end());
        operands[0] = contractPair(operands[0], operands[next], needed, sizes);
    }
    deliver(io, groupedBy(operands[0], {terms.result}, sizes));
}

Dim Einsum::operations(const PortFacts& ports) const {
    std::vector<int> ranks;
    for (int index = 0; index < ports.inputCount(); ++index) {
        if (!ports.input(index).rank()) return {};
        ranks.push_back(*ports.input(index).rank());
    }
    try {
        const EinsumTerms terms = parseEinsum(equation, ranks);
        std::map<int, Dim> sizes;
        for (int index = 0; index < ports.inputCount(); ++index)
            for (int axis = 0; axis < ranks[index]; ++axis)
                if (const Dim& size = (*ports.input(index).shape)[axis]; size != Dim(1))
                    sizes[terms.operands[index][axis]] = size;
        Dim count = ports.inputCount();
        for (const auto& [label, size] : sizes) count = count * size;
        return count;
    } catch (const Error&) {
        return {};  // The shape rule reports it.
    }
}

void Einsum::lower(Lowering& lowering) const {
    std::vector<int> ranks;
    for (const ValueId input : lowering.inputs()) ranks.push_back(lowering.rank(input));
    const EinsumTerms terms = parseEinsum(equation, ranks);
    for (const EinsumLabels& labels : terms.operands)
        for (const int label : labels)
            if (std::ranges::count(labels, label) > 1) throw Error("it takes a diagonal");
    LabelledValue result{lowering.input(0), terms.operands[0]};
    for (int next = 1; next < ranks.size(); ++next) {
        EinsumLabels needed = terms.result;
        for (std::size_t later = next + 1; later < ranks.size(); ++later)
            needed = bothLabels(needed, terms.operands[later]);
        result = productOfPair(lowering, result, {lowering.input(next), terms.operands[next]}, needed);
    }
    result.keepOnly(lowering, terms.result);
    lowering.setOutput(0, result.inOrder(lowering, terms.result));
}

}  // namespace graphstep
