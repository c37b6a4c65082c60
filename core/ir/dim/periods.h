#pragma once

#include "core/ir/dim/dim.h"

namespace graphstep {

/// How an expression in one symbol goes on for ever: from `start`, adding `period` to the symbol adds `rise` to it.
/// So a finite table of its values says everything about it.
struct DimPeriod {
    std::int64_t start = 0;
    std::int64_t period = 1;
    std::int64_t rise = 0;
};

/// From `start` on, the expression also keeps its sign unless it has no rise. Nothing if it is not linear apart from
/// divisions by numbers, minima and maxima, or if the table would be too long. Every symbol is taken to be the one.
std::optional<DimPeriod> periodOf(const Dim& dim);

/// The value when every symbol is `symbol`, for a dim that has a period and a symbol within its table.
std::int64_t valueAt(const Dim& dim, std::int64_t symbol);

}  // namespace graphstep
