#pragma once

#include "core/ir/history.h"

#include <map>
#include <set>

namespace graphstep {

/// The shapes that a file stores, as a last resort where nothing can be inferred.
///
/// They apply only while the inputs have the sizes that the file declares and the model has no conflict. A stored
/// shape that contradicts inference casts doubt on those connected to it, up to any that inference confirms. If it is
/// the only one, they lose just the sizes that repeat its wrong ones. Several show that the file was edited after the
/// shapes were written, and then the doubtful ones are dropped.
class StoredShapes {
public:
    /// `inferred` is the end of InferShape.
    explicit StoredShapes(Revision inferred);

    /// The inferred fact with its gaps filled from the file. Nothing if the file adds nothing.
    std::optional<Fact> completed(ValueId value) const;

private:
    bool matchInput(const Fact& declared, const Fact& given);
    enum class Verdict { Untested, Confirmed, Contradicted };
    Verdict check(ValueId value);
    void findDoubtful();
    Dim current(const Dim& stored) const;

    Revision m_inferred;
    std::map<std::string, Dim> m_symbols;  ///< What each of the declared inputs' symbols now stands for.
    bool m_apply = false;
    /// An input's size that the file leaves open has been chosen since, so a stored number may be for another size.
    bool m_resized = false;
    std::vector<bool> m_doubtful;  ///< By value.
    std::set<ValueId> m_contradicted;
    std::set<std::int64_t> m_wrongSizes;
};

}  // namespace graphstep
