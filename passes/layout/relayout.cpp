#include "passes/layout/relayout.h"

#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/ops/layout_question.h"

namespace graphstep {
namespace {

Relayout refusedRelayout(std::string reason) {
    return {.reason = std::move(reason)};
}

void requireTensorsFit(const Revision& inferred, const std::vector<ValueId>& values,
                       const std::vector<LayoutChange>& changes) {
    for (std::size_t index = 0; index < values.size(); ++index) {
        if (!values[index] || !changes[index].changes()) continue;
        const Fact& fact = inferred.fact(values[index]);
        if (fact.sequence) throw Error("it passes a sequence");
        if (fact.shape) changes[index].apply(*fact.shape);
        requireBlocksDivide(fact, changes[index]);
    }
}

LayoutChange followedBy(const LayoutChange& first, const LayoutChange& second) {
    return !first.changes() ? second : !second.changes() ? first : LayoutChange{first.from, second.to};
}

/// A node that is wrapped already is wrapped once, from the layout of its record to the new one.
std::optional<Respelled> wrapped(const Graph& graph, const Node& node, const Operator& op, Wrapping wrapping,
                                 const Dialect* rules) {
    if (const auto& earlier = node.source->wrapping) {
        wrapping.change = followedBy(earlier->change, wrapping.change);
        for (std::size_t index = 0; index < std::min(earlier->inputs.size(), wrapping.inputs.size()); ++index)
            wrapping.inputs[index] = followedBy(earlier->inputs[index], wrapping.inputs[index]);
        for (std::size_t index = 0; index < std::min(earlier->outputs.size(), wrapping.outputs.size()); ++index)
            wrapping.outputs[index] = followedBy(earlier->outputs[index], wrapping.outputs[index]);
    }
    Source source = *node.source;
    source.wrapping = wrapping.change.changes() ? std::optional(std::move(wrapping)) : std::nullopt;
    Node result = node;
    result.source = std::make_shared<const Source>(std::move(source));
    result.meaning = meaningOf(graph, result, rules);
    if (result.meaning.status != Meaning::Status::Whole) return std::nullopt;
    // Back in the record's own layout the operator may leave unsaid what the answer spells out, so they need not be
    // equal.
    if (result.source->wrapping && !result.meaning.op->equals(op)) return std::nullopt;
    return Respelled{std::move(result)};
}

}  // namespace

Relayout relayout(const Revision& inferred, const Graph& graph, const Node& node, const LayoutChange& change,
                  bool mayWrap, const Dialect* rules) {
    if (node.meaning.status != Meaning::Status::Whole) return refusedRelayout("is not fully understood");
    const Dialect* dialect = dialectNamed(node.source->dialect);
    LayoutAnswer answer =
        ask(*node.meaning.op, LayoutQuestion(PortFacts(inferred, node), change, dialect && dialect->weightsFollow));
    if (!answer) return refusedRelayout(std::move(answer.reason));

    Relayout result{std::nullopt, std::vector<LayoutChange>(node.inputs.size()), std::move(answer.outputs),
                    std::move(answer.reason)};
    for (std::size_t index = 0; index < answer.inputs.size(); ++index)
        if (const int position = node.meaning.dataInputs[index]; position >= 0)
            result.inputs[position] = answer.inputs[index];
    try {
        requireTensorsFit(inferred, node.inputs, result.inputs);
        requireTensorsFit(inferred, node.outputs, result.outputs);
    } catch (const Error& error) {
        return refusedRelayout(fmt::format("has a tensor that does not fit ({})", error.what()));
    }

    if (!node.source->wrapping) result.respelled = respell(graph, node, answer.op, rules);
    if (!result && dialect && dialect->wraps && (mayWrap || node.source->wrapping))
        result.respelled = wrapped(graph, node, *answer.op, {change, result.inputs, result.outputs}, rules);
    if (!result) return refusedRelayout(fmt::format("cannot be written for {} in this format", change.to.text()));
    return result;
}

void requireBlocksDivide(const Fact& fact, const LayoutChange& change) {
    for (const Layout::Entry& block : change.to.entries()) {
        if (!block.isBlock()) continue;
        const auto axis = change.from.find(block.primal());
        if (!axis) continue;
        const int before = std::max(1, change.from.blockOf(block.primal()));
        const Dim whole = fact.rank() == change.from.rank() ? (*fact.shape)[*axis] * before : Dim();
        if (before % block.factor != 0 && compare(floorMod(whole, block.factor), 0) != Comparison::Equal)
            throw Error("{} is {}, which need not divide into blocks of {}", block.primal(),
                        whole.known() ? whole.display() : "an unknown size", block.factor);
    }
}

Layout inStyleOf(const Layout& written, const Layout& style) {
    if (written.convertibleTo(style)) return style;
    // The spatial axes that the style lacks stand with those that it has, and groups of channels with the channels.
    std::string order = style.primals();
    if (order.find('H') == std::string::npos && order.find('W') != std::string::npos)
        order.insert(order.find('W'), "H");
    if (order.find('D') == std::string::npos && order.find('H') != std::string::npos)
        order.insert(order.find('H'), "D");
    const auto place = [&](char letter) { return order.find(letter == 'G' ? 'C' : letter); };

    std::string letters = written.primals();
    if (letters.empty() ||
        std::ranges::any_of(letters, [&](char letter) { return place(letter) == std::string::npos; }))
        return {};
    std::ranges::stable_sort(letters, {}, place);
    for (const Layout::Entry& entry : style.entries())
        if (entry.isBlock() && written.find(entry.primal())) letters += fmt::format("{}{}", entry.factor, entry.letter);
    return Layout(letters);
}

}  // namespace graphstep
