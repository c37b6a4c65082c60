#include "app/window/manual.h"

#include <QBoxLayout>
#include <QDesktopServices>
#include <QDialog>
#include <QDir>
#include <QListWidget>
#include <QRegularExpression>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>

namespace graphstep {
namespace {

/// As a Markdown site makes it from a heading.
QString anchorOf(const QString& heading) {
    static const QRegularExpression punctuation(R"([^\w\- ])");
    return heading.toLower().remove(punctuation).replace(' ', '-');
}

class ManualBrowser final : public QTextBrowser {
public:
    ManualBrowser() {
        setAccessibleName(tr("Manual"));
        setFrameShape(NoFrame);
        setOpenLinks(false);
        connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& link) {
            link.isRelative() || link.scheme() == "qrc" ? open(source().resolved(link))
                                                        : void(QDesktopServices::openUrl(link));
        });
    }

    void open(const QUrl& page) {
        if (!page.path().endsWith(".md") || !QFile::exists(':' + page.path())) return;
        setSource(page.adjusted(QUrl::RemoveFragment), QTextDocument::MarkdownResource);
        document()->setDocumentMargin(18);
        for (QTextBlock block = document()->begin(); block.isValid(); block = block.next()) {
            QTextCursor cursor(block);
            QTextBlockFormat format = block.blockFormat();
            if (cursor.currentTable() || format.hasProperty(QTextFormat::BlockCodeFence)) continue;
            format.setTopMargin(format.headingLevel() > 1 ? 20 : block.textList() ? 3 : 8);
            format.setBottomMargin(block.textList() ? 3 : 8);
            cursor.setBlockFormat(format);
        }
        for (QTextFrame* frame : document()->rootFrame()->childFrames())
            if (auto* table = qobject_cast<QTextTable*>(frame)) {
                QTextTableFormat format = table->format();
                format.setCellPadding(5);
                format.setBorderCollapse(true);
                table->setFormat(format);
            }
        for (QTextBlock block = document()->begin(); block.isValid() && page.hasFragment(); block = block.next()) {
            if (block.blockFormat().headingLevel() == 0 || anchorOf(block.text()) != page.fragment()) continue;
            moveCursor(QTextCursor::End);  // Coming from below leaves the heading at the top.
            setTextCursor(QTextCursor(block));
        }
    }
};

}  // namespace

void showManual(QWidget* parent) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("graphstep manual"));
    auto* browser = new ManualBrowser;
    auto* pages = new QListWidget;
    pages->setAccessibleName(QObject::tr("Pages"));
    pages->setFixedWidth(200);
    pages->setFrameShape(QFrame::NoFrame);
    for (const QFileInfo& page : QDir(":/manual/docs").entryInfoList({"*.md"})) {
        QFile file(page.filePath());
        const QString title = file.open(QFile::ReadOnly)
                                  ? QString::fromUtf8(file.readLine()).mid(2).remove('`').trimmed()
                                  : page.baseName();
        (new QListWidgetItem(title, pages))->setData(Qt::UserRole, QUrl("qrc" + page.filePath()));
    }
    pages->sortItems();
    QObject::connect(pages, &QListWidget::currentItemChanged, browser, [browser](const QListWidgetItem* item) {
        if (item && browser->source() != item->data(Qt::UserRole).toUrl())
            browser->open(item->data(Qt::UserRole).toUrl());
    });
    QObject::connect(browser, &QTextBrowser::sourceChanged, pages, [pages](const QUrl& source) {
        for (int row = 0; row < pages->count(); ++row)
            if (pages->item(row)->data(Qt::UserRole).toUrl() == source) pages->setCurrentRow(row);
    });
    auto* row = new QHBoxLayout(dialog);
    row->addWidget(pages);
    row->addWidget(browser, 1);
    browser->open(QUrl("qrc:/manual/docs/window.md"));
    dialog->resize(1040, 680);
    dialog->show();
}

}  // namespace graphstep
