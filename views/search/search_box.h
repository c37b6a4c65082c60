#pragma once

#include "views/search/matches.h"
#include "views/state/latest_job.h"
#include "views/state/workspace.h"

#include <QLineEdit>

class QLabel;
class QTreeWidget;

namespace graphstep {

/// Finds nodes, tensors and commands as the user types, and lights the matches on the canvas.
class SearchBox final : public QLineEdit {
public:
    /// A command, and its name with the menus that lead to it.
    using Commands = std::vector<std::pair<QString, QAction*>>;

    SearchBox(const Workspace& workspace, std::function<Commands()> commands, QWidget* parent = nullptr);

    /// Goes to the next match of the text in the field, or with -1 to the one before.
    void findNext(int direction);

    QSize sizeHint() const override { return {290, QLineEdit::sizeHint().height()}; }

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;

private:
    void search();
    void find(std::function<void()> found);
    void goToMatch(std::size_t index);
    void showCount();
    void list(const QString& note);
    void addRow(const QString& title, const QString& detail, std::function<void()> choose);
    void chooseRow(int row);
    void dismiss();

    const Workspace m_workspace;
    std::function<Commands()> m_commands;
    QTreeWidget* m_list;
    std::vector<std::function<void()>> m_choices;
    QLabel* m_count;
    std::optional<Matches> m_matches;  ///< For the text in the field.
    std::optional<std::size_t> m_current;
    bool m_chooseWhenListed = false;  ///< Enter came before the results did.
    LatestJob m_job{this};
};

}  // namespace graphstep
