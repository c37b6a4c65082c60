#include "core/ops/control/sequence.h"

#include "core/ir/graph.h"
#include "core/ops/pieces.h"
#include "core/ops/rules.h"

namespace graphstep {
namespace {

/// Longer sequences are known only by their length and what their items share.
constexpr std::int64_t maxListedItems = 1024;

Fact sequenceWith(Dim length, Fact common, std::vector<Fact> items = {}) {
    if (items.size() > maxListedItems) items.clear();
    const DType dtype = common.dtype;
    return {.dtype = dtype,
            .sequence = std::make_shared<const SequenceFact>(
                SequenceFact{std::move(length), std::move(common), std::move(items)})};
}

Fact sequenceOfItems(std::vector<Fact> items, DType dtype) {
    Fact common = items.empty() ? Fact() : items.front();
    for (const Fact& item : items) common = agreement(common, item);
    common.dtype = dtype;
    const auto length = static_cast<std::int64_t>(items.size());
    return sequenceWith(length, std::move(common), std::move(items));
}

SequenceFact sequenceAt(const Port& port) {
    if (port.rank()) throw Error("it needs a sequence, but gets a tensor of {}", port.fact().displayShape());
    SequenceFact sequence = port.fact().sequence ? *port.fact().sequence : SequenceFact();
    sequence.common.dtype = port.dtype();
    return sequence;
}

bool isListed(const SequenceFact& sequence) {
    return sequence.length == Dim(static_cast<std::int64_t>(sequence.items.size()));
}

std::int64_t indexInSequence(std::optional<std::int64_t> position, std::int64_t length, bool inserting) {
    const std::int64_t places = length + (inserting ? 1 : 0);
    const std::int64_t index = !position ? places - 1 : *position < 0 ? *position + length : *position;
    if (index < 0 || index >= places)
        throw Error("a sequence of {} items has no position {}", length, position.value_or(-1));
    return index;
}

/// Nothing unless the elements of every item are followed.
std::optional<std::vector<Element>> joinedElements(const std::vector<Fact>& items, const Extents& extents, int axis) {
    const std::int64_t rows = elementCount(std::span(extents).first(axis));
    std::vector<Element> joined;
    for (std::int64_t row = 0; row < std::min(rows, maxSymbolicElements); ++row)
        for (const Fact& item : items) {
            if (!item.contents) return std::nullopt;
            const std::vector<Element> elements = item.contents->elements();
            const std::int64_t width = std::ssize(elements) / rows;
            joined.insert(joined.end(), elements.begin() + row * width, elements.begin() + (row + 1) * width);
        }
    return joined.size() == elementCount(extents) ? std::optional(joined) : std::nullopt;
}

}  // namespace

void SequenceConstruct::infer(Inference& facts) const {
    facts.setType(facts.output(), dtype, "the attribute names the items' type");
    facts.sameType(facts.ports());
    std::vector<Fact> items;
    for (const Port& input : facts.inputs()) items.push_back(input.fact());
    facts.assign(facts.output(), sequenceOfItems(std::move(items), facts.output().dtype()), "its inputs are the items");
}

void SequenceConstruct::run(Execution& io) const {
    std::vector<Tensor> items;
    items.reserve(io.inputCount());
    for (int index = 0; index < io.inputCount(); ++index) items.push_back(io.input(index));
    io.setOutput(0, Tensor::sequence(io.outputType(), std::move(items)));
}

void SequenceAccess::infer(Inference& facts) const {
    facts.acceptSequences();
    facts.sameType(facts.ports(), "a sequence's items have one type");
    SequenceFact sequence = sequenceAt(facts.input(0));
    const Fact& added = facts.input(1).fact();
    if (added.sequence) throw Error("a sequence cannot hold another");
    const Port where = facts.operand(position);
    facts.equate(where.count(), 1, "a position is one number");
    const auto numbers = where.constants();
    const bool placed = !where.present() || (numbers && numbers->size() == 1);
    const bool inserting = action == Action::Insert;

    Fact result;
    if (placed && isListed(sequence)) {
        std::vector<Fact>& items = sequence.items;
        const auto at =
            items.begin() + indexInSequence(where.present() ? std::optional(numbers->front()) : std::nullopt,
                                            std::ssize(items), inserting);
        if (action == Action::Read) result = *at;
        if (action == Action::Erase) items.erase(at);
        if (inserting) items.insert(at, added);
        if (action != Action::Read) result = sequenceOfItems(std::move(items), sequence.common.dtype);
    } else if (action == Action::Read) {
        result = sequence.common;
    } else {
        result = sequenceWith(sequence.length + (inserting ? 1 : -1),
                              inserting ? agreement(sequence.common, added) : sequence.common);
    }
    facts.assign(facts.output(), result,
                 action == Action::Read ? "it is one of the sequence's items"
                 : inserting            ? "the sequence gains an item"
                                        : "the sequence loses an item");
}

void SequenceAccess::run(Execution& io) const {
    const auto given = io.input(0).items();
    const Tensor& where = io.operand(position);
    const std::int64_t index = indexInSequence(where ? std::optional(where.integers().front()) : std::nullopt,
                                               std::ssize(given), action == Action::Insert);
    if (action == Action::Read) return io.setOutput(0, given[index]);
    io.setOutput(0,
                 action == Action::Insert ? io.input(0).withItem(index, io.input(1)) : io.input(0).withoutItem(index));
}

void SequenceLength::infer(Inference& facts) const {
    facts.acceptSequences();
    const Dim length = sequenceAt(facts.input(0)).length;
    facts.assign(facts.output(), Fact::of(DType::Int64, {}), "a length is one integer");
    if (length.known() && facts.followsContents(facts.output()))
        facts.setContents(facts.output(), Sizes{length}, "it is the number of items");
}

void SequenceLength::run(Execution& io) const {
    io.setOutput(0, Tensor::scalar<std::int64_t>(std::ssize(io.input(0).items())));
}

void SplitToSequence::infer(Inference& facts) const {
    constexpr std::string_view reason = "each part is an item";
    const Port input = facts.input(0);
    const Port given = facts.operand(sizes);
    facts.sameType({input, facts.output()});
    if (given.rank() > 1) throw Error("the sizes must be one number or a list, not {}", given.fact().displayShape());
    if (!input.rank()) return facts.assign(facts.output(), sequenceWith({}, {input.dtype()}), reason);
    const int cut = axis.resolve(*input.rank());
    const auto part = [&](const Dim& size) {
        const Fact item = withoutAxis(input.fact(), axis);
        return given.present() || keepAxis ? withAxis(item, Axis(cut), size) : item;
    };

    const auto numbers = given.present() ? given.integers() : Sizes{1};
    std::vector<Fact> items;
    if (!numbers) {
        const Dim length = given.rank() == 1 ? given[0].dim() : Dim();
        return facts.assign(facts.output(), sequenceWith(length, part({})), reason);
    }
    if (given.rank() == 1) {
        facts.equate(input[cut], sum(*numbers), "the parts add up to the size of the axis");
        for (const Size& size : *numbers) {
            if (size.constant().value_or(0) < 0) throw Error("a part cannot have the size {}", size.dim().display());
            items.push_back(part(size.dim()));
        }
        return facts.assign(facts.output(), sequenceOfItems(std::move(items), input.dtype()), reason);
    }
    const Dim whole = input[cut].dim();
    const Dim step = numbers->front().dim();
    if (step.constant().value_or(1) < 1) throw Error("parts cannot have the size {}", step.display());
    const Dim length = ceilDiv(whole, step);
    const auto count = length.constant();
    if (!count || *count > maxListedItems) {
        const bool even = step == Dim(1) || floorMod(whole, step) == Dim(0);
        return facts.assign(facts.output(), sequenceWith(length, part(even ? step : Dim())), reason);
    }
    for (std::int64_t index = 0; index < *count; ++index)
        items.push_back(part(index + 1 < *count ? step : whole - step * index));
    facts.assign(facts.output(), sequenceOfItems(std::move(items), input.dtype()), reason);
}

void SplitToSequence::run(Execution& io) const {
    constexpr std::int64_t maxParts = 1 << 20;
    const Tensor& input = io.input(0);
    const Tensor& given = io.operand(sizes);
    const int cut = axis.resolve(input.rank());
    const std::int64_t whole = input.extents()[cut];
    const Ints numbers = given ? given.integers() : Ints{1};
    const bool listed = given && given.rank() == 1;
    std::vector<Tensor> items;
    std::int64_t start = 0;
    while (listed ? items.size() < numbers.size() : start < whole) {
        const std::int64_t size = listed ? numbers[items.size()] : std::min(numbers.front(), whole - start);
        if (size < 0 || size > whole - start) break;
        if (items.size() == maxParts) throw Error("it would make more than {} parts", maxParts);
        items.push_back(given || keepAxis ? pieceOf(input, cut, start, size) : pieceAt(input, cut, start));
        start += size;
    }
    if (start != whole || (listed && items.size() != numbers.size()))
        throw Error("the parts do not add up to {}", whole);
    io.setOutput(0, Tensor::sequence(input.dtype(), std::move(items)));
}

void ConcatFromSequence::infer(Inference& facts) const {
    facts.acceptSequences();
    constexpr std::string_view reason = "the items are joined";
    const Port output = facts.output();
    facts.sameType(facts.ports());
    SequenceFact sequence = sequenceAt(facts.input(0));
    if (sequence.length == Dim(0)) throw Error("there is nothing to join");
    const bool listed = isListed(sequence);
    if (!listed) sequence.items = {sequence.common};

    Dim total = 0;
    for (const Fact& item : sequence.items) {
        Fact joined = newAxis ? withAxis(item, axis, 1) : Fact{item.dtype, item.shape};
        total = total + (joined.shape ? std::exchange((*joined.shape)[axis.resolve(*joined.rank())], {}) : Dim());
        facts.assign(output, joined, "the other axes must have the same sizes");
    }
    if (!output.rank()) return;
    if (!listed) total = total * sequence.length;
    const bool dependsOnData = !total.known() && !listed && !output[axis].known() && facts.input(0).fact().sequence;
    facts.equate(output[axis], dependsOnData ? facts.dataDependent("joined") : Size(total),
                 "sizes along the joined axis add up");
    if (listed && facts.followsContents(output))
        if (const auto elements =
                joinedElements(sequence.items, *output.fact().extents(), axis.resolve(*output.rank())))
            facts.setContents(output, *elements, reason);
}

void ConcatFromSequence::run(Execution& io) const {
    io.setOutput(0, newAxis ? stackedPieces(io.input(0).items(), axis) : joinedPieces(io.input(0).items(), axis));
}

void SequenceMap::infer(Inference& facts) const {
    facts.acceptSequences();
    constexpr std::int64_t maxMappedItems = 32;
    if (facts.inputCount() != body.graph->inputs.size() || facts.outputCount() > body.graph->outputs.size())
        throw Error("its body has {} inputs and {} outputs, but the node has {} and {}", body.graph->inputs.size(),
                    body.graph->outputs.size(), facts.inputCount(), facts.outputCount());
    const Dim length = sequenceAt(facts.input(0)).length;
    for (const Port& input : facts.inputs())
        if (input.fact().sequence)
            facts.equate(length, input.fact().sequence->length, "the sequences have the same length");
    const std::int64_t count = length.constant().value_or(0);
    const bool oneByOne = count > 0 && count <= maxMappedItems;

    // Otherwise two iterations are enough to show which sizes depend on the data: those differ between them.
    std::vector<std::vector<Fact>> results(facts.outputCount());
    for (std::int64_t iteration = 0; iteration < (oneByOne ? count : 2); ++iteration) {
        std::vector<Fact> arguments;
        for (int index = 0; index < facts.inputCount(); ++index) {
            const Fact& given = facts.input(index).fact();
            const auto& sequence = given.sequence;
            arguments.push_back(!sequence                                     ? given
                                : oneByOne && sequence->items.size() == count ? sequence->items[iteration]
                                                                              : sequence->common);
        }
        const auto outputs = facts.inferRegion(body, std::move(arguments),
                                               count > 0 ? Inference::Certainty::Runs : Inference::Certainty::MayRun);
        if (!outputs) return;
        for (int index = 0; index < facts.outputCount(); ++index) results[index].push_back((*outputs)[index]);
    }
    for (int index = 0; index < facts.outputCount(); ++index) {
        const std::vector<Fact>& items = results[index];
        facts.assign(facts.output(index),
                     oneByOne ? sequenceOfItems(items, items[0].dtype)
                              : sequenceWith(length, agreement(items[0], items[1])),
                     "the body gives one item for each");
    }
}

void SequenceMap::run(Execution& io) const {
    std::vector<std::vector<Tensor>> results(io.outputCount());
    for (std::size_t iteration = 0; iteration < io.input(0).items().size(); ++iteration) {
        std::vector<Tensor> arguments;
        arguments.reserve(io.inputCount());
        for (int index = 0; index < io.inputCount(); ++index)
            arguments.push_back(io.input(index).isSequence() ? io.input(index).items()[iteration] : io.input(index));
        const std::vector<Tensor> outputs = io.runRegion(body, std::move(arguments));
        for (int index = 0; index < io.outputCount(); ++index) results[index].push_back(outputs[index]);
    }
    for (int index = 0; index < io.outputCount(); ++index) {
        const DType dtype = results[index].empty() ? body.graph->value(body.graph->outputs[index]).stored.dtype
                                                   : results[index].front().dtype();
        io.setOutput(index, Tensor::sequence(dtype, std::move(results[index])));
    }
}

}  // namespace graphstep
