#pragma once

#include "passes/analysis/why.h"

#include <functional>

namespace graphstep {

class ExampleSizes;
class Page;

/// A derivation as a tree whose branches unfold, with example numbers beside its symbols.
class DerivationTree {
public:
    explicit DerivationTree(Derivation derivation);

    const Derivation& derivation() const { return m_derivation; }
    /// Its links refer to this object, and call `changed` when the page should be made again.
    void addTo(Page& page, const ExampleSizes& sizes, const std::function<void()>& changed);

private:
    std::vector<std::size_t> childrenOf(std::size_t link) const;
    /// Unfolds a link, and goes on for a few more while there is only one way down.
    void unfold(std::size_t link);
    void addLink(Page& page, std::size_t link, int indent, const ExampleSizes& sizes,
                 const std::function<void()>& changed);

    Derivation m_derivation;
    std::vector<bool> m_isUnfolded;  ///< By link.
};

}  // namespace graphstep
