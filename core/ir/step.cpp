#include "core/ir/step.h"

#include <fmt/format.h>

namespace graphstep {

Sentence& Sentence::operator<<(std::string_view text) {
    return *this << Part{std::string(text)};
}

Sentence& Sentence::operator<<(Part link) {
    m_parts.push_back(std::move(link));
    return *this;
}

Sentence& Sentence::operator<<(const Sentence& other) {
    m_parts.insert(m_parts.end(), other.m_parts.begin(), other.m_parts.end());
    return *this;
}

std::string Sentence::text() const {
    std::string result;
    for (const Part& part : m_parts) result += part.text;
    return result;
}

std::string Assumption::text() const {
    std::string result = fmt::format("{} {} {}", left.text(), relation == Relation::Equal ? "==" : "<=", right.text());
    for (const Dim& size : unlessOne) result += fmt::format(" or {} == 1", size.text());
    return result;
}

}  // namespace graphstep
