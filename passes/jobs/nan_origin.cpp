#include "passes/jobs/nan_origin.h"

namespace graphstep {
namespace {

// A text that ends in a space is followed by the tensor's name.

std::string_view nanWords(Origin::Kind kind, bool isHere) {
    if (kind == Origin::Kind::Constant) return "The NaN is stored in the model, in ";
    if (kind == Origin::Kind::Input) return "The NaN is inherited from the input ";
    if (!isHere) return "The NaN is inherited. It was made in ";
    return kind == Origin::Kind::Nested ? "The NaN arises inside this node's subgraph."
                                        : "The NaN is made here: no operand holds one.";
}

std::string_view infinityWords(Origin::Kind kind, bool isHere, bool onlyNegative) {
    if (kind == Origin::Kind::Constant)
        return onlyNegative ? "The -Inf is a mask, not an overflow: it comes from "
                            : "The infinity is not an overflow: it comes from the constant ";
    if (kind == Origin::Kind::Input) return "The infinity is inherited from the input ";
    if (!isHere) return "The infinity is inherited. It was made in ";
    return kind == Origin::Kind::Nested ? "The infinity arises inside this node's subgraph."
                                        : "The infinity is computed here: an overflow, or a pole such as 1/0 or log 0.";
}

}  // namespace

NanOrigin nanOriginOf(const Graph& graph, const RunRecord& record, const Diagnosis& diagnosis, ValueId output) {
    const std::optional<Observation>& seen = record.values[output.index()];
    if (!seen) return {};
    const NodeId node = graph.value(output).producer;
    const auto isMadeHere = [&](const Origin& origin) {
        return origin.kind == Origin::Kind::Computed && graph.value(origin.first).producer == node;
    };
    const Origin& nan = diagnosis.nan(output);
    const Origin& infinity = diagnosis.infinity(output);
    NanOrigin result{.isMadeHere = isMadeHere(nan) || isMadeHere(infinity)};
    const auto tell = [&](std::string_view words, ValueId first) {
        Sentence& sentence = result.sentences.emplace_back() << words;
        if (words.ends_with(' ')) sentence << Sentence::Part{.text = graph.value(first).name, .value = first} << ".";
    };
    if (nan.first) tell(nanWords(nan.kind, nan.first == output), nan.first);
    if (infinity.first && !isMadeHere(nan))
        tell(infinityWords(infinity.kind, infinity.first == output, seen->statistics.positiveInfinities == 0),
             infinity.first);
    if (!isMadeHere(nan)) return result;
    // Most NaN come from an infinite operand, as in Inf / Inf.
    for (const ValueId input : graph.node(node).inputs) {
        if (!input || !diagnosis.infinity(input).first) continue;
        const Origin& read = diagnosis.infinity(input);
        tell(read.kind == Origin::Kind::Constant ? "It reads an infinity from the constant "
                                                 : "It reads an infinity that began in ",
             read.first);
        break;
    }
    return result;
}

}  // namespace graphstep
