#pragma once

#include "views/common/page.h"

#include <QTextBrowser>

namespace graphstep {

/// Shows a Page at its full height, wrapped to the width that it is given. Hidden while the page is empty.
class TextPane final : public QTextBrowser {
public:
    /// Links to nodes and tensors move `cursor`.
    TextPane(Cursor& cursor, const QString& accessibleName, QWidget* parent = nullptr);

    void setPage(const Page& page);
    QSize sizeHint() const override { return {100, height()}; }
    QSize minimumSizeHint() const override { return {40, 0}; }

protected:
    QMimeData* createMimeDataFromSelection() const override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void focusInEvent(QFocusEvent* event) override;
    bool focusNextPrevChild(bool next) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    QString m_markup;
    std::vector<Page::Target> m_targets;
};

}  // namespace graphstep
