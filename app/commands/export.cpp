#include "app/commands/common.h"
#include "app/commands/subcommands.h"
#include "passes/rewritten_model.h"

namespace graphstep {

ExitStatus exportCommand(const Invocation& call, Report& report) {
    const InferOptions& sizes = call.setup.infer;
    if (sizes.shapes.empty() && sizes.symbols.empty() && call.from.empty() && call.until.empty()) {
        reportExport(call, report, exportModel(loadModel(call.setup.model, call.setup.load), call.output));
        return ExitStatus::Done;
    }
    const InferredModel opened(call.setup);
    reportExport(call, report, exportModel(rewrittenModel(opened.model, opened.inferred), call.output));
    return reportProblems(call, report, opened.model, {opened.inferred});
}

}  // namespace graphstep
