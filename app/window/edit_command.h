#pragma once

#include "views/state/edit.h"

#include <QUndoCommand>

#include <functional>

namespace graphstep {

/// Edits that have been made. Models are immutable and share their weights, so undoing is going back to an earlier one.
class EditCommand final : public QUndoCommand {
public:
    /// A model, and options that are known to fit it.
    struct Snapshot {
        std::shared_ptr<const Model> model;
        PassOptions options;
    };
    using Restore = std::function<void(const Snapshot&)>;

    EditCommand(std::vector<Edit> edits, Snapshot before, Snapshot after, Restore restore)
        : QUndoCommand(QString(edits.back().title).replace('&', "&&")), m_edits(std::move(edits)),
          m_before(std::move(before)), m_after(std::move(after)), m_restore(std::move(restore)) {}

    const std::vector<Edit>& edits() const { return m_edits; }
    void undo() override { m_restore(m_before); }
    void redo() override {
        if (std::exchange(m_pushed, true)) m_restore(m_after);
    }

private:
    std::vector<Edit> m_edits;
    Snapshot m_before;
    Snapshot m_after;
    Restore m_restore;
    bool m_pushed = false;  ///< The stack calls redo() on a push, when the edit has already been made.
};

}  // namespace graphstep
