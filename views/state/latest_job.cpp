#include "views/state/latest_job.h"

#include <QCoreApplication>
#include <QPointer>
#include <QThread>

#include <atomic>
#include <future>

namespace graphstep {
namespace {

/// The parent of the jobs' threads. It waits for those that are left while the application is still whole.
QObject* threadOwner() {
    static QObject* owner = nullptr;
    if (!owner) {
        owner = new QObject;
        qAddPostRoutine([] { delete std::exchange(owner, nullptr); });
    }
    return owner;
}

}  // namespace

struct LatestJob::Ticket {
    std::stop_source stop;
    std::atomic<double> share = -1;
};

LatestJob::~LatestJob() {
    if (m_current) m_current->stop.request_stop();
}

void LatestJob::cancel() {
    if (!m_current) return;
    m_current->stop.request_stop();
    m_current = nullptr;
    emit runningChanged();
}

double LatestJob::share() const {
    return m_current ? m_current->share.load() : -1;
}

void LatestJob::start(std::function<Delivery(const Progress&)> work, Failed failed) {
    if (m_current) m_current->stop.request_stop();
    m_current = std::make_shared<Ticket>();
    auto attempt = [ticket = m_current, work = std::move(work), failed = std::move(failed)]() -> Delivery {
        try {
            const Progress progress{ticket->stop.get_token(), [&ticket](double share) { ticket->share = share; }};
            progress.checkpoint();
            return work(progress);
        } catch (const std::bad_alloc&) {
            return [failed] { failed(tr("There is not enough memory.")); };
        } catch (const std::exception& error) {
            return [failed, message = QString::fromUtf8(error.what())] { failed(message); };
        }
    };
    std::promise<Delivery> promise;
    const std::shared_future<Delivery> outcome = promise.get_future();
    // Not a pool: a short job never queues behind long ones, and ThreadSanitizer can follow the work there and back.
    QThread* thread = QThread::create(
        [attempt = std::move(attempt), promise = std::move(promise)]() mutable { promise.set_value(attempt()); });
    thread->setParent(threadOwner());
    connect(thread, &QThread::finished, this, [this, ticket = m_current, outcome] {
        if (ticket == m_current) finish(outcome.get());
    });
    connect(thread, &QThread::finished, thread, &QObject::deleteLater);
    thread->start();
    emit runningChanged();
}

void LatestJob::finish(const Delivery& delivery) {
    const QPointer<LatestJob> alive(this);
    m_current = nullptr;
    delivery();
    if (alive) emit runningChanged();
}

}  // namespace graphstep
