#include "passes/jobs/verify.h"

#include "core/ir/error.h"
#include "passes/compare/running.h"
#include "passes/inputs/complete_inputs.h"
#include "passes/inputs/size_search.h"
#include "passes/simplify/rewrite.h"

#include <climits>

namespace graphstep {
namespace {

using Outcome = Verification::Outcome;

/// Verifies on one set of inputs, and finds the step at fault.
class InputTrial {
public:
    InputTrial(const Analysis& analysis, std::vector<NamedTensor> inputs, const Tolerance& tolerance,
               const Progress& progress)
        : m_analysis(analysis), m_inputs(std::move(inputs)), m_tolerance(tolerance), m_progress(progress) {}

    PassVerification run() const {
        PassVerification result = verify(m_analysis.joined);
        if (result.outcome != Outcome::Mismatch) return result;
        // A later pass may have touched the node that an earlier one got wrong, so the ends of those are tried first.
        std::size_t last = 1;
        for (; last + 1 < m_analysis.histories.size(); ++last) {
            PassVerification earlier = verify(History::joined(std::span(m_analysis.histories).subspan(1, last)));
            if (earlier.outcome != Outcome::Mismatch) continue;
            earlier.differences = std::move(result.differences);
            result = std::move(earlier);
            break;
        }
        if (PassId(last) == simplifyPass() && m_analysis.options.simplify.enabled)
            bisectRewrites(result);
        else
            findPassOfStep(result);
        return result;
    }

private:
    PassVerification verify(const HistoryPtr& passes) const {
        return {verifyRewrite(*m_analysis.model, Revision(passes), m_inputs, m_tolerance, m_progress)};
    }

    void findPassOfStep(PassVerification& result) const {
        for (std::size_t index = 1; result.step && !result.pass && index < m_analysis.histories.size(); ++index) {
            const Revision end = m_analysis.after(PassId(index)).subgraph(result.path);
            const StepId last = end ? end.step() : StepId(0);
            if (result.step <= last)
                result.pass = PassId(index);
            else
                result.step = StepId(result.step.index() - last.index());
        }
        if (result.pass)
            result.message +=
                fmt::format(" Step {} of {} last changed that node.", result.step.index(), passAt(result.pass).title);
    }

    void bisectRewrites(PassVerification& result) const {
        const Revision end = m_analysis.after(simplifyPass());
        const std::vector<LocatedRewrite> rewrites = rewritesOf(end);
        std::size_t good = 0;
        std::size_t bad = rewrites.size();
        while (good + 1 < bad) {
            PassOptions options = m_analysis.options;
            options.simplify.maxRewrites = (good + bad) / 2;
            const Analysis part = analyze(m_analysis.model, options, simplifyPass(), {m_progress.stop}, &m_analysis);
            const PassVerification found = verify(part.joined);
            (found.outcome == Outcome::Mismatch ? bad : good) = options.simplify.maxRewrites;
            if (found.outcome == Outcome::Mismatch) result.message = found.message;
        }
        if (bad == 0) return;
        const auto& [path, step, rewrite] = rewrites[bad - 1];
        const std::string prefix = subgraphPrefix(end, path);
        result.pass = simplifyPass();
        result.path = path;
        result.step = step;
        result.rewrite = rewrite->key();
        result.message +=
            fmt::format(" The graphs first differ after step {} of Simplify{}{}: {}.", step.index(),
                        path.empty() ? "" : " in ", prefix.substr(0, prefix.size() - 1), rewrite->title.text());
    }

    const Analysis& m_analysis;
    std::vector<NamedTensor> m_inputs;
    const Tolerance& m_tolerance;
    const Progress& m_progress;
};

std::vector<NamedTensor> inputsDrawnAt(const Analysis& analysis, const SymbolSizes& sizes, const Progress& progress) {
    Graph graph = *graphTakingInferredInputs(analysis.inferred());
    for (const ValueId id : graph.inputs)
        if (std::optional<Shape>& shape = graph.value(id).stored.shape)
            for (Dim& dim : *shape) dim = atSizes(dim, sizes);
    return completeInputs(std::make_shared<const Graph>(std::move(graph)), {}, {}, progress).tensors;
}

std::string occasionText(const SymbolSizes& sizes) {
    constexpr std::size_t maxNamed = 6;
    Strings settings;
    for (const auto& [symbol, size] : sizes)
        if (settings.size() < maxNamed) settings.push_back(fmt::format("{}={}", symbol, size));
    if (sizes.size() > maxNamed) settings.emplace_back("…");
    return sizes.empty() ? "on the given inputs" : fmt::format("at {}", fmt::join(settings, ", "));
}

/// One result for several runs, of which only the last may have failed. Empty sizes stand for the given inputs.
PassVerification combined(std::vector<std::pair<SymbolSizes, PassVerification>> runs) {
    PassVerification all = runs.back().second;
    Strings agreeing;
    std::string caveats;
    double largest = 0;
    int compared = INT_MAX;
    for (const auto& [sizes, run] : runs) {
        if (!sizes.empty()) all.sizes.push_back(sizes);
        if (run.outcome != Outcome::Equal) continue;
        agreeing.push_back(occasionText(sizes));
        largest = std::max(largest, run.largest);
        compared = std::min(compared, run.compared);
        if (run.caveats.size() > caveats.size()) caveats = run.caveats;
    }
    const std::string agreement =
        fmt::format("{}, {}.{}", agreementText(compared, largest), fmt::join(agreeing, " and "), caveats);
    if (all.outcome == Outcome::Equal)
        all.message = agreement;
    else
        all.message +=
            fmt::format(" That is {}.{}", occasionText(runs.back().first), agreeing.empty() ? "" : " " + agreement);
    return all;
}

}  // namespace

PassVerification verifyAnalysis(const Analysis& analysis, const std::vector<NamedTensor>& inputs,
                                const Tolerance& tolerance, const Progress& progress) {
    std::vector<SymbolSizes> trials =
        analysis.options.simplify.enabled ? trialSizes(analysis.inferred()) : std::vector<SymbolSizes>();
    if (trials.empty()) return InputTrial(analysis, inputs, tolerance, progress).run();
    const auto runAt = [&](const SymbolSizes& sizes) {
        return InputTrial(analysis, inputsDrawnAt(analysis, sizes, progress), tolerance, progress).run();
    };
    std::vector<std::pair<SymbolSizes, PassVerification>> runs;
    if (!inputs.empty()) {
        runs.emplace_back(SymbolSizes(), InputTrial(analysis, inputs, tolerance, progress).run());
        trials.erase(trials.begin(), trials.end() - 1);
    }
    for (const SymbolSizes& trial : trials) {
        if (!runs.empty() && runs.back().second.outcome != Outcome::Equal) break;
        auto& [sizes, result] = runs.emplace_back(trial, runAt(trial));
        if (result.outcome != Outcome::Unverified) continue;
        // The model may need larger inputs than its rules tell, as for a TopK or a layer inside a branch.
        for (const SymbolSizes& larger : fallbackSizes(analysis.inferred(), trial)) {
            if (larger == runs.front().first) continue;
            if (PassVerification again = runAt(larger); again.outcome != Outcome::Unverified) {
                result = std::move(again);
                sizes = larger;
                break;
            }
        }
    }
    return combined(std::move(runs));
}

PassVerification verifyOrSayWhy(const Analysis& analysis, const std::vector<NamedTensor>& inputs,
                                const Tolerance& tolerance, const Progress& progress) {
    try {
        return verifyAnalysis(analysis, inputs, tolerance, progress);
    } catch (const Error& error) {
        if (!inputs.empty()) throw;
        return {{.message = fmt::format("Unverified: {}.", error.what())}};
    }
}

}  // namespace graphstep
