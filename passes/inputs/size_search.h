#pragma once

#include "core/ir/step.h"
#include "core/runtime/inputs.h"

namespace graphstep {

/// The expression with those symbols replaced that `sizes` has.
Dim atSizes(const Dim& expression, const SymbolSizes& sizes);

/// Looks for sizes that satisfy what InferShape assumed.
class SizeSearch {
public:
    /// The assumptions must outlive the search.
    explicit SizeSearch(const std::vector<Assumption>& assumptions);

    /// Moves one symbol at a time to the nearest size that breaks fewer rules. Some may stay broken.
    SymbolSizes nearest(SymbolSizes sizes) const;
    std::size_t brokenRules(const SymbolSizes& sizes) const;

private:
    using Rules = std::vector<const Assumption*>;

    Rules m_rules;
    std::map<std::string, Rules> m_bySymbol;
};

}  // namespace graphstep
