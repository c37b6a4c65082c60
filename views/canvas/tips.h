#pragma once

#include "core/runtime/executor.h"
#include "views/canvas/look.h"

#include <QStringList>

namespace graphstep::canvas {

/// The lines of a hover tip, of which the first is its heading. `run` may be null.
QStringList tipOf(const Hit& hit, const Scene& scene, const Look& look, const RunRecord* run);
QStringList valueTip(const Structure& structure, ValueId value, const Look& look);

/// Markup that shows the lines as plain text.
QString asToolTip(const QStringList& lines);

}  // namespace graphstep::canvas
