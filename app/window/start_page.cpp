#include "app/window/start_page.h"

#include "app/session/remembered_state.h"
#include "views/common/controls.h"
#include "views/common/text_pane.h"

#include <QBoxLayout>
#include <QDir>
#include <QIcon>
#include <QLabel>
#include <QPushButton>

namespace graphstep {

StartPage::StartPage(Cursor& cursor, QWidget* parent)
    : QFrame(parent), m_choices(new TextPane(cursor, tr("Examples and recent files"))) {
    setObjectName("start");
    auto* logo = new QLabel;
    logo->setPixmap(QIcon(":/icons/graphstep.svg").pixmap({48, 48}, devicePixelRatioF()));
    auto* title = new QHBoxLayout;
    title->addWidget(logo);
    title->addWidget(plainLabel("graphstep", "title"), 1);

    QPushButton* open = pushButton(tr("Open a model…"), [this] { emit browseChosen(); });
    open->setProperty("role", "primary");
    auto* opening = new QHBoxLayout;
    opening->addWidget(open);
    opening->addWidget(plainLabel(tr("or drop one here: ONNX, PyTorch, TensorFlow, TFLite, MXNet or NNVM"), "muted"),
                       1);

    auto* card = new QWidget;
    card->setFixedWidth(640);
    auto* column = new QVBoxLayout(card);
    column->setSpacing(12);
    column->addLayout(title);
    column->addWidget(plainLabel(tr("Step through a network's shapes and layouts, run it, and see every tensor.")));
    column->addLayout(opening);
    column->addSpacing(10);
    column->addWidget(m_choices);

    auto* page = new QVBoxLayout(this);
    page->addStretch(2);
    page->addWidget(card, 0, Qt::AlignHCenter);
    page->addStretch(3);
}

bool StartPage::event(QEvent* event) {
    if (event->type() == QEvent::Show || (event->type() == QEvent::StyleChange && isVisible())) listChoices();
    return QFrame::event(event);
}

void StartPage::listChoices() {
    Page page;
    page.heading(tr("Examples"));
    for (const Example& example : bundledExamples()) {
        page.paragraph().action(example.title, [this, example] { emit exampleChosen(example); });
        page.line().text(example.description, Tone::Muted);
    }
    constexpr qsizetype mostThatFit = 5;
    const QStringList files = recentFiles().mid(0, mostThatFit);
    if (!files.isEmpty()) page.heading(tr("Recent"));
    for (const QString& path : files) {
        const QFileInfo file(path);
        page.paragraph().action(file.fileName(), [this, path] { emit fileChosen(path); });
        page.text("   " + fontMetrics().elidedText(file.path(), Qt::ElideMiddle, 340), Tone::Muted);
    }
    m_choices->setPage(page);
}

}  // namespace graphstep
