#include "app/window/unsaved_edits.h"

#include "app/session/session.h"
#include "app/window/notices.h"
#include "core/ir/error.h"
#include "views/common/format.h"

#include <QMessageBox>
#include <QPushButton>
#include <QScopedValueRollback>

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

UnsavedEdits::UnsavedEdits(Session& session, Banner& banner, QWidget& window)
    : m_session(session), m_banner(banner), m_window(window) {
    connect(&session, &Session::opened, this, &UnsavedEdits::removeRecoveryFile);
    connect(&session, &Session::draftChanged, this, &UnsavedEdits::followDraft);
    connect(&session, &Session::editsDoNotFit, this, &UnsavedEdits::askAboutFailedEdits);
    connect(&session, &Session::arrived, this, [this](Session::Arrival arrival) {
        if (m_recovers && arrival != Session::Arrival::Reloaded) offerRecovery();
    });
}

bool UnsavedEdits::exist() const {
    return m_session.hasUnsavedEdits();
}

void UnsavedEdits::confirmDiscard(const std::function<void()>& proceed) {
    if (!exist()) return proceed();
    QMessageBox* question = questionAboutEdits(
        &m_window, tr("Edits not exported"), tr("No file has all these edits yet:"), titlesOfEdits(m_session.draft()));
    question->addButton(QMessageBox::Cancel);
    question->setDefaultButton(addAnswer(question, tr("&Export…"), QMessageBox::AcceptRole,
                                         [this, proceed] { emit exportRequested(proceed); }));
    addAnswer(question, tr("&Discard them"), QMessageBox::DestructiveRole, proceed);
    question->open();
}

bool UnsavedEdits::confirmClose() {
    if (!exist() || m_mayClose) return true;
    confirmDiscard([this] {
        const QScopedValueRollback closing(m_mayClose, true);
        m_window.close();
    });
    return false;
}

void UnsavedEdits::followDraft() {
    m_window.setWindowModified(exist());
    if (!m_recovers || !exist()) return removeRecoveryFile();
    if (!m_recovery) m_recovery = RecoveryFile::create(m_session.origin().model);
    try {
        m_recovery->write(m_session.draft());
    } catch (const Error& error) {
        m_banner.report(tr("Could not save the edits for crash recovery"), qtText(error.what()));
    }
}

void UnsavedEdits::removeRecoveryFile() {
    if (m_recovery) m_recovery->remove();
    m_recovery = nullptr;
}

void UnsavedEdits::offerRecovery() {
    // The buttons share the file, so its lock keeps other windows from offering it while the question is open.
    const std::shared_ptr<RecoveryFile> file = RecoveryFile::findAbandoned(m_session.origin().model);
    if (!file) return;
    const Draft draft = file->read();
    QMessageBox* question =
        questionAboutEdits(&m_window, tr("Edits from last time"),
                           tr("graphstep ended before these edits were exported:"), titlesOfEdits(draft));
    const auto remove = [file] { file->remove(); };
    question->addButton(tr("&Later"), QMessageBox::RejectRole);
    question->setDefaultButton(addAnswer(question, tr("&Restore them"), QMessageBox::AcceptRole,
                                         [this, draft, remove] { m_session.reload(draft, remove); }));
    addAnswer(question, tr("&Discard them"), QMessageBox::DestructiveRole, remove);
    question->open();
}

void UnsavedEdits::askAboutFailedEdits(const QStringList& failedEdits, const std::function<void()>& goOn) {
    QMessageBox* question = questionAboutEdits(&m_window, tr("Edits that no longer fit"),
                                               tr("These edits cannot be made in the file as it is now:"), failedEdits);
    question->setDefaultButton(question->addButton(QMessageBox::Cancel));
    addAnswer(question, tr("&Go on without them"), QMessageBox::DestructiveRole, goOn);
    question->open();
}

}  // namespace graphstep
