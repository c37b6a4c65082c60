#include "core/ir/step.h"

#include <fmt/format.h>

namespace graphstep {

std::string Assumption::pythonText() const {
    std::string result =
        fmt::format("{} {} {}", left.pythonText(), relation == Relation::Equal ? "==" : "<=", right.pythonText());
    for (const Dim& size : unlessOne) result += fmt::format(" or {} == 1", size.pythonText());
    return result;
}

Sentence Assumption::sentence() const {
    Sentence words;
    words << left << (relation == Relation::Equal ? " = " : " ≤ ") << right;
    for (const Dim& size : unlessOne) words << ", or " << size << " = 1";
    return words;
}

}  // namespace graphstep
