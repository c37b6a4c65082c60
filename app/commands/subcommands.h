#pragma once

#include "app/commands/invocation.h"
#include "app/commands/report.h"

namespace graphstep {

/// Each throws Error if it cannot be done. What it has reported by then is still printed.
ExitStatus infoCommand(const Invocation& call, Report& report);
ExitStatus shapesCommand(const Invocation& call, Report& report);
ExitStatus whyCommand(const Invocation& call, Report& report);
ExitStatus traceCommand(const Invocation& call, Report& report);
ExitStatus convertCommand(const Invocation& call, Report& report);
ExitStatus simplifyCommand(const Invocation& call, Report& report);
ExitStatus layoutCommand(const Invocation& call, Report& report);
ExitStatus runCommand(const Invocation& call, Report& report);
ExitStatus diffCommand(const Invocation& call, Report& report);
ExitStatus exportCommand(const Invocation& call, Report& report);
ExitStatus operatorsCommand(Report& report);

/// The part of `info` about operations and memory.
void reportCost(const Invocation& call, Report& report, const Revision& inferred);

}  // namespace graphstep
