#include "passes/shape/step_words.h"

#include "core/ir/history.h"

#include <fmt/format.h>

namespace graphstep {
namespace {

std::string factWords(const Fact& fact) {
    if (!fact.shape && !fact.sequence) return fmt::format("{} of unknown shape", nameOf(fact.dtype));
    if (!fact.contents || fact.count() == Dim(0)) return fact.shapeText();
    return fact.rank() <= 1 ? "the value " + fact.contents->text() : fact.shapeText() + " with known elements";
}

/// "axis 2 is 112 = ⌊(224 + 6 − 7) / 2⌋ + 1", or "axes 0, 1 are batch, 64" for a run of plain copies.
std::string sizesWords(std::span<const Deduction> run) {
    const bool elements = run.front().place.aspect == Place::Aspect::Element;
    std::vector<std::string> clauses;
    for (const Deduction& deduction : run) {
        const std::string value = deduction.formula->value.text();
        const std::string worked = deduction.formula->text();
        const bool plain = !deduction.formula->left || worked == value;
        clauses.push_back(fmt::format("{} {} is {}", elements ? "element" : "axis", deduction.place.index,
                                      plain ? value : value + " = " + worked));
    }
    constexpr std::size_t mostShown = 8;
    if (clauses.size() > mostShown) {
        clauses.resize(mostShown);
        clauses.emplace_back("…");
    }
    return fmt::format("{}", fmt::join(clauses, ", "));
}

std::string capitalized(std::string text) {
    if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
    return text;
}

void addDeductionLines(Sentence& detail, const Revision& after, ValueId value, const std::vector<Deduction>& all) {
    std::vector<Deduction> own;
    std::ranges::copy_if(all, std::back_inserter(own),
                         [&](const Deduction& deduction) { return deduction.place.value == value; });
    const auto sized = [](const Deduction& deduction) { return deduction.place.aspect >= Place::Aspect::Dim; };
    // The type and rank go without saying once there are sizes to speak of.
    if (std::ranges::any_of(own, sized)) std::erase_if(own, std::not_fn(sized));

    const Fact& fact = after.fact(value);
    for (auto first = own.begin(); first != own.end();) {
        const auto last = std::find_if(first, own.end(), [&](const Deduction& next) {
            return next.reason != first->reason || next.place.aspect != first->place.aspect ||
                   !next.formula != !first->formula;
        });
        detail << "\n" << capitalized(first->reason) << ": ";
        if (first->formula)
            detail << sizesWords({first, last});
        else if (first->place.aspect == Place::Aspect::Type)
            detail << "the type is " << nameOf(fact.dtype);
        else if (first->place.aspect == Place::Aspect::Rank)
            detail << fmt::format("it has {} axes", fact.rank().value_or(0));
        else
            detail << (fact.contents ? "it holds " + fact.contents->text() : "it is a " + fact.shapeText());
        detail << ".";
        first = last;
    }
}

class ShapeStepWords final : public Explanation {
public:
    StepText describe(const Revision& after) const override {
        const Step& step = after.history().step(after.step());
        StepText text;
        if (!step.node) {
            describeNaming(text, after, step.touchedValues.front());
            return text;
        }
        const Node& node = after.node(step.node);
        const auto isOutput = [&](ValueId value) { return after.value(value).producer == step.node; };
        const auto output = std::ranges::find_if(step.touchedValues, isOutput);
        text.title << after.link(step.node);
        if (step.kind == Step::Kind::Problem)
            text.title << (node.meaning.status == Meaning::Status::Unknown ? " is an unknown operator"
                                                                           : " has a conflict");
        else if (output != step.touchedValues.end())
            text.title << " gives " << factWords(after.fact(*output));
        else if (!step.touchedValues.empty())
            text.title << " needs " << after.link(step.touchedValues.front()) << " to be "
                       << factWords(after.fact(step.touchedValues.front()));
        else
            text.title << (waitsFor(after, node) ? " cannot be worked out yet" : " agrees with what is known");

        describeReads(text.detail, after, step);
        addProblems(text.detail, after);
        constexpr std::size_t mostDescribed = 64;
        const std::size_t described = std::min(step.touchedValues.size(), mostDescribed);
        for (const ValueId value : std::span(step.touchedValues).first(described)) {
            text.detail << (isOutput(value) ? "\nIts output " : "\nWorking backward, its input ") << after.link(value)
                        << " is "
                        << (after.fact(value).shape || after.fact(value).sequence ? after.fact(value).shapeText()
                                                                                  : "of unknown shape")
                        << ".";
            addDeductionLines(text.detail, after, value, step.deductions);
        }
        if (step.touchedValues.size() > described)
            text.detail << fmt::format("\nIt also learns about {} more tensors.",
                                       step.touchedValues.size() - described);
        if (const ValueId lacking = waitsFor(after, node); lacking && step.kind != Step::Kind::Problem)
            text.detail << "\nThe shape of " << after.link(lacking) << " is not fully known.";
        for (const Assumption& assumption : atThisStep(after.history().assumptions(), after))
            text.detail << fmt::format("\nThis assumes {}: {}.", assumption.text(), assumption.reason);
        return text;
    }

private:
    template <class Finding>
    static std::vector<Finding> atThisStep(const std::vector<Finding>& all, const Revision& after) {
        std::vector<Finding> own;
        std::ranges::copy_if(all, std::back_inserter(own),
                             [&](const Finding& finding) { return finding.step == after.step(); });
        return own;
    }

    /// The first input, or else output, whose shape is not fully known.
    static ValueId waitsFor(const Revision& after, const Node& node) {
        for (const auto* values : {&node.inputs, &node.outputs})
            for (const ValueId value : *values)
                if (value && !after.fact(value).shapeKnown() && !after.fact(value).sequence) return value;
        return {};
    }

    static void describeNaming(StepText& text, const Revision& after, ValueId input) {
        text.title << after.link(input) << " is taken to be " << after.fact(input).shapeText();
        text.detail << "Neither the file nor any operator fixes every size of " << after.link(input)
                    << ", so each one that is left gets a symbol.";
    }

    static void describeReads(Sentence& detail, const Revision& after, const Step& step) {
        constexpr int mostNamed = 3;
        const Node& node = after.node(step.node);
        const Revision before = after.at(StepId(after.step().index() - 1));
        detail << after.link(step.node) << " (" << node.source->type << ")";
        int named = 0;
        for (const ValueId input : node.inputs) {
            if (!input || ++named > mostNamed) continue;
            detail << (named == 1 ? " reads " : ", ") << after.link(input) << " (" << before.fact(input).shapeText()
                   << ")";
        }
        if (named > mostNamed) detail << fmt::format(" and {} more", named - mostNamed);
        detail << (named == 0 ? " has no inputs." : ".");
    }

    static void addProblems(Sentence& detail, const Revision& after) {
        for (const Problem& problem : atThisStep(after.history().problems(), after)) {
            detail << "\n" << capitalized(problem.message) << ".";
            if (problem.kind == Problem::Kind::UnknownOperator)
                detail << " What depends on it stays unknown; the rest goes on.";
        }
    }
};

}  // namespace

const std::shared_ptr<const Explanation>& shapeStepWords() {
    static const std::shared_ptr<const Explanation> words = std::make_shared<const ShapeStepWords>();
    return words;
}

}  // namespace graphstep
