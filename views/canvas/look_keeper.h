#pragma once

#include "views/canvas/look.h"
#include "views/canvas/scene_selection.h"

#include "views/canvas/scene_keeper.h"
#include "views/state/document.h"
#include <QVariantAnimation>

namespace graphstep::canvas {

/// Keeps the Look of the current scene up to date with the document, the cursor and the selection.
class LookKeeper final : public QObject {
    Q_OBJECT
public:
    LookKeeper(const Document& document, const Cursor& cursor, const SceneKeeper& keeper,
               const SceneSelection& selection);

    const Look& look() const { return m_look; }
    /// Adds the theme and the state of the animation.
    const Look& forPainting(const Theme& theme);
    /// A copy without hover or animation, which any thread may read.
    Look frozen() const;

    /// These two need a current scene, and return -1 for nothing.
    int itemOf(const Selection& what) const;
    /// Where a new view opens: the selection, else the current step, the first problem or the first input.
    int openingItem() const;
    /// -1 if nothing is selected or the scene is not current.
    int selectedItem() const;
    /// For screen readers.
    QString selectionText() const;
    /// Markup for a tool tip, or empty.
    QString toolTip(const Hit& hit) const;

    /// For a new scene.
    void rebuild();
    void updateSelection();
    /// Returns whether that changes anything.
    bool setHovered(const Hit& hit) { return std::exchange(m_look.hovered, hit) != hit; }

signals:
    void changed();
    void selectionChanged();
    /// The cursor has stepped to this item, which the view should follow.
    void stepped(int item);

private:
    std::pair<Stage, StepId> cursorPosition() const { return {m_cursor.stage(), m_document.stepAt(m_cursor)}; }
    void followStep();
    void updateStep();
    void updateHighlight();
    void updateOverlay();
    void updateMarks();

    const Document& m_document;
    const Cursor& m_cursor;
    const SceneKeeper& m_keeper;
    const SceneSelection& m_selection;
    Look m_look;
    QVariantAnimation m_fadeIn;
    std::pair<Stage, StepId> m_position{Stage::model(), {}};
};

}  // namespace graphstep::canvas
