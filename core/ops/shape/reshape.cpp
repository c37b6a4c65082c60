#include "core/ops/shape/reshape.h"

#include "core/ops/index/gather.h"
#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/regrouping.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/shape_of.h"

namespace graphstep {
namespace {

constexpr std::string_view keepsElements = "reshaping keeps the number of elements";

/// One axis of a reshaped tensor.
struct TargetAxis {
    Size size;
    std::string_view reason = "the target shape gives this size";
    /// The input axis that it copies, or -1.
    int copies = -1;
    bool takesTheRest = false;
};

/// Turns a target shape's codes into axes.
class TargetReader {
public:
    TargetReader(const Reshape& reshape, Inference& facts, Sizes entries)
        : m_reshape(reshape), m_facts(facts), m_data(facts.input(0)), m_entries(std::move(entries)) {}

    /// Nothing while the number of axes cannot be told.
    std::optional<std::vector<TargetAxis>> read() {
        const bool walks = m_reshape.codes == Reshape::Codes::Cursor;
        if (m_reshape.fromEnd) std::ranges::reverse(m_entries);
        for (m_next = 0; m_next < m_entries.size();) {
            const Size& entry = m_entries[m_next++];
            const std::int64_t code = entry.constant().value_or(1);
            if (code == 0 && m_reshape.codes != Reshape::Codes::Plain) {
                copyAxis();
            } else if (code >= -1) {
                if (!entry.constant()) assumeIsNoCode(entry);
                m_axes.push_back(code == -1 ? TargetAxis{.takesTheRest = true} : TargetAxis{entry});
                ++m_cursor;
            } else if (!walks || code < -4) {
                throw Error("the target shape has the size {}", code);
            } else if (!m_data.rank() && code == -2) {
                return std::nullopt;
            } else if (code == -2) {
                while (m_cursor < *m_data.rank()) copyAxis();
            } else if (code == -3) {
                const Size first = m_data[nextInputAxis()];
                m_axes.push_back({first * m_data[nextInputAxis()], "-3 joins two axes"});
            } else {
                splitAxis();
            }
        }
        if (m_reshape.fromEnd) std::ranges::reverse(m_axes);
        return std::move(m_axes);
    }

private:
    /// A computed entry is taken for a size. If it is the size that 0 would copy, then it is one either way.
    void assumeIsNoCode(const Size& entry) {
        const int rank = m_data.rank().value_or(0);
        if (m_cursor < rank && m_data[m_reshape.fromEnd ? rank - 1 - m_cursor : m_cursor].dim() == entry.dim()) return;
        if (m_reshape.codes == Reshape::Codes::Plain)
            m_facts.requireAtMost(0, entry, "a negative entry of the target shape would not be a size");
        else
            m_facts.requireAtMost(1, entry, "a 0 in the target shape would copy the input's size instead");
    }

    int nextInputAxis() {
        const int passed = m_cursor++;
        if (!m_data.rank()) return -1;
        if (passed >= *m_data.rank())
            throw Error("the target shape refers to more axes than {} has", m_data.fact().displayShape());
        return m_reshape.fromEnd ? *m_data.rank() - 1 - passed : passed;
    }

    void copyAxis() {
        const int axis = nextInputAxis();
        m_axes.push_back({m_data[axis], "the target shape copies this size", axis});
    }

    void splitAxis() {
        constexpr std::string_view reason = "-4 splits an axis in two";
        if (m_next + 2 > m_entries.size()) throw Error("-4 in the target shape needs two sizes after it");
        const Size whole = m_data[nextInputAxis()];
        Size first = m_entries[m_next++];
        Size second = m_entries[m_next++];
        if (first.constant() == -1 && second.constant() == -1) throw Error("only one size after -4 may be -1");
        if (first.constant() == -1) first = floorDiv(whole, second);
        if (second.constant() == -1) second = floorDiv(whole, first);
        m_facts.equate(whole, first * second, reason);
        m_axes.push_back({first, reason});
        m_axes.push_back({second, reason});
    }

    const Reshape& m_reshape;
    Inference& m_facts;
    Port m_data;
    Sizes m_entries;
    std::size_t m_next = 0;
    int m_cursor = 0;
    std::vector<TargetAxis> m_axes;
};

/// States that both sides have as many elements. Sizes that are on both but are no numbers are left out, so that an
/// unknown batch hides nothing and an assumption names only what it rests on.
void balanceElements(Inference& facts, const std::vector<TargetAxis>& axes) {
    const Port result = facts.output();
    Sizes given = facts.input(0).dims();
    Sizes taken;
    std::optional<int> rest;
    for (int axis = 0; axis < axes.size(); ++axis) {
        const Size size = result[axis];
        auto same = given.end();
        if (!size.known() && axes[axis].copies >= 0)
            same = given.begin() + axes[axis].copies;
        else if (size.known() && !size.constant())
            same = std::ranges::find(given, size.dim(), &Size::dim);
        if (axes[axis].takesTheRest)
            rest = axis;
        else if (same != given.end())
            *same = 1;
        else  // The target's own entry, so that a conflict is traced to the constant that holds it.
            taken.push_back(size.known() && axes[axis].size.dim() == size.dim() ? axes[axis].size : size);
    }
    const Size total = product(given);
    Size others = product(taken);
    if (rest) {
        if (others.constant() == 0) throw Error("-1 in the target shape could be anything, since another size is 0");
        facts.equate(result[*rest], floorDiv(total, others), "-1 stands for the remaining size");
        others = others * result[*rest];
    }
    facts.equate(total, others, keepsElements);
}

void shareElements(Execution& io) {
    io.setOutput(0, io.input(0).reshaped(io.outputExtents()));
}

bool keepsMemoryOrder(const LayoutQuestion& question) {
    const auto& shape = question.input(0).shape;
    return !question.change.changes() || (shape && !question.change.movesElements(*shape));
}

LayoutAnswer answerByMemoryOrder(const LayoutQuestion& question, OperatorPtr op, bool sameResult) {
    if (question.change.changes() && !(sameResult && keepsMemoryOrder(question)))
        return LayoutAnswer::refusal("reads elements in memory order");
    return {std::move(op), {question.change}, {}, "reads elements in memory order, which is the same in both layouts"};
}

int rowAxesOf(Axis axis, int rank) {
    return axis.value() == rank ? rank : axis.resolve(rank);
}

/// For a computed target, in which a 0 copies the input's size.
ValueId withZerosReplaced(const Reshape& op, Lowering& lowering) {
    const ValueId data = lowering.input(0);
    ValueId target = lowering.operand(op.shape);
    const auto& contents = lowering.fact(target).contents;
    const auto isLiteralZeroOrUnknown = [](const Element& each) { return !each.known() || each.integer() == Dim(0); };
    if (contents && std::ranges::none_of(contents->elements(), isLiteralZeroOrUnknown)) {
        lowering.differsWhere("an open size is 0");
    } else {
        Ints picks = firstIntegers(lowering.extent(target, Axis(0)));
        for (std::int64_t& axis : picks) axis = std::min<std::int64_t>(axis, lowering.rank(data) - 1);
        const ValueId own = lowering.add(
            Gather{}, {lowering.add(ShapeOf{.dtype = lowering.dtype(target)}, {data}), lowering.integers(picks)});
        target = lowering.add(Where{}, {lowering.binary(BinaryFunction::Equal, target, 0.0), own, target});
    }
    return lowering.add(Reshape{lowering.asOperand(target)}, {data});
}

}  // namespace

OperatorPtr constantReshapeLike(const Operator& op, const PortFacts& ports) {
    const Fact result = withOutputsInferred(op, ports).output();
    if (!result.shape) return nullptr;
    if (const auto extents = result.extents(); extents && std::ranges::count(*extents, 0) > 0)
        return makeOperator(Reshape{Operand(*extents), Reshape::Codes::Plain});
    auto target = reshapeTarget({}, *result.shape);
    if (!target) target = reshapeTarget(ports.input(0).shape.value_or(Shape()), *result.shape);
    return target ? makeOperator(Reshape{Operand(*target), Reshape::Codes::ZeroCopies}) : nullptr;
}

void Reshape::infer(Inference& facts) const {
    const Port result = facts.output();
    facts.sameType({facts.input(0), result});
    const Port target = facts.operand(shape);
    requireIntegers(target, "the target shape");
    auto entries = target.integers();
    if (!entries) return;
    const auto axes = TargetReader(*this, facts, std::move(*entries)).read();
    if (!axes) return;
    if (std::ranges::count(*axes, true, &TargetAxis::takesTheRest) > 1) throw Error("the target shape has -1 twice");
    facts.setRank(result, static_cast<int>(axes->size()), "the target shape gives the rank");
    for (int axis = 0; axis < axes->size(); ++axis)
        facts.equate(result[axis], (*axes)[axis].size, (*axes)[axis].reason);
    if (facts.input(0).rank() && result.present()) balanceElements(facts, *axes);
    facts.movesContents({0});
}

LayoutAnswer Reshape::under(const LayoutQuestion& question) const {
    // A code that refers to an input axis by its place would find another axis there.
    bool sameResult = codes == Codes::Plain;
    if (const auto& contents = question.operand(shape).contents; contents && !sameResult) {
        const auto entries = contents->elements();
        const bool firstStays = !fromEnd && question.change.from.entries()[0] == question.change.to.entries()[0];
        sameResult = std::ranges::all_of(entries, [&](const Element& entry) {
            const Dim size = entry.integer();
            return size == -1 || size.lowerBound() > 0 || (size == 0 && firstStays && &entry == entries.data());
        });
    }
    LayoutAnswer answer = answerByMemoryOrder(question, makeOperator(*this), sameResult);
    const Fact& data = question.input(0);
    const Fact& result = question.output();
    const auto regrouped = data.shapeKnown() && result.shapeKnown()
                               ? regroupedChange(*data.shape, *result.shape, question.change)
                               : std::nullopt;
    if (!regrouped) return answer;
    if (answer && !regrouped->changes()) {
        answer.outputs = {*regrouped};
    } else if (const auto target = reshapeTarget(question.change.apply(*data.shape), regrouped->apply(*result.shape))) {
        const Reshape moved{Operand(*target), codes == Codes::Plain ? Codes::ZeroCopies : codes};
        answer = {makeOperator(moved), {question.change}, {*regrouped}, "only splits or joins axes that stay together"};
    }
    return answer;
}

OperatorPtr Reshape::canonical(const PortFacts& ports) const {
    if (OperatorPtr constant = constantReshapeLike(FamilyOperator(*this), ports)) return constant;
    const auto contents = ports.operand(shape).contents;
    if (!contents || fromEnd) return nullptr;
    const auto entries = contents->elements();
    const bool readsAlike = std::ranges::all_of(entries, [&](const Element& entry) {
        return entry.integer() == Dim(-1) || entry.integer().lowerBound() >= (codes == Codes::Plain ? 1 : 0);
    });
    return readsAlike ? makeOperator(Reshape{shape, Codes::ZeroCopies}) : nullptr;
}

void Reshape::lower(Lowering& lowering) const {
    const auto target = lowering.ports().integers(shape);
    const ValueId data = lowering.input(0);
    if (codes == Codes::Cursor) return lowering.setOutput(0, lowering.reshape(data, lowering.outputShape()));
    if (!target && codes == Codes::ZeroCopies) return lowering.setOutput(0, withZerosReplaced(*this, lowering));
    if (!target || codes != Codes::ZeroCopies || std::ranges::count(*target, 0) == 0) return;
    // The sizes to copy are picked from the input's shape, and the others from the target after it.
    std::vector<std::int32_t> picks(target->size());
    for (int axis = 0; axis < picks.size(); ++axis)
        picks[axis] = (*target)[axis] == 0 ? axis : lowering.rank(data) + axis;
    const ValueId sizes = lowering.add(Concat{}, {lowering.add(ShapeOf{.dtype = DType::Int32}, {data}),
                                                  lowering.constant(Tensor::list(*target).cast(DType::Int32))});
    const ValueId picked = lowering.add(Gather{}, {sizes, lowering.constant(Tensor::list(picks))});
    lowering.setOutput(0, lowering.add(Reshape{lowering.asOperand(picked)}, {data}));
}

void Reshape::run(Execution& io) const {
    shareElements(io);
}

void Flatten::infer(Inference& facts) const {
    const Port data = facts.input(0);
    facts.sameType({data, facts.output()});
    facts.setRank(facts.output(), 2, "flattening gives a matrix");
    if (!data.rank()) return;
    const Sizes dims = data.dims();
    const int rowAxes = rowAxesOf(axis, *data.rank());
    facts.equate(facts.output()[0], product(std::span(dims).first(rowAxes)), "the leading axes become the rows");
    facts.equate(facts.output()[1], product(std::span(dims).subspan(rowAxes)), "the other axes become the columns");
    facts.movesContents({0});
}

LayoutAnswer Flatten::under(const LayoutQuestion& question) const {
    const auto& from = question.change.from.entries();
    const auto& to = question.change.to.entries();
    const int rowAxes = rowAxesOf(axis, question.rank());
    const bool sameRows = from.size() == to.size() && std::equal(from.begin(), from.begin() + rowAxes, to.begin());
    return answerByMemoryOrder(question, makeOperator(*this), sameRows);
}

OperatorPtr Flatten::canonical(const PortFacts& ports) const {
    return constantReshapeLike(FamilyOperator(*this), ports);
}

void Flatten::run(Execution& io) const {
    shareElements(io);
}

void Flatten::lower(Lowering& lowering) const {
    lowering.setOutput(0, lowering.reshape(lowering.input(0), lowering.outputShape()));
}

}  // namespace graphstep
