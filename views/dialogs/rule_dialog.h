#pragma once

#include "views/state/workspace.h"

class QWidget;

namespace graphstep {

/// True for a node whose operator is unknown.
bool canDefineShape(const Workspace& workspace, NodeId node);
/// Opens a dialog in which the user writes that operator's shape rule, sees what it gives, and applies or saves it.
void promptShapeRule(const Workspace& workspace, QWidget* parent, NodeId node);

}  // namespace graphstep
