#pragma once

#include "views/state/edit.h"

#include <functional>

namespace graphstep {

/// What views ask of whoever owns the document. The answer comes as a new analysis or run.
class Requests final : public QObject {
    Q_OBJECT
public:
    using QObject::QObject;

signals:
    /// `change` is called at once on the newest options, which may be ahead of the document's.
    void changeOptions(const std::function<void(PassOptions&)>& change);
    void edit(const graphstep::Edit& edit);
    void run();
    void chooseInputs();
    void exportModel();
    /// See ModelParts.
    void openPart(const std::string& name);
    /// Lets the values of the selected tensor fill the window, or ends that.
    void enlargeValues();
    /// A menu of what can be done with the selection.
    void showCommands();
    void reportFailure(const QString& attempt, const QString& cause);
    /// The other way: a change was refused or cancelled, so controls should show the document's options again.
    void withdrawn();
};

/// All that a view knows of the window around it.
struct Workspace {
    Document& document;
    Cursor& cursor;
    Requests& requests;

    /// These three are about the graph that the cursor stands in. The document has the main graph's.
    const Analysis& analysis() const { return document.analysisAt(cursor); }
    const std::shared_ptr<const RunResult>& run() const { return document.runAt(cursor); }
    Revision revision() const { return document.revisionAt(cursor); }

    const Notation& notation() const { return document.analysis().notation; }
    /// What the panels are about: the selection or, with none, the node of the current step. Empty for a group.
    Selection subject() const {
        const bool follows =
            cursor.selection().empty() && !cursor.group() && (cursor.step() || cursor.stage() == Stage::run());
        return follows ? Selection{.node = document.currentNode(cursor)} : cursor.selection();
    }
};

}  // namespace graphstep
