#pragma once

#include "views/placement/placement.h"

#include <sys/types.h>

namespace graphstep::placement {

/// A conversation with graphstep-place (see helper/main.cpp), which is started when needed and again after a failure.
class DotProcess {
public:
    explicit DotProcess(Options options);
    DotProcess(const DotProcess&) = delete;
    DotProcess& operator=(const DotProcess&) = delete;
    ~DotProcess() { stop(); }

    /// Sends one line and returns the numbers of the answer. Throws Error if the helper cannot start, dies, is late
    /// or answers with anything else.
    std::vector<int> ask(const std::string& request, const Progress& progress);
    /// The helper has had all the time that one placement allows it.
    bool isOutOfTime() const { return m_timeLeft <= Clock::duration::zero(); }

private:
    using Clock = std::chrono::steady_clock;

    void start();
    void stop();
    std::string exchange(std::string_view request, const Progress& progress);

    Options m_options;
    Clock::duration m_timeLeft;
    pid_t m_process = 0;
    int m_socket = -1;
};

}  // namespace graphstep::placement
