#include "passes/analysis/input_rules.h"

#include "passes/analysis/lookup.h"
#include "passes/analysis/size_set.h"

#include <fmt/format.h>

#include <map>

namespace graphstep {
namespace {

/// One condition, however many nodes assume it.
struct Condition {
    Dim left;
    Dim right;
    bool orLess = false;
    std::vector<Dim> unlessOne;
    std::vector<std::size_t> assumptions;

    /// With `orLess` at most 0, and otherwise 0, exactly where the condition holds.
    Dim violation() const {
        if (unlessOne.empty()) return left - right;
        Dim distance = max(left - right, right - left);
        for (const Dim& size : unlessOne) distance = min(distance, max(size - 1, 1 - size));
        return distance;
    }

    std::string text() const {
        if (unlessOne == std::vector{left}) return fmt::format("{} must be 1 or {}", left.display(), right.display());
        if (unlessOne == std::vector{right}) return fmt::format("{} must be 1 or {}", right.display(), left.display());
        if (!unlessOne.empty())
            return fmt::format("{} must equal {}, unless one of them is 1", left.display(), right.display());
        if (orLess && left.constant()) return fmt::format("{} must be at least {}", right.display(), left.display());
        return fmt::format("{} must {} {}", left.display(), orLess ? "be at most" : "equal", right.display());
    }
};

/// batch * seq * 768 == seq * 768 says only that batch is 1.
Condition withoutSharedFactors(const Assumption& assumption) {
    Condition condition{assumption.left, assumption.right, assumption.relation == Assumption::Relation::AtMost,
                        assumption.unlessOne};
    for (const std::string& name : assumption.unlessOne.empty() ? assumption.left.symbols() : Strings()) {
        // A symbol that may be 0 differs from this one, and so never divides.
        const Dim symbol = Dim::symbol(name);
        const auto divides = [&](const Dim& dim) { return !dim.constant() && floorMod(dim, symbol) == Dim(0); };
        while (divides(condition.left) && divides(condition.right) && condition.left.lowerBound() > 0) {
            condition.left = floorDiv(condition.left, symbol);
            condition.right = floorDiv(condition.right, symbol);
        }
    }
    const bool numberFirst =
        condition.left.constant() || (!condition.right.constant() && condition.right.text() < condition.left.text());
    if (!condition.orLess && numberFirst) std::swap(condition.left, condition.right);
    return condition;
}

std::vector<Condition> distinctConditions(const Revision& inferred) {
    std::vector<Condition> conditions;
    std::map<std::string, std::size_t> byText;
    const std::vector<Assumption>& all = inferred.history().assumptions();
    for (std::size_t index = 0; index < all.size() && all[index].step <= inferred.step(); ++index) {
        const auto [written, isNew] = byText.try_emplace(all[index].text());
        if (isNew) {
            Condition condition = withoutSharedFactors(all[index]);
            written->second = byText.try_emplace(condition.text(), conditions.size()).first->second;
            if (written->second == conditions.size()) conditions.push_back(std::move(condition));
        }
        conditions[written->second].assumptions.push_back(index);
    }
    return conditions;
}

/// The least size of each symbol that the inputs' shapes mention.
std::map<std::string, std::int64_t> inputSymbols(const Revision& inferred) {
    std::map<std::string, std::int64_t> symbols;
    for (const ValueId input : inferred.inputs())
        for (const Dim& dim : inferred.fact(input).shape.value_or(Shape()))
            if (const auto name = dim.symbolName())
                symbols[*name] = std::clamp<std::int64_t>(dim.lowerBound().value_or(0), 0, 1);
    return symbols;
}

/// The conditions on one symbol, solved as far as they can be told in words.
struct SolvedSymbol {
    SizeSet sizes;  ///< Those at which no broadcast has to repeat a size of 1.
    SizeSet allowed = sizes;
    std::vector<std::size_t> assumptions;

    bool take(const Condition& condition) {
        SizeSet narrowed = sizes;
        if (!narrowed.narrow(condition.left - condition.right, condition.orLess)) return false;
        SizeSet stillAllowed = allowed;
        if (!stillAllowed.narrow(condition.violation(), condition.orLess)) return false;
        const bool saysMore = !(narrowed == sizes) || !(stillAllowed == allowed);
        if (saysMore && !narrowed.clauses() && !stillAllowed.clauses()) return false;
        if (saysMore) {
            sizes = std::move(narrowed);
            allowed = std::move(stillAllowed);
        }
        assumptions.insert(saysMore ? assumptions.begin() : assumptions.end(), condition.assumptions.begin(),
                           condition.assumptions.end());
        return true;
    }

    /// What follows "height must be". Empty if every size is allowed.
    std::string words() const {
        if (const auto clauses = allowed.clauses()) return fmt::format("{}", fmt::join(*clauses, " and "));
        const std::string usual = fmt::format("{}", fmt::join(sizes.clauses().value(), " and "));
        const std::string others = allowed.membersBeyond(sizes);
        return others.empty() ? usual + ", unless a size that is broadcast is 1"
                              : fmt::format("{}, or else {}", usual, others);
    }
};

Strings symbolsOfCondition(const Condition& condition) {
    Strings symbols = (condition.left - condition.right).symbols();
    for (const Dim& size : condition.unlessOne)
        for (std::string& name : size.symbols())
            if (std::ranges::count(symbols, name) == 0) symbols.push_back(std::move(name));
    return symbols;
}

}  // namespace

std::vector<InputRule> inputRules(const Revision& inferred) {
    const std::vector<Assumption>& all = inferred.history().assumptions();
    if (all.empty()) return {};
    std::map<std::string, SolvedSymbol> solved;
    for (const auto& [name, least] : inputSymbols(inferred)) solved.emplace(name, SolvedSymbol{SizeSet(least)});
    const auto solves = [&](const Condition& condition) {
        const Strings symbols = symbolsOfCondition(condition);
        const auto found = symbols.size() == 1 ? solved.find(symbols[0]) : solved.end();
        return found != solved.end() && found->second.take(condition);
    };
    // A condition that has no short description by itself may have one together with later ones.
    std::vector<Condition> unsolved = distinctConditions(inferred);
    for (int round = 0; round < 2; ++round) std::erase_if(unsolved, solves);

    std::vector<InputRule> rules;
    for (const auto& [name, symbol] : solved) {
        const std::string words = symbol.words();
        if (words.empty()) continue;
        InputRule rule{fmt::format("{} must be {}", name, words), symbol.assumptions,
                       all[symbol.assumptions.front()].node};
        const auto only = symbol.allowed.onlyMember();
        if (only)
            rule.text = fmt::format("{} fixes {} at {}", nodeTitle(*inferred.history().base(), rule.node), name, *only);
        if (const auto frozen = only ? only : symbol.sizes.onlyMember()) rule.fixes = {name, *frozen};
        rules.push_back(std::move(rule));
    }
    for (const Condition& condition : unsolved)
        rules.push_back({condition.text(), condition.assumptions, all[condition.assumptions.front()].node});
    return rules;
}

}  // namespace graphstep
