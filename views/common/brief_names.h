#pragma once

#include "core/ir/step.h"

#include <QString>

namespace graphstep {

/// Short enough to read a sentence around. Converters join the names of all that they fused with semicolons, and of
/// such a name the first part is kept.
QString briefName(std::string_view name);
/// On one line, with brief names.
QString briefText(const Sentence& sentence);

}  // namespace graphstep
