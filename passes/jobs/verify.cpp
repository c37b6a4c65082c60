#include "passes/jobs/verify.h"

#include <fmt/format.h>

namespace graphstep {

PassVerification verifyAnalysis(const Analysis& analysis, const std::vector<NamedTensor>& inputs,
                                const Tolerance& tolerance, const Progress& progress) {
    const auto verify = [&](const HistoryPtr& passes) {
        return PassVerification{verifyRewrite(*analysis.model, Revision(passes), inputs, tolerance, progress)};
    };
    PassVerification result = verify(analysis.joined);
    // A later pass may have touched the node that an earlier one got wrong, so the ends of those are tried first.
    for (std::size_t count = 1; count + 1 < analysis.histories.size(); ++count) {
        if (result.outcome != Verification::Outcome::Mismatch) break;
        PassVerification earlier = verify(History::joined(std::span(analysis.histories).subspan(1, count)));
        if (earlier.outcome != Verification::Outcome::Mismatch) continue;
        earlier.differences = std::move(result.differences);
        result = std::move(earlier);
        break;
    }
    for (std::size_t index = 1; result.step && !result.pass && index < analysis.histories.size(); ++index) {
        const StepId last = analysis.after(PassId(index)).subgraph(result.path).step();
        if (result.step <= last)
            result.pass = PassId(index);
        else
            result.step = StepId(result.step.index() - last.index());
    }
    if (result.pass)
        result.message +=
            fmt::format(" Step {} of {} last changed that node.", result.step.index(), passAt(result.pass).title);
    return result;
}

}  // namespace graphstep
