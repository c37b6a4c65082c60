#pragma once

#include "core/ir/step.h"

#include <map>

namespace graphstep {

/// The least value of each symbol that the assumptions so far allow. Every window in a deep stack needs its input to
/// be large enough, and nearly all of them ask for no more than an earlier one did.
class LeastSizes {
public:
    /// Whether it is an inequality that holds for all sizes that are still allowed.
    bool implies(const Assumption& assumption) const;
    void learn(const Assumption& assumption);

private:
    std::map<std::string, std::int64_t> m_least;
};

}  // namespace graphstep
