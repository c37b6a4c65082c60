#include "app/commands/terminal_progress.h"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>
#include <ostream>

namespace graphstep {

TerminalProgress::TerminalProgress(std::ostream* terminal, std::chrono::milliseconds delay) {
    if (terminal)
        m_thread = std::jthread([=, this](const std::stop_token& stop) { showUntilStopped(stop, *terminal, delay); });
}

Progress TerminalProgress::begin(const char* activity) {
    m_activity = activity;
    m_share = -1;
    return {.report = [this](double share) { m_share.store(share, std::memory_order_relaxed); }};
}

void TerminalProgress::showUntilStopped(const std::stop_token& stop, std::ostream& terminal,
                                        std::chrono::milliseconds delay) const {
    using namespace std::chrono;
    constexpr std::string_view eraseLine = "\r\x1b[K";
    const auto start = steady_clock::now();
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    bool isShown = false;
    for (auto pause = delay; !stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
         pause = 200ms) {
        const double share = m_share;
        terminal << eraseLine << m_activity.load() << (share < 0 ? "" : fmt::format(" {:.0f}%", 100 * share))
                 << fmt::format(" ({} s)", duration_cast<seconds>(steady_clock::now() - start).count()) << std::flush;
        isShown = true;
    }
    if (isShown) terminal << eraseLine << std::flush;
}

}  // namespace graphstep
