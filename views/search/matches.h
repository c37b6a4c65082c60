#pragma once

#include "core/base/progress.h"
#include "core/ir/history.h"
#include "views/state/cursor.h"

namespace graphstep {

struct Match {
    QString title;
    QString detail;
    Selection selection;
};

struct Matches {
    std::vector<Match> best;  ///< The first few hundred, with exact names ahead of the rest.
    Highlight all;            ///< With every node of a chain.
    std::size_t count = 0;
};

/// Looks for a text, or a /regular expression/, in names, operators, attributes and shapes. `A > B` finds each operator
/// A that feeds an operator B. Throws Error for a bad regular expression.
Matches findMatches(const Revision& revision, const QString& query, const Progress& progress = {});

}  // namespace graphstep
