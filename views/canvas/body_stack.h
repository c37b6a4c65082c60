#pragma once

#include "views/canvas/scene_keeper.h"
#include "views/state/document.h"

namespace graphstep::canvas {

/// The nested graphs that the user has entered: branches, loop bodies and functions. It shows the innermost, or the
/// model if there is none. A body's ids are its own.
class BodyStack final : public QObject {
    Q_OBJECT
public:
    struct Body {
        Revision outer;
        NodeId owner;
        std::size_t index = 0;  ///< Which of the owner's bodies it is.
    };

    BodyStack(const Document& document, SceneKeeper& keeper) : m_document(document), m_keeper(keeper) {}

    /// Outermost first.
    const std::vector<Body>& entered() const { return m_bodies; }
    bool empty() const { return m_bodies.empty(); }

    /// Leaves all bodies and shows the document's analysis. See SceneKeeper::show() for `afresh`.
    void showModel(bool afresh);
    /// Does nothing for a node that has no body.
    void enter(const Revision& outer, NodeId owner);
    /// Shows another body of the innermost owner, such as its else branch.
    void switchTo(std::size_t index);
    /// Leaves bodies until `depth` remain.
    void leaveTo(std::size_t depth);

signals:
    void aboutToEnter();
    /// The user has entered or left a body. After leaving, `selected` is its owner.
    void moved(graphstep::Selection selected);

private:
    void showInnermost(Selection selected);

    const Document& m_document;
    SceneKeeper& m_keeper;
    std::vector<Body> m_bodies;
};

}  // namespace graphstep::canvas
