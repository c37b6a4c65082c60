#include "core/ir/sentence.h"

namespace graphstep {

Sentence& Sentence::operator<<(std::string_view text) {
    return text.empty() ? *this : *this << Part{std::string(text)};
}

Sentence& Sentence::operator<<(Part link) {
    m_parts.push_back(std::move(link));
    return *this;
}

Sentence& Sentence::operator<<(const Dim& size) {
    return *this << Part{.text = size.display(), .size = size};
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

Sentence shapeSentence(const Fact& fact) {
    Sentence words;
    if (fact.sequence || !fact.shape || fact.shape->empty() || (fact.rank() == 1 && !fact.shapeKnown()))
        return words << fact.displayShape();
    if (fact.rank() == 1) return words << fact.shape->front();
    for (const Dim& size : *fact.shape)
        words << (words.parts().empty() ? "" : "×") << Sentence::Part{.text = size.displayAsFactor(), .size = size};
    return words;
}

}  // namespace graphstep
