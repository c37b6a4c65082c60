#pragma once

#include <cstdint>
#include <functional>

namespace graphstep::kernels {

/// Limits the threads of all later kernel calls. 0 means one for each core.
void setThreadCount(int threads);
int threadCount();

/// Calls `body(begin, end)` on disjoint ranges that cover [0, count). Work under `grain` items stays on this thread.
void parallelFor(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& body);

/// While it lives, each parallelFor that this thread shares out calls `checkpoint` every so often, on any thread. What
/// that throws ends the kernel call and leaves its results unfinished.
class Interruptible {
public:
    explicit Interruptible(std::function<void()> checkpoint);
    ~Interruptible();
    Interruptible(const Interruptible&) = delete;
    Interruptible& operator=(const Interruptible&) = delete;

private:
    std::function<void()> m_checkpoint;
    const std::function<void()>* m_outer;
};

}  // namespace graphstep::kernels
