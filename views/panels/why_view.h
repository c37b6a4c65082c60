#pragma once

#include "passes/analysis/why.h"
#include "views/common/panel.h"

namespace graphstep {

class Page;
class TextPane;

/// Where a size comes from, with its path lit on the canvas: that of the dim that was clicked, of both sides of the
/// selected node's conflict or assumption, or where knowledge stopped before the selected tensor.
class WhyView final : public Panel {
public:
    explicit WhyView(const Workspace& workspace, QWidget* parent = nullptr);

private:
    struct Subject {
        Revision inferred;
        DimChoice dim;  ///< In the terms of `inferred`.
        NodeId node;

        bool operator==(const Subject&) const = default;
    };
    struct Answer {
        QString title;
        QString preface;
        std::vector<Derivation> derivations;
        std::optional<Obstacle> obstacle;
    };

    static Answer answerFor(const Subject& subject);
    void refresh() override;
    Subject subjectAtCursor() const;
    void setAnswer(Answer answer);
    void present();
    void addDerivation(Page& page, const Derivation& derivation);
    void addOuterSizes(Page& page, const Derivation& derivation);

    TextPane* m_text;
    Subject m_subject;
    Answer m_answer;
    Highlight m_lit;
    std::size_t m_limit = 0;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
