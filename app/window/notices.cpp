#include "app/window/notices.h"

#include "app/session/session.h"
#include "views/common/controls.h"

#include <QBoxLayout>
#include <QLabel>
#include <QProgressBar>
#include <QPushButton>
#include <QStyle>

namespace graphstep {

Banner::Banner(QWidget* parent)
    : QFrame(parent), m_attempt(messageLabel("strong")), m_cause(messageLabel()), m_offer(pushButton({}, [this] {
          const std::function<void()> accept = m_accept;  // A copy, because the call may replace m_accept.
          accept();
      })) {
    setObjectName("banner");
    m_cause->setAccessibleName(tr("Error"));
    QPushButton* dismiss = pushButton(tr("Dismiss"), [this] { hide(); });
    m_offer->setProperty("role", "small");
    m_attempt->setAccessibleName(tr("Notice"));
    dismiss->setProperty("role", "small");
    auto* words = new QVBoxLayout;
    words->setSpacing(2);
    words->addWidget(m_attempt);
    words->addWidget(m_cause);
    auto* row = new QHBoxLayout(this);
    row->setContentsMargins(14, 8, 14, 8);
    row->addLayout(words, 1);
    row->addWidget(m_offer, 0, Qt::AlignTop);
    row->addWidget(dismiss, 0, Qt::AlignTop);
    hide();
}

void Banner::report(const QString& attempt, const QString& cause) {
    constexpr qsizetype longest = 700;
    m_offer->hide();
    present("error", attempt, cause.size() > longest ? cause.left(longest) + u'…' : cause);
}

void Banner::announce(const QString& news, const QString& offer, std::function<void()> accept) {
    m_accept = std::move(accept);
    m_offer->setText(offer);
    m_offer->setVisible(!offer.isEmpty());
    present("news", news, {});
}

void Banner::present(const char* role, const QString& headline, const QString& detail) {
    setProperty("role", role);
    style()->unpolish(this);
    style()->polish(this);
    m_attempt->setText(headline);
    m_cause->setText(detail);
    m_cause->setVisible(!detail.isEmpty());
    show();
}

ActivityMeter::ActivityMeter(Session& session, QWidget* parent)
    : QWidget(parent), m_session(session), m_contents(new QWidget), m_text(plainLabel({}, "muted")),
      m_bar(new QProgressBar) {
    m_bar->setAccessibleName(tr("Progress"));
    m_bar->setTextVisible(false);
    m_bar->setFixedWidth(60);
    QPushButton* cancel = pushButton(tr("Cancel"), [&session] { session.cancel(); });
    cancel->setProperty("role", "small");
    auto* row = new QHBoxLayout(m_contents);
    row->setContentsMargins(0, 0, 6, 0);
    for (QWidget* widget : std::initializer_list<QWidget*>{m_text, m_bar, cancel}) row->addWidget(widget);
    auto* outer = new QHBoxLayout(this);
    outer->setContentsMargins({});
    outer->addStretch();
    outer->addWidget(m_contents);
    m_contents->hide();
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);

    m_poll.setInterval(200);
    connect(&m_poll, &QTimer::timeout, this, &ActivityMeter::showActivity);
    connect(&session, &Session::activityChanged, this, [this] {
        if (m_session.activity().text.isEmpty())
            showActivity();
        else if (!m_poll.isActive())
            m_poll.start();
    });
    m_poll.start();
}

void ActivityMeter::showActivity() {
    constexpr int resolution = 1000;
    const Session::Activity activity = m_session.activity();
    m_contents->setVisible(!activity.text.isEmpty());
    if (activity.text.isEmpty()) return m_poll.stop();
    m_text->setText(activity.text);
    m_bar->setMaximum(activity.share < 0 ? 0 : resolution);
    m_bar->setValue(static_cast<int>(activity.share * resolution));
}

}  // namespace graphstep
