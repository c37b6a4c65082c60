#pragma once

#include <cstdint>
#include <functional>

namespace graphstep::kernels {

/// Limits the threads of all later kernel calls. 0 means one for each core.
void setThreadCount(int threads);
int threadCount();

/// Calls `body(begin, end)` on disjoint ranges that cover [0, count). Work under `grain` items stays on this thread.
void parallelFor(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& body);

}  // namespace graphstep::kernels
