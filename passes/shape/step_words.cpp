#include "passes/shape/step_words.h"

#include "core/ir/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace graphstep {
namespace {

constexpr std::size_t mostTableRows = 16;

Sentence factWords(const Fact& fact) {
    Sentence words;
    if (!fact.shape && !fact.sequence)
        return words << (fact.dtype == DType::Unknown ? "a tensor" : nameOf(fact.dtype)) << " of unknown shape";
    if (!fact.contents || fact.count() == Dim(0)) return shapeSentence(fact);
    if (fact.rank() <= 1) return words << "the value " << fact.contents->text();
    return words << shapeSentence(fact) << " with known elements";
}

std::string capitalized(std::string text) {
    if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
    return text;
}

/// Whether its formula says more than its result does.
bool isWorkedOut(const Deduction& deduction) {
    return deduction.formula && deduction.formula->left &&
           deduction.formula->text() != deduction.formula->value.display();
}

std::string placeWords(const Place& place) {
    return fmt::format("{} {}", place.aspect == Place::Aspect::Element ? "element" : "axis", place.index);
}

template <class Finding>
std::vector<Finding> foundAtStep(const std::vector<Finding>& all, const Revision& after) {
    std::vector<Finding> own;
    std::ranges::copy_if(all, std::back_inserter(own),
                         [&](const Finding& finding) { return finding.step == after.step(); });
    return own;
}

/// The first input, or else output, whose shape is not fully known.
ValueId firstWithoutShape(const Revision& after, const Node& node) {
    for (const auto* values : {&node.inputs, &node.outputs})
        for (const ValueId value : *values)
            if (value && !after.fact(value).shapeKnown() && !after.fact(value).sequence) return value;
    return {};
}

/// The one deduction that says most about a tensor: the first size that was computed and not copied, or else the last
/// that is about its elements or sizes.
const Deduction* leadingDeduction(const Step& step, ValueId value) {
    const Deduction* leading = nullptr;
    for (const Deduction& deduction : step.deductions) {
        if (deduction.place.value != value) continue;
        if (isWorkedOut(deduction)) return &deduction;
        if (!leading || deduction.place.aspect >= leading->place.aspect) leading = &deduction;
    }
    return leading;
}

Sentence leadWords(const Deduction& deduction) {
    Sentence words;
    if (!isWorkedOut(deduction)) return words << capitalized(deduction.reason) << ".";
    return words << capitalized(placeWords(deduction.place)) << " is " << deduction.formula->value << " = "
                 << deduction.formula->sentence() << ": " << deduction.reason << ".";
}

StepTable portTable(const Revision& after, const Node& node) {
    StepTable table{{"port", "shape"}};
    for (const bool isInput : {true, false}) {
        const std::vector<ValueId>& values = isInput ? node.inputs : node.outputs;
        for (int port = 0; port < std::min(values.size(), mostTableRows / 2); ++port)
            if (values[port])
                table.rows.push_back(
                    {Sentence() << (isInput ? "" : "→ ")
                                << Sentence::Part{.text = isInput ? node.inputName(port) : node.outputName(port),
                                                  .value = values[port]},
                     shapeSentence(after.fact(values[port]))});
        table.omitted += values.size() - std::min(values.size(), mostTableRows / 2);
    }
    return table;
}

/// A reason that repeats the one above it is left out.
StepTable axisTable(const Step& step, ValueId value) {
    StepTable table{{"axis", "size", "why"}};
    std::vector<const Deduction*> sizes;
    for (const Deduction& deduction : step.deductions)
        if (deduction.place.value == value && deduction.place.aspect == Place::Aspect::Dim && deduction.formula)
            sizes.push_back(&deduction);
    std::ranges::stable_sort(sizes, {}, [](const Deduction* deduction) { return deduction->place.index; });
    std::string_view above;
    for (const Deduction* deduction : sizes) {
        Sentence why;
        if (isWorkedOut(*deduction)) why << deduction->formula->sentence();
        if (std::exchange(above, deduction->reason) != deduction->reason)
            why << (why.parts().empty() ? "" : ": ") << deduction->reason;
        else if (why.parts().empty())
            why << "likewise";
        table.rows.push_back({Sentence() << std::to_string(deduction->place.index),
                              Sentence() << deduction->formula->value, std::move(why)});
    }
    return table;
}

class ShapeStepWords final : public Explanation {
public:
    StepText describe(const Revision& after) const override {
        const Step& step = after.history().step(after.step());
        if (!step.node) return describeNaming(after, step.touchedValues.front());

        const Node& node = after.node(step.node);
        const auto output = std::ranges::find_if(
            step.touchedValues, [&](ValueId value) { return after.value(value).producer == step.node; });
        const bool goesForward = output != step.touchedValues.end();
        const ValueId subject = goesForward ? *output : step.touchedValues.empty() ? ValueId() : step.touchedValues[0];
        const ValueId lacking = firstWithoutShape(after, node);

        StepText text;
        text.title << after.link(step.node);
        if (step.kind == Step::Kind::Problem)
            text.title << (node.meaning.status == Meaning::Status::Unknown ? " is an unknown operator"
                                                                           : " has a conflict");
        else if (goesForward)
            text.title << " gives " << factWords(after.fact(subject));
        else if (subject)
            text.title << " needs " << after.link(subject) << " to be " << factWords(after.fact(subject));
        else
            text.title << (lacking ? " cannot be worked out yet" : " agrees with what is known");

        const auto line = [&]() -> Sentence& { return text.detail << (text.detail.parts().empty() ? "" : "\n"); };
        for (const Problem& problem : foundAtStep(after.history().problems(), after))
            line() << capitalized(problem.message) << "."
                   << (problem.kind == Problem::Kind::UnknownOperator ? " The shapes that depend on it stay unknown."
                                                                      : "");
        if (const Deduction* leading = leadingDeduction(step, subject); leading && step.kind != Step::Kind::Problem)
            line() << leadWords(*leading);
        addBackwardFacts(line, after, step, subject);
        if (lacking && step.kind != Step::Kind::Problem)
            line() << "The shape of " << after.link(lacking) << " is not fully known.";
        for (const Assumption& assumption : foundAtStep(after.history().assumptions(), after))
            line() << "This assumes " << assumption.sentence() << ".";

        text.tables = {portTable(after, node), axisTable(step, subject)};
        std::erase_if(text.tables, [](const StepTable& table) { return table.rows.empty(); });
        return text;
    }

private:
    static StepText describeNaming(const Revision& after, ValueId input) {
        StepText text;
        text.title << after.link(input) << " is taken to be " << shapeSentence(after.fact(input));
        text.detail << "Neither the file nor any operator fixes every size of " << after.link(input)
                    << ", so each open size gets a symbol.";
        return text;
    }

    template <class NewLine>
    static void addBackwardFacts(const NewLine& line, const Revision& after, const Step& step, ValueId subject) {
        std::size_t count = 0;
        for (const ValueId value : step.touchedValues)
            if (value != subject && after.value(value).producer != step.node && ++count <= mostTableRows)
                line() << "Working backward, its input " << after.link(value) << " must be "
                       << factWords(after.fact(value)) << ".";
        if (count > mostTableRows) line() << fmt::format("It also sets {} more inputs.", count - mostTableRows);
    }
};

}  // namespace

const std::shared_ptr<const Explanation>& shapeStepWords() {
    static const std::shared_ptr<const Explanation> words = std::make_shared<const ShapeStepWords>();
    return words;
}

}  // namespace graphstep
