#pragma once

#include "views/common/panel.h"

namespace graphstep {

class TextPane;

/// The answers that must stay in sight: whether the shapes hold, whether the passes kept the numbers, and whether the
/// run went well.
class VerdictView final : public Panel {
public:
    explicit VerdictView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;
    void addShapes(Page& page);
    void addVerification(Page& page);
    void addRun(Page& page);

    TextPane* m_text;
    bool m_isWhole = false;
    std::weak_ptr<const History> m_counted;
    std::pair<std::int64_t, std::int64_t> m_knownAndAll;
};

}  // namespace graphstep
