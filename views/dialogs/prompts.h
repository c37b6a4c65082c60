#pragma once

#include "views/state/workspace.h"

class QWidget;

// Each prompt asks for what it needs and then requests an edit. Edits apply to the model as written, whatever stage is
// shown, so what CorrectLayout inserted cannot be edited.
namespace graphstep {

/// Null for what the model as written does not have.
const Node* writtenNode(const Workspace& workspace, NodeId node);
const Value* writtenValue(const Workspace& workspace, ValueId value);

bool canEditAttribute(const Workspace& workspace, NodeId node, const std::string& name);
void promptAttribute(const Workspace& workspace, QWidget* parent, NodeId node, const std::string& name);
/// Asks for the name too, so the attribute may be a new one.
void promptAnyAttribute(const Workspace& workspace, QWidget* parent, NodeId node);

bool canEditConstant(const Workspace& workspace, ValueId value);
/// With a `reader`, the constant's other readers keep the old elements.
void promptConstant(const Workspace& workspace, QWidget* parent, ValueId value, NodeId reader);

/// Turns an input into a constant.
void promptFixedInput(const Workspace& workspace, QWidget* parent, ValueId input);

void promptName(const Workspace& workspace, QWidget* parent, Selection subject);
void promptControlDependency(const Workspace& workspace, QWidget* parent, NodeId node);
/// `feeder` is another model, one of whose outputs is to take the input's place.
void promptFeed(const Workspace& workspace, QWidget* parent, ValueId input, const Model& feeder);

}  // namespace graphstep
