#pragma once

#include "passes/shape/solver.h"

namespace graphstep {

/// Gives each subgraph of a solved graph a history of its own, at any depth. A loop body gets the shapes that hold in
/// every iteration, and a branch that is not taken gets those that it would have.
void inferSubgraphs(ShapeSolver& solved, SolverContext& context);

}  // namespace graphstep
