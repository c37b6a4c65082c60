#pragma once

#include "core/ops/operator.h"

namespace graphstep {

struct Node;

/// Fails the run unless input 0 meets a condition.
struct Check {
    static constexpr std::string_view family = "Check";
    static constexpr Category category = Category::Other;

    enum class Condition : std::uint8_t {
        True,     ///< Input 0 is one boolean. The other inputs are printed if it is false. There is no output.
        Finite,   ///< Input 0 has no NaN and no infinity, and is passed on.
        InRange,  ///< Input 0 is one integer, from `least` to `most`. There is no output.
    };

    Condition condition = Condition::True;
    std::string message;
    /// How many elements of each input are printed. Negative means all.
    std::int64_t printedElements = 3;
    std::optional<std::int64_t> least;
    std::optional<std::int64_t> most;

    void infer(Inference& facts) const;
    LayoutAnswer under(const LayoutQuestion& question) const;
    void lower(Lowering& lowering) const;
    void run(Execution& io) const;
    bool operator==(const Check&) const = default;
};

/// Whether the node, or a node in one of its subgraphs, is an assertion.
bool holdsCheck(const Node& node);

}  // namespace graphstep
