#pragma once

#include "core/runtime/executor.h"

namespace graphstep {

/// A tensor of a float32 run that float16 could not hold.
struct Float16Risk {
    enum class Kind {
        Overflow,
        Vanishes,  ///< Even its largest element would keep only a few bits, or none.
        Mask,      ///< A constant that would become -inf. The tensors that inherit it are not listed.
    };

    ValueId value;
    Kind kind = Kind::Overflow;
    double reach = 0;  ///< The max magnitude, masks aside unless it is one.
    double share = 0;  ///< Of the elements that would become infinite, or of the nonzero ones that would become 0.

    /// "overflow", "vanishes" or "mask".
    std::string_view kindId() const;
    /// "reaches 1.2e+05; 3% of its elements become infinite"
    std::string text() const;
};

/// The weights, inputs and results of the nodes that ran, in the order of their first use. `record` must have watched
/// every tensor.
std::vector<Float16Risk> float16Risks(Executor& run, const RunRecord& record, const Progress& progress = {});

}  // namespace graphstep
