#pragma once

#include "core/ops/operator.h"
#include "core/ops/port_facts.h"

namespace graphstep {

/// Asks a family: your data, written for `change.from`, would come as `change.to`. What would your ports' layouts and
/// your parameters be, or why can that not be?
///
/// `change` has the rank of input 0, or of the widest data input if they broadcast. A rule is pure, and may throw Error
/// to refuse. The two layouts may be the same: that is how layouts spread from port to port, so name every port's
/// layout even then.
class LayoutQuestion : public PortFacts {
public:
    LayoutQuestion(PortFacts ports, LayoutChange asked, bool weightsToo = false)
        : PortFacts(std::move(ports)), change(std::move(asked)), weightsFollow(weightsToo) {}

    int rank() const { return change.from.rank(); }
    /// Throws Error if the change splits or joins blocks.
    Permutation permutation() const;
    /// Where an axis ends up. One that keeps its place keeps its spelling. Throws Error if its blocks change.
    Axis moved(Axis axis) const;
    Ints moved(const Ints& axes) const;
    /// The letter of an axis as written.
    char letter(Axis axis) const;
    /// The change for an operand that is broadcast against the data from the last axis. None if it has fewer axes and
    /// one element. Throws Error if its rank is unknown.
    LayoutChange broadcast(const Fact& operand) const;

    /// Every data input and output takes `change`.
    LayoutAnswer allPortsFollow(OperatorPtr op, std::string reason) const;
    /// Input 0 and output 0 take `change`, and the rest stay as written.
    LayoutAnswer dataFollows(OperatorPtr op, std::string reason) const;

    LayoutChange change;
    /// The dialect orders a kernel's axes like the data's (OHWI for NHWC), instead of leaving them as written.
    bool weightsFollow = false;
    /// If defined, the order that a kernel's axes would come in, such as HWIO.
    Layout weightLayout;
};

/// Asks, and turns a thrown Error into a refusal. An acceptance has an entry for every port.
LayoutAnswer ask(const Operator& op, const LayoutQuestion& question);

}  // namespace graphstep
