#pragma once

#include "passes/analysis/why.h"
#include "views/common/panel.h"
#include "views/panels/derivation_tree.h"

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
        Sentence lead;  ///< The answer itself, which the derivations support.
        std::vector<Derivation> derivations;
        std::optional<Obstacle> obstacle;
        Highlight::Kind kind = Highlight::Kind::Path;
    };

    static Answer answerFor(const Subject& subject);
    void refresh() override;
    Subject subjectAtCursor() const;
    void setAnswer(Answer answer);
    void present();
    void addOuterSizes(Page& page, const Derivation& derivation);

    TextPane* m_text;
    Subject m_subject;
    Answer m_answer;
    Highlight m_lit;
    std::vector<DerivationTree> m_trees;
    LatestJob& m_job = addJob();
};

}  // namespace graphstep
