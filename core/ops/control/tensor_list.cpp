#include "core/ops/control/tensor_list.h"

#include "core/ops/control/subgraphs.h"
#include "core/ops/movement.h"
#include "core/ops/pieces.h"

namespace graphstep {
namespace {

/// A list with no item set is marked by one empty item fact, so that the first item written decides the common shape.
Fact listFact(Dim length, Fact common, bool noItemSet) {
    const DType dtype = common.dtype;
    SequenceFact list{std::move(length), std::move(common), std::vector<Fact>(noItemSet ? 1 : 0)};
    return {.dtype = dtype, .sequence = std::make_shared<const SequenceFact>(std::move(list))};
}

bool hasNoItemSet(const SequenceFact& list) {
    return list.length == Dim(0) || (list.items.size() == 1 && list.items[0] == Fact());
}

/// The sizes that an operand declares.
std::optional<Shape> declaredItemShape(const Port& port) {
    const auto sizes = port.rank() == 1 ? port.integers() : std::nullopt;
    if (!sizes || sizes->size() >= maxRank) return std::nullopt;
    Shape shape;
    for (const Size& size : *sizes)
        shape.push_back(size.known() && isAtMost(0, size.dim()) == true ? size.dim() : Dim());
    return shape;
}

/// The items' inferred shape, with its unknown sizes taken from the declared one.
Fact itemFact(const TensorList& op, Inference& facts, const SequenceFact& list) {
    Fact item{op.dtype, declaredItemShape(facts.operand(op.itemShape))};
    // In a run, items that are not set have no type, and say nothing of the shape.
    if (!list.common.shape || list.common.dtype == DType::Unknown) return item;
    Shape shape = *list.common.shape;
    for (std::size_t axis = 0; item.rank() == list.common.rank() && axis < shape.size(); ++axis)
        if (!shape[axis].known()) shape[axis] = (*item.shape)[axis];
    return {op.dtype, shape};
}

/// Zeros for an item that was never set, shaped like any item that was, or else as declared.
Tensor zeroItem(const TensorList& op, const Execution& io) {
    const auto items = io.input(0).items();
    const auto set = std::ranges::find_if(items, [](const Tensor& item) { return static_cast<bool>(item); });
    if (set != items.end()) return Tensor::zeros(op.dtype, set->extents());
    const Tensor& declared = io.operand(op.itemShape);
    if (declared.rank() != 1 || std::ranges::count(declared.integers(), -1) > 0)
        throw Error("no item of the list is set, and their shape is not declared");
    return Tensor::zeros(op.dtype, declared.integers());
}

std::int64_t listPosition(std::int64_t position, std::int64_t length) {
    if (position < 0 || position >= length) throw Error("a list of {} items has no position {}", length, position);
    return position;
}

}  // namespace

void TensorList::infer(Inference& facts) const {
    facts.acceptSequences();
    const Port result = facts.output();
    const Size given = number.present() ? soleInteger(facts.operand(number), "a position or length") : Size(0);
    if (action == Action::Reserve) {
        if (number.present() && !facts.operand(number).rank()) return;
        return facts.assign(result, listFact(given.dim(), itemFact(*this, facts, {}), true), "the list is declared");
    }
    const Port first = facts.input(0);
    if (action == Action::Unstack) {
        if (first.rank())
            facts.assign(result, listFact(first[0].dim(), withoutAxis(first.fact(), Axis(0)), false),
                         "each slice is an item");
        return;
    }
    if (first.rank()) throw Error("it needs a list, but gets a tensor of {}", first.fact().displayShape());
    const SequenceFact list = first.fact().sequence ? *first.fact().sequence : SequenceFact();
    if (action == Action::Count) {
        facts.assign(result, Fact::of(DType::Int32, {}), "a length is one integer");
        facts.setContents(result, Sizes{list.length}, "it is the number of items");
    } else if (action == Action::Write) {
        const Fact item{dtype, facts.input(1).fact().shape};
        const Dim length = !number.present() ? list.length + 1
                           : grows           ? max(list.length, given.dim() + 1)
                                             : list.length;
        Fact common = hasNoItemSet(list) ? item : agreement(list.common, item);
        common.dtype = dtype;
        facts.assign(result, listFact(length, common, false), "an item is set");
    } else if (const Fact item = itemFact(*this, facts, list); action == Action::Read) {
        facts.assign(result, item, "it is one of the list's items");
    } else {
        facts.assign(result, withAxis(item, Axis(0), list.length), "the items are stacked");
    }
}

void TensorList::run(Execution& io) const {
    const std::int64_t given = number.present() ? io.operand(number).integers().at(0) : 0;
    if (given < 0 || given > maxLoopIterations) throw Error("a list cannot have the position or length {}", given);
    if (action == Action::Reserve) return io.setOutput(0, Tensor::sequence(dtype, std::vector<Tensor>(given)));
    std::vector<Tensor> items;
    if (action == Action::Unstack) {
        if (io.input(0).extents()[0] > maxLoopIterations)
            throw Error("a list cannot have {} items", io.input(0).extents()[0]);
        for (std::int64_t index = 0; index < io.input(0).extents()[0]; ++index)
            items.push_back(pieceAt(io.input(0), 0, index));
        return io.setOutput(0, Tensor::sequence(dtype, std::move(items)));
    }
    const std::span<const Tensor> list = io.input(0).items();
    if (action == Action::Count) return io.setOutput(0, Tensor::scalar(static_cast<std::int32_t>(list.size())));
    if (action == Action::Read) {
        const Tensor& item = list[listPosition(given, std::ssize(list))];
        return io.setOutput(0, item ? item : zeroItem(*this, io));
    }
    items.assign(list.begin(), list.end());
    if (action == Action::Write) {
        if (io.input(1).isSequence()) throw Error("lists of lists cannot be run");
        const std::int64_t position = number.present() ? given : std::ssize(items);
        if (grows || !number.present()) items.resize(std::max(std::ssize(items), position + 1));
        items[listPosition(position, std::ssize(items))] = io.input(1);
        return io.setOutput(0, Tensor::sequence(dtype, std::move(items)));
    }
    for (Tensor& item : items)
        if (!item) item = zeroItem(*this, io);
    io.setOutput(0, items.empty() ? io.output() : stackedPieces(items, Axis(0)));
}

}  // namespace graphstep
