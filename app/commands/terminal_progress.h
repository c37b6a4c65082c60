#pragma once

#include "core/base/progress.h"

#include <atomic>
#include <chrono>
#include <iosfwd>
#include <thread>

namespace graphstep {

/// Once a command has taken a while, keeps one line on a terminal that says what it is doing. Erases it at the end.
class TerminalProgress {
public:
    /// With no terminal it shows nothing.
    explicit TerminalProgress(std::ostream* terminal, std::chrono::milliseconds delay = std::chrono::seconds(1));

    /// Starts the next part of the work. `activity` must outlive this object: "Running".
    Progress begin(const char* activity);
    /// Erases the line now, so that something can be printed.
    void finish() { m_thread = {}; }

private:
    void showUntilStopped(const std::stop_token& stop, std::ostream& terminal, std::chrono::milliseconds delay) const;

    std::atomic<const char*> m_activity = "Starting";
    std::atomic<double> m_share = -1;
    std::jthread m_thread;
};

}  // namespace graphstep
