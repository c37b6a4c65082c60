#pragma once

#include <QFrame>
#include <QTimer>

#include <functional>

class QLabel;
class QProgressBar;
class QPushButton;

namespace graphstep {

class Session;

/// A strip below the canvas that says what failed and why, or what has just happened. Hidden otherwise.
class Banner final : public QFrame {
public:
    explicit Banner(QWidget* parent = nullptr);

    void report(const QString& attempt, const QString& cause);
    /// An `offer` is a button that does what is most likely to come next.
    void announce(const QString& news, const QString& offer = {}, std::function<void()> accept = {});

private:
    void present(const char* role, const QString& headline, const QString& detail);

    QLabel* m_attempt;
    QLabel* m_cause;
    std::function<void()> m_accept;
    QPushButton* m_offer;
};

/// The progress of the session's job and a button that cancels it. A job that ends quickly is never shown.
class ActivityMeter final : public QWidget {
public:
    explicit ActivityMeter(Session& session, QWidget* parent = nullptr);

private:
    void showActivity();

    const Session& m_session;
    QWidget* m_contents;
    QLabel* m_text;
    QProgressBar* m_bar;
    QTimer m_poll;
};

}  // namespace graphstep
