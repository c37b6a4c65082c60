#pragma once

#include "views/state/workspace.h"

class QWidget;

namespace graphstep {

class Page;

/// Adds the scale and zero point of a tensor that has its own to the inspector's table, as links that edit them.
void addQuantizationRows(Page& page, const Workspace& workspace, QWidget* parent, ValueId id, const Value& value);

}  // namespace graphstep
