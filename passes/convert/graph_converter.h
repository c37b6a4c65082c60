#pragma once

#include "passes/convert.h"
#include "passes/simplify/rule.h"

namespace graphstep::converting {

/// Converts one graph and its subgraphs. `proven` has what is proved of a subgraph's inputs, by value index, and is
/// empty for the main graph. `options` are completed().
HistoryPtr convertGraph(const Revision& start, const std::vector<Fact>& proven, const ConvertOptions& options,
                        simplifying::Ledger& ledger, const std::string& prefix);

}  // namespace graphstep::converting
