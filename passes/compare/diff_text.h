#pragma once

// What the command and the window say of a comparison.

#include "passes/compare/diff.h"

namespace graphstep {

struct DiffSentence {
    enum class Kind {
        Agreement,
        Count,       ///< How many tensors differ.
        Divergence,  ///< Which is the first, and how.
        DivergingNodes,
        InnerDivergence,  ///< Where it arises in NumericDiff::divergingSubgraph().
        MissingOutput,
        NotCompared,
        Note,
    };

    Kind kind = Kind::Note;
    std::string text;
};

/// The verdict on the numbers, and then what qualifies it.
std::vector<DiffSentence> diffSentences(const Graph& first, const NumericDiff& diff);

/// A Divergence sentence starts with this and the tensor's name.
constexpr std::string_view divergenceOpening = "The first divergence is ";

/// Sentences on where the models part, for a divergence that was matched by value. Empty otherwise.
std::string divergingNodesText(const Graph& first, const NumericDiff& diff);

/// For graphs in which diffGraphs() found no change. It says so if weights could not be read.
std::string unchangedGraphsText(const Graph& first, const Graph& second);

/// "the output 'y' is all NaN on both sides"
std::string inconclusiveOutputText(const std::string& name, const TensorComparison& comparison);

/// TFLite's converter joins the names of all that it fused, which would make a row several lines long.
std::string firstOfFused(const std::string& name);
/// "a, b, c", with the middle of a long list left out.
std::string abridgedList(Strings titles);
/// The same in quotes.
std::string quotedNames(Strings names);
/// "output 'y'" or "outputs 'y', 'z'".
std::string namedAs(std::string_view noun, const Strings& names);

}  // namespace graphstep
