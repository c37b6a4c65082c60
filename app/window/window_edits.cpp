#include "app/session/recovery.h"
#include "app/window/main_window.h"
#include "app/window/notices.h"
#include "core/ir/error.h"
#include "views/common/format.h"

#include <QMessageBox>
#include <QPushButton>

namespace graphstep {
namespace {

QMessageBox* questionAboutEdits(QWidget* parent, const QString& title, const QString& text, const QStringList& edits) {
    constexpr qsizetype mostListed = 8;
    QStringList lines;
    for (const QString& edit : edits.mid(0, mostListed)) lines << "•  " + edit;
    if (edits.size() > mostListed) lines << QObject::tr("and %1 more").arg(edits.size() - mostListed);
    auto* question = new QMessageBox(QMessageBox::NoIcon, title, {}, QMessageBox::NoButton, parent);
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setTextFormat(Qt::PlainText);
    question->setText(text + "\n\n" + lines.join('\n'));
    return question;
}

/// `chosen` is called once the question has closed.
QPushButton* addAnswer(QMessageBox* question, const QString& text, QMessageBox::ButtonRole role,
                       const std::function<void()>& chosen) {
    QPushButton* button = question->addButton(text, role);
    QObject::connect(button, &QPushButton::clicked, question->parent(), chosen, Qt::QueuedConnection);
    return button;
}

QStringList titlesOfEdits(const Draft& draft) {
    QStringList titles;
    for (const Edit& edit : draft.edits) titles << edit.title;
    return titles;
}

}  // namespace

void MainWindow::unlessEditsMatter(const std::function<void()>& proceed) {
    if (!m_session.hasUnsavedEdits()) return proceed();
    QMessageBox* question = questionAboutEdits(this, tr("Edits not exported"), tr("No file has all these edits yet:"),
                                               titlesOfEdits(m_session.draft()));
    question->addButton(QMessageBox::Cancel);
    question->setDefaultButton(
        addAnswer(question, tr("&Export…"), QMessageBox::AcceptRole, [this, proceed] { exportModel(proceed); }));
    addAnswer(question, tr("&Discard them"), QMessageBox::DestructiveRole, proceed);
    question->open();
}

void MainWindow::keepEdits() {
    setWindowModified(m_session.hasUnsavedEdits());
    if (!m_keepsArrangement || !m_session.hasUnsavedEdits()) return forgetKeptEdits();
    if (!m_recovery) m_recovery = RecoveryFile::create(m_session.origin().model);
    try {
        m_recovery->write(m_session.draft());
    } catch (const Error& error) {
        m_banner->report(tr("Could not keep the edits against a crash"), qtText(error.what()));
    }
}

void MainWindow::forgetKeptEdits() {
    if (m_recovery) m_recovery->remove();
    m_recovery = nullptr;
}

void MainWindow::offerKeptEdits() {
    // The answers hold it, and with it the lock that keeps another window from offering it too.
    const std::shared_ptr<RecoveryFile> kept = RecoveryFile::findAbandoned(m_session.origin().model);
    if (!kept) return;
    const Draft draft = kept->read();
    QMessageBox* question =
        questionAboutEdits(this, tr("Edits from last time"), tr("graphstep ended before these edits were exported:"),
                           titlesOfEdits(draft));
    const auto remove = [kept] { kept->remove(); };
    question->addButton(tr("&Later"), QMessageBox::RejectRole);
    question->setDefaultButton(addAnswer(question, tr("&Restore them"), QMessageBox::AcceptRole,
                                         [this, draft, remove] { m_session.reload(draft, remove); }));
    addAnswer(question, tr("&Discard them"), QMessageBox::DestructiveRole, remove);
    question->open();
}

void MainWindow::askAboutMisfits(const QStringList& failedEdits, const std::function<void()>& goOn) {
    QMessageBox* question = questionAboutEdits(this, tr("Edits that no longer fit"),
                                               tr("These edits cannot be made in the file as it is now:"), failedEdits);
    question->setDefaultButton(question->addButton(QMessageBox::Cancel));
    addAnswer(question, tr("&Go on without them"), QMessageBox::DestructiveRole, goOn);
    question->open();
}

}  // namespace graphstep
