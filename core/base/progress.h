#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <stop_token>

namespace graphstep {

/// Thrown out of a long job whose caller asked it to stop.
class Cancelled : public std::exception {
public:
    const char* what() const noexcept override { return "cancelled"; }
};

/// A long job's line to whoever started it. The default never stops and reports to nobody.
struct Progress {
    std::stop_token stop;
    std::function<void(double)> report;  ///< Called on the job's thread with the share done, often.

    void checkpoint() const {
        if (stop.stop_requested()) throw Cancelled();
    }
    void advance(std::size_t done, std::size_t total) const {
        checkpoint();
        if (report && total > 0) report(static_cast<double>(done) / static_cast<double>(total));
    }
};

}  // namespace graphstep
