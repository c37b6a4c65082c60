#include "tests/passes/simplified.h"

#include "core/ir/dialect.h"
#include "passes/rewritten_model.h"
#include "tests/support/model_folder.h"

namespace graphstep::test {

Simplified::Simplified(const Model& model, SimplifyOptions options, InferOptions sizes) {
    options.enabled = true;
    m_analysis =
        analyze(std::make_shared<const Model>(model), {std::move(sizes), {}, std::move(options)}, simplifyPass());
    m_model = rewrittenModel(model, end());
}

std::string Simplified::operators() const {
    Strings types;
    for (const NodeId id : m_model.graph->nodes())
        if (const Node& node = m_model.graph->node(id); !constantOf(node.meaning)) types.push_back(node.source->type);
    std::ranges::sort(types);
    return fmt::format("{}", fmt::join(types, " "));
}

std::string Simplified::fault(const std::string& exportName) const {
    if (const PassVerification found = verifyAnalysis(m_analysis, {}); found.outcome != Verification::Outcome::Equal)
        return found.message;
    const ModelFolder folder;
    const Simplified again(folder.reopened(m_model, exportName), m_analysis.options.simplify);
    if (again.analysis().inferred().history().hasConflict()) return "the export has a conflict";
    const std::vector<LocatedRewrite> further = rewritesOf(again.end());
    return further.empty() ? "" : "a second run goes on: " + further.front().rewrite->title.text();
}

}  // namespace graphstep::test
