#pragma once

#include "core/ir/fact.h"
#include "core/ir/step.h"

#include <map>

namespace graphstep {

/// The names under which people read one model's sizes. Files and JSON keep the model's own.
class Notation {
public:
    struct Abbreviation {
        std::string name;
        Dim size;
    };

    /// Shows a symbol as `shown`, such as N for input_1_dim0.
    void rename(const std::string& symbol, std::string shown) { m_shown[symbol] = std::move(shown); }
    /// Gives a long size the next short name: s₁, s₂…
    void abbreviate(const Dim& size);
    const std::vector<Abbreviation>& abbreviations() const { return m_abbreviations; }
    /// The symbol that is shown under a name, or else the name itself.
    std::string symbolShownAs(const std::string& name) const;

    /// Its short name, if it has one.
    std::string text(const Dim& size) const;
    std::string inFull(const Dim& size) const { return renamed(size.display()); }
    std::string displayShape(const Fact& fact) const { return applied(shapeSentence(fact)).text(); }
    /// A finished message, with each renamed symbol in it replaced.
    std::string renamed(std::string_view message) const;
    Sentence applied(const Sentence& sentence) const;
    StepText applied(StepText text) const;

private:
    std::map<std::string, std::string, std::less<>> m_shown;
    std::vector<Abbreviation> m_abbreviations;
};

}  // namespace graphstep
