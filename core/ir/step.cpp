#include "core/ir/step.h"

#include <fmt/format.h>

namespace graphstep {

std::string Assumption::text() const {
    std::string result = fmt::format("{} {} {}", left.text(), relation == Relation::Equal ? "==" : "<=", right.text());
    for (const Dim& size : unlessOne) result += fmt::format(" or {} == 1", size.text());
    return result;
}

Sentence Assumption::sentence() const {
    Sentence words;
    words << left << (relation == Relation::Equal ? " = " : " ≤ ") << right;
    for (const Dim& size : unlessOne) words << ", or " << size << " = 1";
    return words;
}

}  // namespace graphstep
