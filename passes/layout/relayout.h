#pragma once

#include "core/formats/binding/respell.h"
#include "core/ir/history.h"

#include <optional>
#include <string>
#include <vector>

namespace graphstep {

/// One node made ready to run in another layout, or the reason why it cannot.
struct Relayout {
    std::optional<Respelled> respelled;
    std::vector<LayoutChange> inputs;  ///< In the node's own order.
    std::vector<LayoutChange> outputs;
    std::string reason;  ///< To follow the operator's name.

    explicit operator bool() const { return respelled.has_value(); }
};

/// Asks the node's family, checks that its tensors can take the answer, and has its dialect spell it. With `mayWrap`, a
/// dialect that cannot spell it records a Wrapping instead.
Relayout relayout(const Revision& inferred, const Graph& graph, const Node& node, const LayoutChange& change,
                  bool mayWrap, const Dialect* rules);

/// Throws Error unless each block that the change makes is known to divide its axis at every input size.
void requireBlocksDivide(const Fact& fact, const LayoutChange& change);

/// `written` with its axes in the order, and with the blocks, of `style`: NCDHW in the style of NHWC is NDHWC.
/// Undefined if `style` has no place for one of its axes.
Layout inStyleOf(const Layout& written, const Layout& style);

}  // namespace graphstep
