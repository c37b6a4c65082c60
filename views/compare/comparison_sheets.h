#pragma once

// The tables and colours of a comparison.

#include "passes/accuracy/float16_risks.h"
#include "views/common/sheet.h"
#include "views/compare/comparison.h"

namespace graphstep {

using ComparisonPtr = std::shared_ptr<const ShownComparison>;

/// The caller sets each sheet's `choose`. The rows are those of `changes`, `numbers->tensors` and `ranking`.
Sheet changeSheet(const ComparisonPtr& shown);
Sheet differenceSheet(const ComparisonPtr& shown);
Sheet layerSheet(const ComparisonPtr& shown);
Sheet float16Sheet(const GraphPtr& graph, const std::shared_ptr<const std::vector<Float16Risk>>& risks);

/// "2 changed, 1 added."
QString changeCountsText(const std::vector<GraphChange>& changes);

/// Each layer's own error, or else the error of the tensors that differ. Empty if there is nothing to colour.
Overlay errorOverlay(const ShownComparison& comparison);
/// The layers' own error on the second model's nodes.
Overlay secondErrorOverlay(const ShownComparison& comparison);

}  // namespace graphstep
