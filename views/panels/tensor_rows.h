#pragma once

#include "views/state/workspace.h"

class QWidget;

namespace graphstep {

class Page;

/// Puts what is known of tensors on the inspector's pages. In the Model stage that is what the file declares.
class TensorRows {
public:
    /// Dialogs that its links open belong to `parent`.
    TensorRows(const Workspace& workspace, QWidget* parent, Revision at);

    const Revision& at() const { return m_at; }
    bool showsDeclared() const { return m_showsDeclared; }
    Fact fact(ValueId id) const;

    /// Each inferred size is a link to its derivation.
    void addShape(Page& page, ValueId id) const;
    /// A link that edits them, if they are a small constant's. With a `reader`, only that node's copy is edited.
    void addContents(Page& page, ValueId id, NodeId reader) const;
    /// Its name, and on the next line its type with its shape or its few elements.
    void addTensor(Page& page, ValueId id, NodeId reader = {}) const;
    /// The first of them under a heading.
    void addList(Page& page, const QString& heading, const std::vector<ValueId>& ids, std::size_t most) const;

private:
    const Workspace m_workspace;
    QWidget* m_parent;
    Revision m_at;
    bool m_showsDeclared;
};

}  // namespace graphstep
