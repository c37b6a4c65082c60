#pragma once

#include "passes/convert.h"
#include "views/common/panel.h"

namespace graphstep {

class Page;
class TextPane;

/// While Convert is shown: the target, and the resulting operators or what stops the conversion.
class ConvertView final : public Panel {
public:
    explicit ConvertView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    void refresh() override;
    void addTargets(Page& page, const ConvertOptions& chosen);
    void addResult(Page& page, const Revision& end);
    void request(const ConvertOptions& options);

    TextPane* m_text;
    std::weak_ptr<const History> m_counted;
    std::map<std::string, std::size_t> m_operators;
};

}  // namespace graphstep
