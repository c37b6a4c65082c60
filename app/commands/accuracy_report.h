#pragma once

#include "app/commands/report.h"
#include "passes/jobs/compare.h"

namespace graphstep {

/// The keys `health`, `samples`, `outputs`, `layers` and `unmeasured_nodes`.
void writeAccuracy(JsonWriter& json, const Graph& first, const Graph& second, const Accuracy& accuracy);
/// The outputs, the verdict and the worst layers, on one screen unless `listsAll`.
void printAccuracy(Report& report, const Graph& first, const Accuracy& accuracy, bool listsAll);

void writeMixed(JsonWriter& json, const ModelComparison& comparison, const MixedComparison& mixed);
void printMixed(Report& report, const ModelComparison& comparison, const MixedComparison& mixed);

}  // namespace graphstep
