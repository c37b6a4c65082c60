#pragma once

#include "views/common/page.h"
#include "views/state/workspace.h"

// What other panels say of Simplify's rewrites.
namespace graphstep {

/// `skipped` is an entry of SimplifyOptions::skipped.
void addSkipLink(Page& page, const Workspace& workspace, const QString& text, const std::string& skipped);
/// Offers to skip a step or its rule, if the cursor is at Simplify and the step is a rewrite.
void addSkipLinks(Page& page, const Workspace& workspace, StepId step);
/// The step that removed a node, and the nodes that it replaces, as far as the cursor has come.
void addRewriteHistory(Page& page, const Workspace& workspace, NodeId node);

}  // namespace graphstep
