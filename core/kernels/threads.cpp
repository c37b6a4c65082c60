#include "core/kernels/threads.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace graphstep::kernels {

namespace {

thread_local const std::function<void()>* activeCheckpoint = nullptr;

}  // namespace

Interruptible::Interruptible(std::function<void()> checkpoint)
    : m_checkpoint(std::move(checkpoint)), m_outer(std::exchange(activeCheckpoint, &m_checkpoint)) {}

Interruptible::~Interruptible() {
    activeCheckpoint = m_outer;
}

void setThreadCount(int threads) {
    static std::unique_ptr<tbb::global_control> limit;
    limit.reset();
    if (threads > 0)
        limit = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, threads);
}

int threadCount() {
    return static_cast<int>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

void parallelFor(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& body) {
    if (count <= 0) return;
    if (count <= grain) {
        body(0, count);
        return;
    }
    constexpr std::int64_t mostCheckpoints = 256;
    const std::function<void()>* checkpoint = activeCheckpoint;
    grain = std::max<std::int64_t>(grain, 1);
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, count, grain), [&](const auto& range) {
        if (!checkpoint) return body(range.begin(), range.end());
        const std::int64_t piece = std::max(grain, count / mostCheckpoints);
        for (std::int64_t begin = range.begin(); begin < range.end(); begin += piece) {
            (*checkpoint)();
            body(begin, std::min(begin + piece, range.end()));
        }
    });
}

}  // namespace graphstep::kernels
