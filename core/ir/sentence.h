#pragma once

#include "core/ir/fact.h"
#include "core/ir/ids.h"

namespace graphstep {

/// Plain text in which the names of nodes and values are links, and sizes are kept so that a Notation can rename them.
class Sentence {
public:
    struct Part {
        std::string text;
        NodeId node;
        ValueId value;
        Dim size;
    };

    Sentence& operator<<(std::string_view text);
    Sentence& operator<<(Part link);
    Sentence& operator<<(const Dim& size);
    Sentence& operator<<(const Sentence& other);

    const std::vector<Part>& parts() const { return m_parts; }
    std::string text() const;

private:
    std::vector<Part> m_parts;
};

/// Fact::displayShape(), with each size a part of its own.
Sentence shapeSentence(const Fact& fact);

}  // namespace graphstep
