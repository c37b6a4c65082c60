#pragma once

#include "core/kernels/reduce.h"
#include "core/ops/lowering.h"

namespace graphstep {

class Term;
using Terms = std::vector<Term>;

/// Makes the terms of one lowering. Sizes are int64 lists, and one size is a list of one element.
class TermMaker {
public:
    TermMaker() = default;
    explicit TermMaker(Lowering& lowering) : m_lowering(&lowering) {}

    /// Throws Error if this is an absent input.
    Lowering& lowering() const;
    Term term(ValueId value) const;
    Term constant(Tensor tensor) const;
    Term list(const Ints& integers) const;
    Term scalar(double value, DType dtype) const;
    /// A tensor with the scalar `value` everywhere.
    Term filled(const Term& sizes, const Term& value) const;

    /// Inputs may be absent. The family's Operands refer to `parameters` by parameter().
    template <class Family>
    Term add(Family family, const Terms& data, const Terms& parameters) const;
    template <class Family>
    Term add(Family family, const Terms& data) const;
    Terms addAll(OperatorPtr op, const Terms& data, const Terms& parameters, std::vector<bool> outputs) const;

private:
    Lowering* m_lowering = nullptr;
};

/// A value inside a lowering, with which formulas can be written as formulas. Each function adds operators, and works
/// with open sizes unless it says otherwise.
class Term : public TermMaker {
public:
    Term() = default;
    Term(Lowering& lowering, ValueId id) : TermMaker(lowering), m_id(id) {}

    explicit operator bool() const { return bool(m_id); }
    ValueId id() const { return m_id; }

    const Fact& fact() const { return lowering().fact(m_id); }
    DType dtype() const { return fact().dtype; }
    int rank() const { return lowering().rank(m_id); }
    /// In [0, rank). Throws Error if there is no such axis.
    int axis(std::int64_t axis) const { return Axis(axis).resolve(rank()); }
    Ints axes(const Ints& axes) const;
    /// The axes from `first` to the last.
    Ints axesFrom(int first) const;
    const Dim& dim(std::int64_t at) const { return lowering().shape(m_id)[axis(at)]; }
    /// These throw NotKnown unless they are numbers.
    std::int64_t extent(std::int64_t at) const { return lowering().extent(m_id, Axis(at)); }
    Ints values() const;

    Term size(std::int64_t at) const { return sizes(axis(at), axis(at) + 1); }
    /// As Python's `shape[begin:end]`.
    Term sizes(std::int64_t begin = 0, std::int64_t end = maxRank) const;
    /// The product of the sizes of some axes.
    Term count(const Ints& axes) const;
    Term count() const { return count(axesFrom(0)); }

    /// A scalar of this type.
    Term number(double value) const { return scalar(value, dtype()); }
    Term filledWith(double value) const { return filled(sizes(), number(value)); }
    Term apply(UnaryFunction function, double alpha = 0, double beta = 0) const;
    Term apply(BinaryFunction function, const Term& other) const;
    Term apply(BinaryFunction function, double other) const { return apply(function, number(other)); }
    Term cast(DType dtype) const;
    /// Over no axes, it is the term itself.
    Term reduce(kernels::Reduction reduction, const Ints& axes, bool keepsAxes = false) const;
    Term sum(const Ints& axes, bool keepsAxes = false) const {
        return reduce(kernels::Reduction::Sum, axes, keepsAxes);
    }
    Term cumulativeSum(std::int64_t at) const;

    /// One entry of the sizes may be -1.
    Term reshape(const Term& sizes) const;
    Term reshape(const Ints& sizes) const { return reshape(list(sizes)); }
    Term flat() const { return rank() == 1 ? *this : reshape(Ints{-1}); }
    /// Of a tensor with one element.
    Term item() const { return rank() == 0 ? *this : reshape(Ints()); }
    /// Joins the axes from `first` to `last`.
    Term merge(std::int64_t first, std::int64_t last) const;
    /// Replaces an axis by several.
    Term unmerge(std::int64_t at, const Term& sizes) const;
    Term unsqueeze(const Ints& axes) const;
    Term squeeze(const Ints& axes) const;
    /// Adds axes of size 1 before and after, so that its first axis is `first` of `rank`.
    Term alignedAt(int first, int rank) const;
    Term transpose(const Ints& order) const;
    Term swap(std::int64_t first, std::int64_t second) const;
    Term moveAxis(std::int64_t from, std::int64_t to) const;
    Term expand(const Term& sizes) const;
    Term slice(std::int64_t at, const Term& begin, const Term& end, std::int64_t step = 1) const;
    Term slice(std::int64_t at, std::int64_t begin, std::int64_t end = INT64_MAX, std::int64_t step = 1) const;
    /// One position of an axis, which is dropped.
    Term select(std::int64_t at, std::int64_t index) const;
    Term gather(std::int64_t at, const Term& indices) const;
    Term flip(const Ints& axes) const;

private:
    ValueId m_id;
};

template <class Family>
Term TermMaker::add(Family family, const Terms& data) const {
    return add(std::move(family), data, {});
}

template <class Family>
Term TermMaker::add(Family family, const Terms& data, const Terms& parameters) const {
    return addAll(makeOperator(std::move(family)), data, parameters, {true}).front();
}

inline Operand parameter(int index) {
    return Operand::fromInput(index);
}

inline Term operator+(const Term& a, const Term& b) {
    return a.apply(BinaryFunction::Add, b);
}
inline Term operator-(const Term& a, const Term& b) {
    return a.apply(BinaryFunction::Sub, b);
}
inline Term operator*(const Term& a, const Term& b) {
    return a.apply(BinaryFunction::Mul, b);
}
/// Integers round toward zero.
inline Term operator/(const Term& a, const Term& b) {
    return a.apply(BinaryFunction::Div, b);
}
inline Term operator<(const Term& a, const Term& b) {
    return a.apply(BinaryFunction::Less, b);
}
inline Term operator<=(const Term& a, const Term& b) {
    return a.apply(BinaryFunction::LessOrEqual, b);
}
inline Term operator&(const Term& a, const Term& b) {
    return a.apply(BinaryFunction::And, b);
}
inline Term operator+(const Term& a, double b) {
    return b == 0 ? a : a + a.number(b);
}
inline Term operator-(const Term& a, double b) {
    return b == 0 ? a : a - a.number(b);
}
inline Term operator*(const Term& a, double b) {
    return b == 1 ? a : a * a.number(b);
}
inline Term operator/(const Term& a, double b) {
    return b == 1 ? a : a / a.number(b);
}
inline Term equal(const Term& a, const Term& b) {
    return a.apply(BinaryFunction::Equal, b);
}

Term where(const Term& condition, const Term& chosen, const Term& otherwise);
Term concat(const Terms& parts, std::int64_t axis = 0);
Term stack(Terms parts, std::int64_t axis);
Term matmul(const Term& a, const Term& b);
/// 0, 1… up to a size.
Term positions(const Term& size);

}  // namespace graphstep
