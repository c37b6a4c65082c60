// What can be told of an operator from the shape rules of the operators that it lowers to.

#include "core/ops/lowered_facts.h"

#include "core/ops/inference.h"

#include <deque>
#include <map>

namespace graphstep {
namespace {

/// The values between a lowering's operators have ids from here on, which no graph reaches.
constexpr std::size_t firstInnerId = std::size_t{1} << 30;

/// A part has a conflict, which is among the findings.
struct PartConflict : std::exception {};

/// Keeps the facts of a lowering's values. The lowered node's inputs come first.
class FactKeeper : public LoweringHost {
public:
    Application start(const PortFacts& ports) {
        Application whole{.dataInputs = ports.dataInputs(), .outputs = std::vector<bool>(ports.outputCount())};
        for (const std::optional<Fact>& input : ports.inputsByPosition()) {
            const ValueId id = keep(input.value_or(Fact()));
            whole.inputs.push_back(input ? id : ValueId());
        }
        for (int index = 0; index < ports.outputCount(); ++index) whole.outputs[index] = ports.hasOutput(index);
        return whole;
    }
    const Fact& fact(ValueId value) const override { return m_facts.at(value.index()); }
    ValueId constant(Tensor tensor) override { return keep(Fact::of(tensor)); }

protected:
    ValueId keep(Fact fact) {
        m_facts.push_back(std::move(fact));
        return ValueId(m_facts.size() - 1);
    }
    std::size_t count() const { return m_facts.size(); }

private:
    std::deque<Fact> m_facts;
};

class OperationCounter final : public FactKeeper {
public:
    std::vector<ValueId> apply(const Application& part) override {
        std::vector<std::optional<Fact>> inputs;
        std::vector<std::optional<Fact>> wanted;
        for (const ValueId input : part.inputs) inputs.push_back(input ? std::optional(fact(input)) : std::nullopt);
        wanted.resize(part.outputs.size());
        for (std::size_t index = 0; index < wanted.size(); ++index)
            if (part.outputs[index]) wanted[index].emplace();
        const PortFacts ports =
            withOutputsAndContents(*part.op, {std::move(inputs), part.dataInputs, std::move(wanted)});
        if (!ports.output().contents) total = total + part.op->operations(ports);
        std::vector<ValueId> outputs;
        for (int index = 0; index < ports.outputCount(); ++index)
            outputs.push_back(ports.hasOutput(index) ? keep(ports.output(index)) : ValueId());
        return outputs;
    }

    Dim total = 0;
};

/// Applies each part's shape rule, and retells what it finds in terms of the lowered node's own inputs.
class PartInference final : public FactKeeper, private InferenceHost {
public:
    /// A size with the reason of the part that last changed it.
    struct Derived {
        FormulaPtr formula;
        std::string reason;
        int operations = 0;
    };

    PartInference(const std::vector<Inference::Entry>& inputs, InferenceHost& outer, Inference::Findings& findings)
        : m_inputs(inputs), m_outer(outer), m_findings(findings) {}

    std::vector<ValueId> apply(const Application& part) override {
        std::vector<Inference::Entry> inputs;
        std::vector<Inference::Entry> wanted;
        for (const ValueId input : part.inputs)
            inputs.push_back(input ? Inference::Entry{idOf(input), fact(input)} : Inference::Entry());
        for (const bool isWanted : part.outputs)
            wanted.push_back({isWanted ? idOf(ValueId(count() + wanted.size())) : ValueId()});
        ++m_parts;
        Inference facts(std::move(inputs), part.dataInputs, 0, std::move(wanted), this);
        Inference::Findings found = facts.apply(*part.op);
        for (const Deduction& deduction : found.deductions) note(deduction);
        report(found);
        std::vector<ValueId> outputs;
        for (const Inference::Entry& entry : facts.outputEntries()) {
            const ValueId kept = keep(entry.fact);
            outputs.push_back(entry.value ? kept : ValueId());
        }
        return outputs;
    }

    Derived derivationOf(ValueId value, Place::Aspect aspect, int index, const Dim& size) const {
        return inlined(
            std::make_shared<const Formula>(Formula{Formula::Kind::Read, size, {idOf(value), aspect, index}}));
    }

private:
    using Key = std::tuple<ValueId, Place::Aspect, int>;

    ValueId idOf(ValueId value) const {
        return value.index() < m_inputs.size() ? m_inputs[value.index()].value : ValueId(firstInnerId + value.index());
    }

    Derived inlined(const FormulaPtr& formula) const {
        constexpr int mostOperations = 24;
        const auto literal = [&] { return Derived{Size(formula->value).formula()}; };
        if (const Place& place = formula->place; formula->kind == Formula::Kind::Read) {
            if (!place.value) return literal();
            if (place.value.index() < firstInnerId) return {formula};
            const auto known = m_derived.find({place.value, place.aspect, place.index});
            return known == m_derived.end() ? literal() : known->second;
        }
        if (!formula->left) return {formula};
        const Derived left = inlined(formula->left);
        const Derived right = inlined(formula->right);
        const int operations = left.operations + right.operations + 1;
        if (operations > mostOperations) return literal();
        const int depth = std::max(left.formula->depth, right.formula->depth) + 1;
        return {std::make_shared<const Formula>(
                    Formula{formula->kind, formula->value, {}, left.formula, right.formula, depth}),
                {},
                operations};
    }

    void note(const Deduction& deduction) {
        if (!deduction.formula) return;
        Derived derived = inlined(deduction.formula);
        if (derived.operations == 0 || derived.reason.empty()) derived.reason = deduction.reason;
        m_derived[{deduction.place.value, deduction.place.aspect, deduction.place.index}] = std::move(derived);
    }

    void report(Inference::Findings& found) {
        for (Assumption& assumption : found.assumptions) {
            for (FormulaPtr& side : assumption.sides) side = inlined(side).formula;
            m_findings.assumptions.push_back(std::move(assumption));
        }
        std::ranges::move(found.warnings, std::back_inserter(m_findings.warnings));
        for (Problem& conflict : found.conflicts) {
            for (FormulaPtr& side : conflict.sides) side = inlined(side).formula;
            m_findings.conflicts.push_back(std::move(conflict));
        }
        if (!found.conflicts.empty()) throw PartConflict();
    }

    /// Two parts may ask with one label for sizes that differ.
    Dim freshSymbol(std::string_view label, std::int64_t least) override {
        const int first = m_firstAsker.try_emplace(std::string(label), m_parts).first->second;
        return m_outer.freshSymbol(first == m_parts ? std::string(label) : fmt::format("{}{}", label, m_parts), least);
    }
    RegionResult inferRegion(const GraphPtr& graph, std::vector<Fact> inputs, std::vector<Fact> captures) override {
        return m_outer.inferRegion(graph, std::move(inputs), std::move(captures));
    }

    const std::vector<Inference::Entry>& m_inputs;
    InferenceHost& m_outer;
    Inference::Findings& m_findings;
    std::map<Key, Derived> m_derived;
    std::map<std::string, int> m_firstAsker;
    int m_parts = 0;
};

void stateOutput(Inference& facts, const Port& output, const PartInference& parts, ValueId result) {
    constexpr std::string_view kept = "the size is kept";
    const Fact& fact = parts.fact(result);
    facts.setType(output, fact.dtype, "the operator gives this type");
    if (!fact.shape) return;
    facts.setRank(output, *fact.rank(), "the operator gives this many axes");
    for (int axis = 0; axis < *fact.rank(); ++axis) {
        const auto size = parts.derivationOf(result, Place::Aspect::Dim, axis, (*fact.shape)[axis]);
        if ((*fact.shape)[axis].known())
            facts.equate(output[axis], Size(size.formula), size.reason.empty() ? kept : size.reason);
    }
    if (fact.contents && isInteger(fact.dtype) && facts.followsContents(output)) {
        Sizes elements;
        for (const Element& element : fact.contents->elements())
            elements.emplace_back(
                parts.derivationOf(result, Place::Aspect::Element, static_cast<int>(elements.size()), element.integer())
                    .formula);
        facts.setContents(output, elements, "it is computed from the operands");
    }
    facts.assign(output, {.contents = fact.contents, .range = fact.range}, "it is computed from the operands");
}

}  // namespace

Dim operationsOfLowering(const PortFacts& ports, const std::function<void(Lowering&)>& lower) {
    OperationCounter counter;
    Lowering lowering(counter, counter.start(ports), ports);
    lower(lowering);
    return counter.total;
}

void Inference::followLowering(const std::function<void(Lowering&)>& lower) {
    if (!m_host) return;
    std::vector<std::optional<Fact>> given;
    std::vector<std::optional<Fact>> wanted;
    for (int position = 0; position < m_inputs.size(); ++position) {
        const Port port = inputAt(position);
        if (port.present() && (!port.rank() || port.dtype() == DType::Unknown)) return;
        given.push_back(port.present() ? std::optional(port.fact()) : std::nullopt);
    }
    wanted.resize(m_outputs.size());
    for (std::size_t index = 0; index < wanted.size(); ++index)
        if (m_outputs[index].value) wanted[index].emplace();
    const PortFacts ports(std::move(given), m_dataInputs, std::move(wanted));
    PartInference parts(m_inputs, *m_host, m_findings);
    Lowering lowering(parts, parts.start(ports), ports);
    try {
        lower(lowering);
    } catch (const PartConflict&) {
        return;
    } catch (const NotKnown&) {
        return;
    }
    for (int index = 0; index < outputCount(); ++index)
        if (const ValueId result = lowering.outputs()[index]) stateOutput(*this, output(index), parts, result);
}

}  // namespace graphstep
