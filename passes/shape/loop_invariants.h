#pragma once

#include "passes/shape/solver.h"

namespace graphstep {

/// For loops that are cycles of the graph, where each Merge waits for what it leads to. Gives a solver that has done
/// all it can what holds at every iteration of each, and lets it go on.
void giveLoopInvariants(const GraphPtr& graph, SolverContext& context, ShapeSolver& solver);

}  // namespace graphstep
