#pragma once

#include "passes/analysis/input_rules.h"
#include "passes/analysis/why.h"
#include "views/common/panel.h"

namespace graphstep {

class Page;
class TextPane;

/// What is wrong with the model, and what it assumes of its inputs.
class ProblemsView final : public Panel {
public:
    explicit ProblemsView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    /// An edit that would free a symbol.
    struct Cure {
        InferOptions sizes;  ///< The chosen ones, spelled with that symbol.
        std::vector<std::string> changes;
        std::string refusal;  ///< Why the edit would be wrong, if that is known already.
    };
    /// What takes a walk over the graph to find out.
    struct Findings {
        std::vector<InputRule> rules;
        std::map<const Problem*, std::vector<Derivation>> sides;
        std::map<std::string, Cure> cures;
    };

    void refresh() override;
    void investigate();
    void addOrigins(Page& page, const std::vector<Derivation>& sides);
    void addCure(Page& page, const std::string& symbol);
    void addProblems(Page& page);
    void addProblem(Page& page, const Revision& end, const SubgraphPath& path, const std::string& prefix,
                    const Problem& problem);
    static void addPlaceInside(Page& page, const Revision& end, const Problem& problem);
    void addRunProblems(Page& page, const SubgraphPath& path, const Analysis& analysis, const RunResult* run);
    void addAssumptions(Page& page);
    /// Counts an entry, and says whether there is room for it.
    bool admit();
    void offerMore(Page& page);

    TextPane* m_text;
    std::size_t m_limit;
    std::size_t m_entries = 0;
    Findings m_findings;
    bool m_investigated = false;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
