#include "core/ops/term.h"

#include "core/ops/generate/fill.h"
#include "core/ops/generate/range.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/reduce.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/reshape.h"
#include "core/ops/shape/shape_of.h"
#include "core/ops/shape/slice.h"
#include "core/ops/shape/squeeze.h"

#include <numeric>

namespace graphstep {

Lowering& TermMaker::lowering() const {
    if (!m_lowering) throw Error("an input that it needs is missing");
    return *m_lowering;
}

Term TermMaker::term(ValueId value) const {
    return value ? Term(lowering(), value) : Term();
}

Term TermMaker::constant(Tensor tensor) const {
    return term(lowering().constant(std::move(tensor)));
}

Term TermMaker::list(const Ints& integers) const {
    return constant(Tensor::list(integers));
}

Term TermMaker::scalar(double value, DType dtype) const {
    return constant(Tensor::scalar(value).cast(dtype));
}

Term TermMaker::filled(const Term& sizes, const Term& value) const {
    if (const Tensor* known = value.fact().exact())
        return add(Fill{parameter(0), Operand(known->reshaped({})), value.dtype()}, {}, {sizes});
    return value.expand(sizes);
}

Terms TermMaker::addAll(OperatorPtr op, const Terms& data, const Terms& parameters, std::vector<bool> outputs) const {
    Application added{std::move(op), {}, {}, std::move(outputs)};
    for (const Term& input : parameters) added.inputs.push_back(input.id());
    for (const Term& input : data) {
        added.dataInputs.push_back(input ? static_cast<int>(added.inputs.size()) : -1);
        if (input) added.inputs.push_back(input.id());
    }
    while (!added.dataInputs.empty() && added.dataInputs.back() < 0) added.dataInputs.pop_back();
    Terms results;
    for (const ValueId output : lowering().apply(added)) results.push_back(term(output));
    return results;
}

Ints Term::axes(const Ints& axes) const {
    Ints resolved;
    for (const std::int64_t each : axes) resolved.push_back(axis(each));
    return resolved;
}

Ints Term::axesFrom(int first) const {
    if (first < 0 || first > rank()) throw Error("a tensor of {} has too few axes", fact().displayShape());
    Ints axes(rank() - first);
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

Ints Term::values() const {
    if (!fact().exact()) throw NotKnown("a parameter that must be a constant is computed");
    return fact().exact()->integers();
}

Term Term::sizes(std::int64_t begin, std::int64_t end) const {
    const auto bound = [&](std::int64_t at) { return std::clamp<std::int64_t>(at < 0 ? at + rank() : at, 0, rank()); };
    if (bound(begin) >= bound(end)) return list({});
    return add(ShapeOf{bound(begin), bound(end) == rank() ? std::nullopt : std::optional(bound(end))}, {*this});
}

Term Term::count(const Ints& axes) const {
    Term product;
    for (const std::int64_t at : axes) product = product ? product * size(at) : size(at);
    return product ? product : list({1});
}

Term Term::apply(UnaryFunction function, double alpha, double beta) const {
    return term(lowering().unary(function, m_id, alpha, beta));
}

Term Term::apply(BinaryFunction function, const Term& other) const {
    return term(other.lowering().binary(function, m_id, other.id()));
}

Term Term::cast(DType dtype) const {
    return term(lowering().cast(m_id, dtype));
}

Term Term::reduce(kernels::Reduction reduction, const Ints& axes, bool keepsAxes) const {
    return axes.empty() ? *this : add(Reduce{reduction, Operand(axes), keepsAxes}, {*this});
}

Term Term::cumulativeSum(std::int64_t at) const {
    return add(Cumulative{.axis = Operand(Tensor::scalar<std::int64_t>(axis(at)))}, {*this});
}

Term Term::reshape(const Term& sizes) const {
    return add(Reshape{parameter(0)}, {*this}, {sizes});
}

Term Term::merge(std::int64_t first, std::int64_t last) const {
    const int begin = axis(first);
    const int end = axis(last) + 1;
    if (begin >= end) throw Error("axis {} comes after axis {}", first, last);
    if (begin + 1 == end) return *this;
    Ints joined = axesFrom(begin);
    joined.resize(end - begin);
    return reshape(concat({sizes(0, begin), count(joined), sizes(end)}));
}

Term Term::unmerge(std::int64_t at, const Term& sizes) const {
    return reshape(concat({this->sizes(0, axis(at)), sizes, this->sizes(axis(at) + 1)}));
}

Term Term::unsqueeze(const Ints& axes) const {
    return axes.empty() ? *this : add(Unsqueeze{Operand(axes)}, {*this});
}

Term Term::squeeze(const Ints& axes) const {
    return axes.empty() ? *this : add(Squeeze{Operand(axes)}, {*this});
}

Term Term::alignedAt(int first, int rank) const {
    Ints added;
    for (int at = 0; at < rank; ++at)
        if (at < first || at >= first + this->rank()) added.push_back(at);
    return unsqueeze(added);
}

Term Term::transpose(const Ints& order) const {
    return term(lowering().transpose(m_id, order));
}

Term Term::swap(std::int64_t first, std::int64_t second) const {
    Ints order = axesFrom(0);
    std::swap(order[axis(first)], order[axis(second)]);
    return transpose(order);
}

Term Term::moveAxis(std::int64_t from, std::int64_t to) const {
    Ints order = axesFrom(0);
    order.erase(order.begin() + axis(from));
    order.insert(order.begin() + axis(to), axis(from));
    return transpose(order);
}

Term Term::expand(const Term& sizes) const {
    return add(Expand{parameter(0)}, {*this}, {sizes});
}

Term Term::slice(std::int64_t at, const Term& begin, const Term& end, std::int64_t step) const {
    return add(Slice{parameter(0), parameter(1), Operand(Ints{axis(at)}), step == 1 ? Operand() : Operand(Ints{step})},
               {*this}, {begin, end});
}

Term Term::slice(std::int64_t at, std::int64_t begin, std::int64_t end, std::int64_t step) const {
    return slice(at, list({begin}), list({end}), step);
}

Term Term::select(std::int64_t at, std::int64_t index) const {
    return gather(at, constant(Tensor::scalar(index)));
}

Term Term::gather(std::int64_t at, const Term& indices) const {
    return add(Gather{Axis(axis(at))}, {*this, indices});
}

Term Term::flip(const Ints& axes) const {
    return axes.empty() ? *this : add(Reverse{Operand(this->axes(axes))}, {*this});
}

Term where(const Term& condition, const Term& chosen, const Term& otherwise) {
    return condition.add(Where{}, {condition, chosen, otherwise});
}

Term concat(const Terms& parts, std::int64_t axis) {
    Terms kept = parts;
    std::erase_if(kept, [](const Term& part) { return part.fact().shape == Shape{0}; });
    if (kept.size() <= 1) return kept.empty() ? parts.front() : kept.front();
    return kept.front().add(Concat{Axis(axis)}, kept);
}

Term stack(Terms parts, std::int64_t axis) {
    for (Term& part : parts) part = part.unsqueeze({axis});
    return concat(parts, axis);
}

Term matmul(const Term& a, const Term& b) {
    return a.add(MatMul{}, {a, b});
}

Term positions(const Term& size) {
    return size.add(
        Range{Operand(Tensor::scalar<std::int64_t>(0)), parameter(0), Operand(Tensor::scalar<std::int64_t>(1))}, {},
        {size.item()});
}

}  // namespace graphstep
