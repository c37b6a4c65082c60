#pragma once

#include "passes/simplify/rewrite.h"
#include "views/common/panel.h"

namespace graphstep {

class Page;
class TextPane;

/// While Simplify is shown: its rewrites by rule, what the user skips, and the operators before and after.
class SimplifyView final : public Panel {
public:
    explicit SimplifyView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;
    void setEnabledTo(bool enabled);
    void addRules(Page& page);
    void addSkipped(Page& page);
    void addOperators(Page& page);

    TextPane* m_text;
    std::weak_ptr<const History> m_counted;
    std::optional<SimplifyCounts> m_counts;
};

}  // namespace graphstep
