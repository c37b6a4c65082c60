#pragma once

#include "core/runtime/diagnosis.h"

class QWidget;

namespace graphstep {

/// Returns at once, and calls back if the user accepts. It offers the operator types that `graph` has.
void askBreakConditions(QWidget* parent, const Graph& graph, const BreakConditions& current,
                        const std::function<void(const BreakConditions&)>& accepted);

}  // namespace graphstep
