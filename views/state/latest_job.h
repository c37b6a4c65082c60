#pragma once

#include "core/base/progress.h"

#include <QObject>
#include <QString>

#include <functional>
#include <memory>

namespace graphstep {

/// Runs one job at a time off the GUI thread. A new job cancels the one before, whose result is dropped, as it is when
/// this object is destroyed. So `done` may capture its owner, and `work` must capture only copies of frozen data.
class LatestJob final : public QObject {
    Q_OBJECT
public:
    using Failed = std::function<void(const QString& message)>;

    using QObject::QObject;
    ~LatestJob() override;

    /// `work(const Progress&)` returns a result or throws. `done(result)` or `failed` then runs on the GUI thread.
    template <class Work, class Done>
    void replace(Work work, Done done, Failed failed) {
        start(
            [work = std::move(work), done = std::move(done)](const Progress& progress) -> Delivery {
                return [done, result = work(progress)]() mutable { done(std::move(result)); };
            },
            std::move(failed));
    }
    void cancel();
    bool isRunning() const { return m_current != nullptr; }
    /// The share done, or a negative number if the job has not said.
    double share() const;

signals:
    /// At the end of a job, this follows `done` or `failed`.
    void runningChanged();

private:
    using Delivery = std::function<void()>;
    struct Ticket;

    void start(std::function<Delivery(const Progress&)> work, Failed failed);
    void finish(const Delivery& delivery);

    std::shared_ptr<Ticket> m_current;
};

}  // namespace graphstep
