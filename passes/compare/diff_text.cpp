#include "passes/compare/diff_text.h"

#include "passes/analysis/lookup.h"

#include "core/ir/dim/quantity_text.h"
#include <fmt/format.h>

namespace graphstep {
namespace {

std::string divergenceText(std::string_view opening, const Graph& graph, const TensorDifference& divergence) {
    const Value& value = graph.value(divergence.value);
    std::string subject = value.name;
    if (value.producer) {
        const std::string& nodeName = graph.node(value.producer).name;
        const bool oneName = nodeName.empty() || nodeName == value.name;
        subject = oneName ? fmt::format("{} ({})", value.name, graph.node(value.producer).source->type)
                          : fmt::format("{}, from {}", value.name, nodeTitle(graph, value.producer));
    }
    return fmt::format("{}{}: {}.", opening, subject, divergence.comparison.problem);
}

DiffSentence countSentence(const NumericDiff& diff) {
    double largest = 0;
    std::size_t differing = 0;
    std::size_t total = 0;
    const auto count = [&](const NumericDiff& each) {
        total += each.tensors.size();
        for (const TensorDifference& tensor : each.tensors) {
            if (tensor.comparison.difference) largest = std::max(largest, tensor.comparison.difference->largest);
            differing += tensor.comparison.agrees() ? 0 : 1;
        }
    };
    count(diff);
    for (const SubgraphDiff& inner : diff.subgraphs) count(inner.diff);
    const std::string compared =
        counted(total, "tensor") + (diff.matchedByValue ? " matched by value and position" : "");
    using enum DiffSentence::Kind;
    if (differing > 0)
        return {Count,
                fmt::format("Compared {}, of which {} differ{}.", compared, differing, differing == 1 ? "s" : "")};
    if (diff.verdict() == NumericDiff::Verdict::Agree)
        return {Agreement, fmt::format("Compared {}: they agree {}.", compared,
                                       largest == 0 ? "exactly" : fmt::format("within {:.2g}", largest))};
    return {Note, fmt::format("No difference was found in the {} that could be compared.", counted(total, "tensor"))};
}

}  // namespace

std::vector<DiffSentence> diffSentences(const Graph& first, const NumericDiff& diff) {
    using enum DiffSentence::Kind;
    std::vector<DiffSentence> sentences;
    const TensorDifference* divergence = diff.firstDivergence();
    if (divergence) {
        sentences = {countSentence(diff), {Divergence, divergenceText(divergenceOpening, first, *divergence)}};
        if (diff.matchedByValue) sentences.push_back({DivergingNodes, divergingNodesText(first, diff)});
    }
    const SubgraphDiff* inner = diff.divergingSubgraph(first);
    if (inner) {
        if (!divergence) sentences = {countSentence(diff)};
        const std::string opening =
            fmt::format("{}It arises at {}", divergence ? "" : "A subgraph's tensor differs. ", inner->prefix);
        sentences.push_back({InnerDivergence, divergenceText(opening, *inner->graph, *inner->diff.firstDivergence())});
    }
    if (!diff.missingOutputs.empty())
        sentences.push_back(
            {MissingOutput, fmt::format("The second model lacks the {}.", namedAs("output", diff.missingOutputs))});
    if (!diff.obstacle.empty())
        sentences.push_back(
            {NotCompared, fmt::format("{} compared: {}.",
                                      diff.tensors.empty() ? "No numbers were" : "Not everything was", diff.obstacle)});
    if (!divergence && !inner && (!diff.tensors.empty() || !diff.subgraphs.empty()))
        sentences.push_back(countSentence(diff));
    if (!diff.unmatchedSaved.empty())
        sentences.push_back({NotCompared, fmt::format("The model computes no tensor with the name of the saved {}.",
                                                      namedAs("tensor", diff.unmatchedSaved))});
    if (!diff.reusedNames.empty())
        sentences.push_back({Note, fmt::format("The models hold different values under the {}. That is not counted, "
                                               "since no output differs because of it.",
                                               namedAs("name", diff.reusedNames))});
    for (const std::string& note : diff.notes) sentences.push_back({Note, note});
    return sentences;
}

std::string divergingNodesText(const Graph& first, const NumericDiff& diff) {
    const TensorDifference* divergence = diff.firstDivergence();
    if (!divergence || !diff.matchedByValue) return {};
    Strings own;
    for (const NodeId node : diff.divergence.first) own.push_back(nodeTitle(first, node));
    using enum TensorDifference::Match;
    return fmt::format(
        "It was compared with '{}', which {}. Since they last agreed, this model runs {}, and the other {}.",
        divergence->counterpart,
        divergence->match == Name    ? "is the output of that name"
        : divergence->match == Value ? "resembles it"
                                     : "is at the same position in the graph",
        own.empty() ? "nothing" : abridgedList(own),
        diff.divergence.second.empty() ? "nothing" : abridgedList(diff.divergence.second));
}

std::string unchangedGraphsText(const Graph& first, const Graph& second) {
    const bool own = hasUnreadWeights(first);
    const bool others = hasUnreadWeights(second);
    if (!own && !others) return "The graphs and their weights are the same.";
    return fmt::format("The nodes are the same, but not all weights were compared: {} data for some.",
                       own && others ? "both models lack the"
                       : own         ? "this model lacks the"
                                     : "the second model lacks the");
}

std::string inconclusiveOutputText(const std::string& name, const TensorComparison& comparison) {
    return fmt::format("the output '{}' is {} on both sides, so other inputs are needed", name,
                       comparison.inconclusiveText());
}

std::string abridgedList(Strings titles) {
    constexpr std::size_t most = 6;
    if (titles.size() > most) {
        titles[most - 2] = fmt::format("{} more", titles.size() - (most - 1));
        titles.erase(titles.begin() + most - 1, titles.end() - 1);
    }
    return fmt::format("{}", fmt::join(titles, ", "));
}

std::string firstOfFused(const std::string& name) {
    const std::size_t end = name.find(';');
    return end == std::string::npos ? name : name.substr(0, end + 1) + "…";
}

std::string quotedNames(Strings names) {
    for (std::string& name : names) name = fmt::format("'{}'", name);
    return abridgedList(std::move(names));
}

std::string namedAs(std::string_view noun, const Strings& names) {
    return fmt::format("{}{} {}", noun, names.size() == 1 ? "" : "s", quotedNames(names));
}

}  // namespace graphstep
