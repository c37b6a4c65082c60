#pragma once

#include "passes/compare/diff.h"
#include "passes/compare/same_inputs.h"

namespace graphstep {

/// What a model has given.
struct ModelOutputs {
    GraphPtr graph;
    std::vector<std::pair<ValueId, Tensor>> tensors;
};

/// diffRuns() for the outputs alone, of two runs that are over.
NumericDiff diffOutputs(ModelOutputs first, ModelOutputs second, SecondInputs inputs, const Tolerance& tolerance,
                        const Progress& progress);

}  // namespace graphstep
