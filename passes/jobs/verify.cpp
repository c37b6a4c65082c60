#include "passes/jobs/verify.h"

#include <fmt/format.h>

namespace graphstep {

PassVerification verifyAnalysis(const Analysis& analysis, std::vector<NamedTensor> inputs, const Tolerance& tolerance,
                                const Progress& progress) {
    PassVerification result{
        verifyRewrite(*analysis.model, Revision(analysis.joined), std::move(inputs), tolerance, progress)};
    for (std::size_t index = 1; result.step && !result.pass && index < analysis.histories.size(); ++index) {
        const StepId last = analysis.after(PassId(index)).subgraph(result.path).step();
        if (result.step <= last)
            result.pass = PassId(index);
        else
            result.step = StepId(result.step.index() - last.index());
    }
    if (result.pass)
        result.message +=
            fmt::format(" Step {} of {} left that node so.", result.step.index(), passAt(result.pass).title);
    return result;
}

}  // namespace graphstep
