#include "core/ops/shape_rule.h"

#include "core/ir/dim/algebra.h"
#include "core/ir/dim/parser.h"
#include "core/ops/rules.h"

namespace graphstep {
namespace {

constexpr std::string_view valuesSuffix = "_values";

using StandIns = std::map<std::string, Size>;

/// Builds an expression again from the sizes that its symbols stand for, so that it has a derivation.
Size sizeOfExpression(const Dim& dim, const StandIns& standIns) {
    using Kind = algebra::Atom::Kind;
    if (!dim.known()) return {};
    std::optional<Size> total;
    for (const algebra::Term& term : algebra::allTermsOf(dim)) {
        const bool subtracted = total && term.coefficient < 0 && term.coefficient != INT64_MIN;
        const std::int64_t coefficient = subtracted ? -term.coefficient : term.coefficient;
        std::optional<Size> product =
            coefficient == 1 && !term.factors.empty() ? std::nullopt : std::optional<Size>(coefficient);
        for (const algebra::AtomRef& atom : term.factors) {
            Size factor =
                atom->kind == Kind::Symbol ? standIns.at(atom->name) : sizeOfExpression(atom->operands[0], standIns);
            for (std::size_t index = 1; index < atom->operands.size(); ++index) {
                const Size next = sizeOfExpression(atom->operands[index], standIns);
                factor = atom->kind == Kind::Quotient  ? floorDiv(factor, next)
                         : atom->kind == Kind::Minimum ? min(factor, next)
                                                       : max(factor, next);
            }
            product = product ? *product * factor : factor;
        }
        total = !total ? *product : subtracted ? *total - *product : *total + *product;
    }
    return total.value_or(0);
}

/// The input that a name reads, which for a group is its first member.
std::string_view inputReadBy(const ShapeRule& rule, std::string_view name) {
    if (rule.ports.inputs.position(name, 0) < 0 && name.ends_with(valuesSuffix))
        name.remove_suffix(valuesSuffix.size());
    return rule.ports.inputs.position(name, 0) < 0 ? "" : name;
}

Port ruledInput(const ShapeRule& rule, Inference& facts, std::string_view name) {
    const int position = rule.ports.inputs.position(name, facts.inputCount());
    return position < 0 ? Port() : facts.input(position);
}

std::size_t subscriptWithin(std::string_view name, std::int64_t subscript, std::size_t count) {
    const auto size = static_cast<std::int64_t>(count);
    if (subscript < -size || subscript >= size)
        throw Error("its rule reads {}[{}], but there are only {}", name, subscript, size);
    return subscript < 0 ? subscript + size : subscript;
}

Size evaluateRuled(const RuledOperator& op, Inference& facts, const std::string& expression) {
    StandIns standIns;
    const Dim general = evaluateDim(expression, [&](std::string_view name, std::optional<std::int64_t> subscript) {
        if (const auto attribute = op.attributes.find(name); attribute != op.attributes.end()) {
            if (!subscript) return Dim(toInteger(attribute->second));
            const Ints list = toIntegers(attribute->second);
            return Dim(list[subscriptWithin(name, *subscript, list.size())]);
        }
        const std::string_view portName = inputReadBy(*op.rule, name);
        const Port port = ruledInput(*op.rule, facts, portName);
        const bool readsDim = portName == name;
        const auto sizes = !readsDim ? port.integers() : port.rank() ? std::optional(port.dims()) : std::nullopt;
        const std::string symbol = fmt::format("{}[{}]", name, *subscript);
        standIns[symbol] = sizes ? (*sizes)[subscriptWithin(name, *subscript, sizes->size())] : Size();
        return Dim::symbol(symbol, readsDim ? 0 : INT32_MIN);
    });
    if (!general.known()) throw Error("its rule '{}' divides by zero or overflows", expression);
    return sizeOfExpression(general, standIns);
}

Layout ruledLayout(const ShapeRule& rule, const PortSpec* port) {
    return port && rule.layouts.contains(port->name) ? rule.layouts.at(port->name) : Layout();
}

}  // namespace

void ShapeRule::check(std::string_view expression) const {
    evaluateDim(expression, [&](std::string_view name, std::optional<std::int64_t> subscript) {
        if (defaults.contains(name)) return Dim();
        if (inputReadBy(*this, name).empty())
            throw Error("'{}' in \"{}\" is neither one of the rule's inputs nor one of its attrs", name, expression);
        if (!subscript) throw Error("'{0}' in \"{1}\" needs a subscript, as in {0}[0]", name, expression);
        return Dim();
    });
}

void RuledOperator::infer(Inference& facts) const {
    facts.acceptSequences();
    for (const auto& [name, layout] : rule->layouts)
        if (layout.defined())
            facts.setRank(ruledInput(*rule, facts, name), layout.rank(),
                          fmt::format("its rule takes {} as {}", name, layout.text()));
    for (int index = 0; index < facts.outputCount(); ++index) {
        const PortSpec* spec = rule->ports.outputs.at(index, facts.outputCount());
        if (!spec) break;
        const ShapeRule::Output& given = rule->outputs[spec - rule->ports.outputs.specs().data()];
        const Port output = facts.output(index);
        facts.setType(output, given.dtype, "its rule names the type");
        if (!given.typeOf.empty()) facts.sameType({ruledInput(*rule, facts, given.typeOf), output});
        if (!given.shapeOf.empty())
            facts.sameShape({ruledInput(*rule, facts, given.shapeOf), output},
                            "its rule gives it the shape of " + given.shapeOf);
        if (!given.sizes) continue;
        facts.setRank(output, static_cast<int>(given.sizes->size()), "its rule lists the axes");
        for (int axis = 0; axis < given.sizes->size(); ++axis) {
            if (const std::string& expression = (*given.sizes)[axis]; !expression.empty())
                facts.equate(output[axis], evaluateRuled(*this, facts, expression), "its rule says " + expression);
            else if (!output[axis].known())
                facts.equate(output[axis], facts.dataDependent(fmt::format("{}_dim{}", spec->name, axis)),
                             "its rule leaves it to the data");
        }
    }
}

Layout RuledOperator::writtenLayout(const PortFacts& ports) const {
    const Layout ofInput = ruledLayout(*rule, rule->ports.inputs.at(0, ports.inputCount()));
    return ofInput.defined() ? ofInput : ruledLayout(*rule, rule->ports.outputs.at(0, ports.outputCount()));
}

LayoutAnswer RuledOperator::under(const LayoutQuestion& question) const {
    const Layout own = writtenLayout(question);
    if (!own.defined()) return LayoutAnswer::refusal("has a rule that names no layout");
    const std::string reason = fmt::format("works in {}, as its rule says", own.text());
    if (question.change.changes()) return LayoutAnswer::refusal(reason);
    const auto kept = [&](const PortList& ports, int count) {
        std::vector<LayoutChange> changes;
        for (int index = 0; index < count; ++index) {
            const Layout layout = ruledLayout(*rule, ports.at(index, count));
            changes.push_back({layout, layout});
        }
        return changes;
    };
    return {makeOperator(*this), kept(rule->ports.inputs, question.inputCount()),
            kept(rule->ports.outputs, question.outputCount()), reason};
}

}  // namespace graphstep
