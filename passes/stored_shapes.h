#pragma once

#include "core/ir/history.h"

#include <map>

namespace graphstep {

/// The shapes that a file stores, as a last resort where nothing can be inferred.
///
/// They apply only while the inputs have the sizes that the file declares, the model has no conflict, and no stored
/// shape anywhere contradicts inference: one stale entry shows that the file was edited after they were written.
class StoredShapes {
public:
    /// `inferred` is the end of InferShape.
    explicit StoredShapes(Revision inferred);

    /// The inferred fact with its gaps filled from the file. Nothing if the file adds nothing.
    std::optional<Fact> completed(ValueId value) const;

private:
    bool matchInput(const Fact& declared, const Fact& given);
    bool contradictsInference(ValueId value) const;
    Dim current(const Dim& stored) const;

    Revision m_inferred;
    std::map<std::string, Dim> m_symbols;  ///< What each of the declared inputs' symbols now stands for.
    bool m_apply = false;
    /// An input's size that the file leaves open has been chosen since, so a stored number may be for another size.
    bool m_resized = false;
};

}  // namespace graphstep
