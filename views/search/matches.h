#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"
#include "core/ir/notation.h"
#include "views/state/cursor.h"

namespace graphstep {

struct Match {
    QString title;
    QString detail;
    SubgraphPath graph;
    Selection selection;
};

struct Matches {
    std::vector<Match> best;  ///< The first few thousand, with exact names ahead of the rest.
    Highlight
        all;  ///< Those in the graph that is shown, with every node of a chain, and the nodes that hold the others.
    std::size_t count = 0;
};

/// Looks for a text, or a /regular expression/, in names, operators, attributes and shapes. `A > B` finds each operator
/// A that feeds an operator B. Throws Error for a bad regular expression.
/// It searches the main graph and every subgraph.
Matches findMatches(const Revision& main, const SubgraphPath& shown, const QString& query, const Notation& notation,
                    const Progress& progress = {});

}  // namespace graphstep
