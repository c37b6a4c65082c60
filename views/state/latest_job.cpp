#include "views/state/latest_job.h"

#include <QCoreApplication>
#include <QPointer>
#include <QThreadPool>

#include <atomic>

namespace graphstep {
namespace {

/// Apart from the global pool, and wider than the machine, so that a short job never queues behind long ones.
QThreadPool& jobPool() {
    static QPointer<QThreadPool> pool;
    if (!pool) {
        pool = new QThreadPool(QCoreApplication::instance());
        pool->setMaxThreadCount(32);
        qAddPostRoutine([] { delete pool.data(); });
    }
    return *pool;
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
    QThreadPool* pool = &jobPool();
    pool->start([this, pool, ticket = m_current, work = std::move(work), failed = std::move(failed)] {
        Delivery delivery;
        try {
            const Progress progress{ticket->stop.get_token(), [&ticket](double share) { ticket->share = share; }};
            progress.checkpoint();
            delivery = work(progress);
        } catch (const std::bad_alloc&) {
            delivery = [failed] { failed(tr("There is not enough memory.")); };
        } catch (const std::exception& error) {
            delivery = [failed, message = QString::fromUtf8(error.what())] { failed(message); };
        }
        // Only the GUI thread stops a ticket, so there one that is not stopped proves that its owner is alive.
        QMetaObject::invokeMethod(
            pool,
            [this, ticket, delivery = std::move(delivery)] {
                if (!ticket->stop.stop_requested()) finish(delivery);
            },
            Qt::QueuedConnection);
    });
    emit runningChanged();
}

void LatestJob::finish(const Delivery& delivery) {
    const QPointer<LatestJob> alive(this);
    m_current = nullptr;
    delivery();
    if (alive) emit runningChanged();
}

}  // namespace graphstep
