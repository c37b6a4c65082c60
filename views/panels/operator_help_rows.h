#pragma once

#include "core/formats/operator_help.h"

namespace graphstep {

class Page;

/// The operator's ports, its attributes with their defaults, and a link to its specification.
void addOperatorHelp(Page& page, const OperatorHelp& help);

}  // namespace graphstep
