#pragma once

#include "views/state/workspace.h"

class QWidget;

namespace graphstep {

enum class QuantizationField { Scale, ZeroPoint };

/// Whether the tensor, in the model as written, has scales of its own that fit a text field.
bool canEditQuantization(const Workspace& workspace, ValueId value);
void promptQuantization(const Workspace& workspace, QWidget* parent, ValueId value, QuantizationField field);

}  // namespace graphstep
