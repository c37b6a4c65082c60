#include "core/ops/inference.h"

#include <fmt/format.h>

#include <utility>

namespace graphstep {
namespace {

/// The formula with a deduction's own in place of each read of what it learned.
FormulaPtr withDeductionInlined(const FormulaPtr& formula, const Deduction& deduction) {
    if (formula->kind == Formula::Kind::Read && formula->place == deduction.place) return deduction.formula;
    if (!formula->left) return formula;
    Formula inlined = *formula;
    inlined.left = withDeductionInlined(formula->left, deduction);
    inlined.right = withDeductionInlined(formula->right, deduction);
    if (inlined.left == formula->left && inlined.right == formula->right) return formula;
    return std::make_shared<const Formula>(std::move(inlined));
}

/// The part of a formula that no fact can give a value any more: an operation on two numbers that has none, or a known
/// element that is no integer.
const Formula* hopelessPart(const Formula& formula, Inference& facts) {
    if (formula.value.known()) return nullptr;
    if (formula.kind == Formula::Kind::Read && formula.place.aspect == Place::Aspect::Element)
        return facts.factOf(formula.place.value).exact() ? &formula : nullptr;
    if (!formula.left) return nullptr;
    if (formula.left->value.constant() && formula.right->value.constant()) return &formula;
    const Formula* onLeft = hopelessPart(*formula.left, facts);
    return onLeft ? onLeft : hopelessPart(*formula.right, facts);
}

/// Sizes that were read from a shape have been checked before, so most formulas need no search for a bound.
bool isNeverNegative(const Formula& formula) {
    using enum Formula::Kind;
    if (const auto number = formula.value.constant()) return *number >= 0;
    if (formula.kind == Read && formula.place.aspect == Place::Aspect::Dim) return true;
    if (formula.left && formula.kind != Subtract && isNeverNegative(*formula.right) &&
        (formula.kind == Max || formula.kind == Mod || isNeverNegative(*formula.left)))
        return true;
    return formula.value.lowerBound() >= 0;
}

bool isNeverOne(const Size& size) {
    return size.known() && compare(size.dim(), 1) == Comparison::Different;
}

}  // namespace

Inference::Inference(std::vector<Entry> inputs, std::vector<int> dataInputs, int captureCount,
                     std::vector<Entry> outputs, InferenceHost* host)
    : m_inputs(std::move(inputs)), m_dataInputs(std::move(dataInputs)), m_captureCount(captureCount),
      m_outputs(std::move(outputs)), m_host(host) {
    constexpr std::size_t mostSearched = 32;
    if (m_inputs.size() + m_outputs.size() <= mostSearched) return;
    std::size_t place = 0;
    for (const auto* entries : {&m_outputs, &m_inputs})
        for (const Entry& entry : *entries) m_places.emplace(entry.value, place++);
}

Inference::Entry* Inference::entryOf(ValueId value) {
    if (const auto found = m_places.find(value); found != m_places.end())
        return found->second < m_outputs.size() ? &m_outputs[found->second]
                                                : &m_inputs[found->second - m_outputs.size()];
    for (auto* entries : {&m_outputs, &m_inputs})
        if (const auto found = std::ranges::find(*entries, value, &Entry::value); found != entries->end())
            return &*found;
    return nullptr;
}

/// A value that feeds two ports has one fact, that of its first entry.
Port Inference::portOf(Entry& entry) {
    return entry.value ? Port(&entryOf(entry.value)->fact, entry.value) : Port();
}

Port Inference::inputAt(int position) {
    const Port port = portOf(m_inputs[position]);
    if (port.fact().sequence && !m_acceptsSequences) throw Error("it takes tensors, not sequences");
    return port;
}

Port Inference::input(int index) {
    return index < inputCount() && m_dataInputs[index] >= 0 ? inputAt(m_dataInputs[index]) : Port();
}

Port Inference::output(int index) {
    return index < outputCount() ? portOf(m_outputs[index]) : Port();
}

Port Inference::operand(const Operand& operand) {
    if (operand.input() >= 0 && operand.input() < m_inputs.size()) return inputAt(operand.input());
    if (!operand.literal()) return {};
    return {&m_literals.emplace_back(Fact::of(operand.literal())), ValueId()};
}

Ports Inference::inputs() {
    Ports result;
    for (int index = 0; index < inputCount(); ++index)
        if (const Port port = input(index); port.present()) result.push_back(port);
    return result;
}

Ports Inference::outputs() {
    Ports result;
    for (int index = 0; index < outputCount(); ++index)
        if (const Port port = output(index); port.present()) result.push_back(port);
    return result;
}

Ports Inference::ports() {
    Ports result = inputs();
    for (const Port& port : outputs()) result.push_back(port);
    return result;
}

void Inference::setType(const Port& port, DType dtype, std::string_view reason) {
    if (!port.m_value || dtype == DType::Unknown || port.dtype() == dtype) return;
    if (port.dtype() != DType::Unknown) {
        addConflict(fmt::format("{}, but {} meets {}", reason, nameOf(dtype), nameOf(port.dtype())));
        return;
    }
    port.m_fact->dtype = dtype;
    m_findings.deductions.push_back({{port.m_value, Place::Aspect::Type}, std::string(reason)});
}

void Inference::sameType(const Ports& ports, std::string_view reason) {
    const auto typed =
        std::ranges::find_if(ports, [](const Port& port) { return port.m_value && port.dtype() != DType::Unknown; });
    if (typed == ports.end()) return;
    for (const Port& port : ports) setType(port, typed->dtype(), reason);
}

void Inference::setRank(const Port& port, int rank, std::string_view reason) {
    if (!port.present() || port.rank() == rank) return;
    if (port.rank())
        throw Error("{}, so {} axes are needed where {} has {}", reason, rank, port.fact().displayShape(),
                    *port.rank());
    if (port.fact().sequence) throw Error("{}, so a tensor is needed where there is a sequence", reason);
    if (rank < 0 || rank > maxRank) throw Error("{}, which would give {} axes; the limit is {}", reason, rank, maxRank);
    port.m_fact->shape = Shape(rank);
    m_findings.deductions.push_back({{port.m_value, Place::Aspect::Rank}, std::string(reason)});
}

std::optional<int> Inference::commonRank(const Ports& ports, std::string_view reason) {
    const auto ranked = std::ranges::find_if(ports, [](const Port& port) { return port.rank().has_value(); });
    if (ranked == ports.end()) return std::nullopt;
    for (const Port& port : ports) setRank(port, *ranked->rank(), reason);
    return ranked->rank();
}

/// An unknown size passes every check, so one without a value must not be taken for it: the kernel would run unguarded.
void Inference::requireComputable(const Size& size, std::string_view reason) {
    if (size.known() || !m_findings.conflicts.empty()) return;
    const FormulaPtr formula = size.formula();
    const Formula* part = hopelessPart(*formula, *this);
    // In inference, a fraction just leaves the size unknown.
    if (!part || (m_host && !part->left)) return;
    const std::string cause =
        !part->left ? fmt::format("entry {} of an operand is not a 64-bit integer", part->place.index)
                    : part->text() + (part->right->value == Dim(0) ? " divides by zero" : " is too large");
    addConflict(fmt::format("{}, but {}", reason, cause), {formula});
}

void Inference::equate(const Size& a, const Size& b, std::string_view reason) {
    requireComputable(a, reason);
    requireComputable(b, reason);
    if (a.known() && b.known())
        compareKnown(a, b, reason);
    else if (a.known())
        solve(b.formula(), a, reason);
    else if (b.known())
        solve(a.formula(), b, reason);
}

void Inference::solve(const FormulaPtr& unknown, const Size& known, std::string_view reason) {
    using enum Formula::Kind;
    if (!known.known()) return;
    if (unknown->kind == Read) {
        if (unknown->place.aspect != Place::Aspect::Dim) return;
        Dim& slot = (*entryOf(unknown->place.value)->fact.shape)[unknown->place.index];
        if (slot.known()) {  // Learned since the rule read it.
            compareKnown(Size(unknown).withValue(slot), known, reason);
        } else if (const auto most = known.dim().upperBound(); most && *most < 0) {
            addConflict(
                fmt::format("{}, which gives the size {} = {}", reason, known.dim().display(), known.formula()->text()),
                {known.formula()});
        } else {
            requireNotNegative(known);
            slot = known.dim();
            m_findings.deductions.push_back({unknown->place, std::string(reason), known.formula()});
        }
        return;
    }
    if (!unknown->left || unknown->left->value.known() == unknown->right->value.known()) return;
    const bool onLeft = !unknown->left->value.known();
    const FormulaPtr& inner = onLeft ? unknown->left : unknown->right;
    const Size other(onLeft ? unknown->right : unknown->left);
    if (unknown->kind == Add) {
        solve(inner, known - other, reason);
    } else if (unknown->kind == Subtract) {
        solve(inner, onLeft ? known + other : other - known, reason);
    } else if (unknown->kind == Multiply && other.dim().lowerBound().value_or(0) > 0) {
        const Size quotient = floorDiv(known, other);
        compareKnown(quotient * other, known, reason);
        solve(inner, quotient, reason);
    }
}

void Inference::requireNotNegative(const Size& size) {
    if (size.constant() || isNeverNegative(*size.formula())) return;
    const auto hasIt = [&](const Entry& entry) {
        return entry.fact.shape && std::ranges::count(*entry.fact.shape, size.dim()) > 0;
    };
    if (std::ranges::none_of(m_inputs, hasIt)) requireAtMost(0, size, "a size cannot be negative");
}

void Inference::compareKnown(const Size& a, const Size& b, std::string_view reason) {
    if (!a.known() || !b.known()) return;
    const Comparison comparison = compare(a.dim(), b.dim());
    if (comparison == Comparison::Different)
        addConflict(fmt::format("{}, but {} is not {}", reason, a.dim().display(), b.dim().display()),
                    {a.formula(), b.formula()});
    else if (comparison == Comparison::Undecided)
        m_findings.assumptions.push_back(
            {a.dim(), Assumption::Relation::Equal, b.dim(), std::string(reason), {a.formula(), b.formula()}});
}

void Inference::equateAll(const Sizes& sizes, std::string_view reason) {
    // A number says more than an expression that is assumed to equal it.
    auto best = std::ranges::find_if(sizes, [](const Size& size) { return size.constant().has_value(); });
    if (best == sizes.end()) best = std::ranges::find_if(sizes, &Size::known);
    if (best == sizes.end()) return;
    for (const Size& size : sizes)
        if (&size != &*best) equate(*best, size, reason);
}

void Inference::setShape(const Port& port, const Sizes& dims, std::string_view reason) {
    if (!port.present()) return;
    setRank(port, static_cast<int>(dims.size()), reason);
    for (int axis = 0; axis < dims.size(); ++axis) equate(port[axis], dims[axis], reason);
}

void Inference::sameShape(const Ports& ports, std::string_view reason) {
    const int rank = commonRank(ports, reason).value_or(0);
    Sizes along;
    for (int axis = 0; axis < rank; ++axis) {
        along.clear();
        for (const Port& port : ports) along.push_back(port[axis]);
        equateAll(along, reason);
    }
}

void Inference::requireAtMost(const Size& a, const Size& b, std::string_view reason) {
    requireComputable(a, reason);
    requireComputable(b, reason);
    if (!a.known() || !b.known()) return;
    const auto holds = isAtMost(a.dim(), b.dim());
    if (!holds)
        m_findings.assumptions.push_back(
            {a.dim(), Assumption::Relation::AtMost, b.dim(), std::string(reason), {a.formula(), b.formula()}});
    else if (!*holds)
        addConflict(fmt::format("{}, but {} is more than {}", reason, a.dim().display(), b.dim().display()),
                    {a.formula(), b.formula()});
}

void Inference::assumeEqualUnlessOne(const Size& a, const Size& b, std::vector<Dim> sizes, std::string_view reason) {
    m_findings.assumptions.push_back({.left = a.dim(),
                                      .right = b.dim(),
                                      .reason = std::string(reason),
                                      .sides = {a.formula(), b.formula()},
                                      .unlessOne = std::move(sizes)});
}

void Inference::requireBroadcastsTo(const Size& size, const Size& target, std::string_view reason) {
    if (!size.known() || size.constant() == 1) return;
    if (isNeverOne(size)) return equate(size, target, reason);
    if (!target.known()) return;
    const Comparison comparison = compare(size.dim(), target.dim());
    if (comparison == Comparison::Different || target.constant() == 1)
        compareKnown(size, 1, reason);
    else if (comparison == Comparison::Undecided)
        assumeEqualUnlessOne(size, target, {size.dim()}, reason);
}

Size Inference::broadcast(const Size& a, const Size& b) {
    constexpr std::string_view reason = "broadcast sizes must agree unless one is 1";
    // Each further operand costs time in proportion to the expression, so its length is bounded.
    constexpr std::size_t mostSymbols = 16;
    if (b.constant() == 1) return a;
    if (a.constant() == 1) return b;
    if (!a.known() || !b.known()) return isNeverOne(a) ? a : isNeverOne(b) ? b : Size();
    if (compare(a.dim(), b.dim()) == Comparison::Equal) return a;
    const bool aDecides = isNeverOne(a);
    const bool bDecides = isNeverOne(b);
    if (aDecides && bDecides) {
        compareKnown(a, b, reason);
        return b.constant() ? b : a;
    }
    if (aDecides || bDecides) {
        requireBroadcastsTo(aDecides ? b : a, aDecides ? a : b, reason);
        return aDecides ? a : b;
    }
    assumeEqualUnlessOne(a, b, {a.dim(), b.dim()}, reason);
    const bool mayBeEmpty = a.dim().lowerBound().value_or(0) < 1 || b.dim().lowerBound().value_or(0) < 1;
    const Size result = mayBeEmpty ? max(a, b) * min(min(a, b), 1) : max(a, b);
    return result.dim().symbols().size() > mostSymbols ? Size() : result;
}

Sizes Inference::broadcast(const Sizes& a, const Sizes& b) {
    Sizes result = a.size() >= b.size() ? a : b;
    for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back)
        result[result.size() - back] = broadcast(a[a.size() - back], b[b.size() - back]);
    return result;
}

Size Inference::dataDependent(std::string_view label, std::int64_t least) {
    return m_host ? m_host->freshSymbol(label, least) : Dim();
}

void Inference::assign(const Port& port, const Fact& fact, std::string_view reason) {
    if (!port.m_value) return;
    const std::size_t first = m_findings.deductions.size();
    setType(port, fact.dtype, reason);
    if (fact.shape) setShape(port, Sizes(fact.shape->begin(), fact.shape->end()), reason);
    Fact& known = *port.m_fact;
    const bool newContents =
        m_host && fact.contents && !known.exact() && (!known.contents || *known.contents != *fact.contents);
    const bool newItems = fact.sequence && (!known.sequence || *known.sequence != *fact.sequence);
    if (newContents) known.contents = fact.contents;
    if (fact.range) known.range = fact.range;
    if (newItems) known.sequence = fact.sequence;
    if (newContents || newItems)
        m_findings.deductions.push_back({{port.m_value, Place::Aspect::Contents}, std::string(reason)});

    // A bare fact has no formulas, so credit the inputs' dims that have the same expression.
    for (std::size_t index = first; index < m_findings.deductions.size(); ++index) {
        Deduction& deduction = m_findings.deductions[index];
        if (!deduction.formula || deduction.formula->value.constant()) continue;
        for (const Entry& entry : m_inputs)
            for (int axis = 0; axis < entry.fact.rank().value_or(0); ++axis)
                if (deduction.sources.empty() && (*entry.fact.shape)[axis] == deduction.formula->value)
                    deduction.sources.push_back({entry.value, Place::Aspect::Dim, axis});
    }
}

std::optional<std::vector<Fact>> Inference::inferRegion(const Region& region, std::vector<Fact> inputs,
                                                        Certainty certainty) {
    // An operator that is looked at apart from its node has no captures.
    if (!m_host || (m_captureCount == 0 && !region.captures.empty())) return std::nullopt;
    std::vector<Fact> captures;
    for (const int capture : region.captures)
        captures.push_back(portOf(m_inputs.at(m_inputs.size() - m_captureCount + capture)).fact());
    auto result = m_host->inferRegion(region.graph, std::move(inputs), std::move(captures));
    if (certainty == Certainty::Runs) {
        for (const std::string& conflict : result.conflicts) addConflict(conflict);
        std::ranges::move(result.assumptions, std::back_inserter(m_findings.assumptions));
    }
    return result.conflicts.empty() ? std::optional(std::move(result.outputs)) : std::nullopt;
}

void Inference::addConflict(std::string message, std::vector<FormulaPtr> sides) {
    constexpr std::size_t mostListed = 64;
    if (m_findings.conflicts.size() == mostListed)
        m_findings.conflicts.push_back({.message = "it has more conflicts than are listed"});
    if (m_findings.conflicts.size() < mostListed &&
        std::ranges::find(m_findings.conflicts, message, &Problem::message) == m_findings.conflicts.end())
        m_findings.conflicts.push_back({.message = std::move(message), .sides = std::move(sides)});
}

/// After a conflict, what rests on either side would only cause more of them downstream. The rest stays known.
void Inference::withdrawContested() {
    std::vector<Place> contested;
    for (const Problem& conflict : m_findings.conflicts)
        for (const FormulaPtr& side : conflict.sides) std::ranges::copy(side->reads(), std::back_inserter(contested));
    const auto isContested = [&](const Place& place) { return std::ranges::find(contested, place) != contested.end(); };
    const bool located =
        std::ranges::none_of(m_findings.conflicts, [](const Problem& conflict) { return conflict.sides.empty(); });

    std::vector<Deduction> kept;
    std::vector<const Deduction*> withdrawn;
    for (Deduction& deduction : m_findings.deductions) {
        const Place place = deduction.place;
        Fact& fact = entryOf(place.value)->fact;
        if (place.aspect == Place::Aspect::Element || place.aspect == Place::Aspect::Contents) {
            fact.contents = nullptr;
        } else if (place.aspect == Place::Aspect::Dim &&
                   (!located || isContested(place) || std::ranges::any_of(deduction.reads(), isContested))) {
            (*fact.shape)[place.index] = Dim();
            contested.push_back(place);
            if (deduction.formula) withdrawn.push_back(&deduction);
        } else {
            kept.push_back(std::move(deduction));
        }
    }
    // A side must still lead back to its origin when the size that it read is gone.
    for (auto deduction = withdrawn.rbegin(); deduction != withdrawn.rend(); ++deduction)
        for (Problem& conflict : m_findings.conflicts)
            for (FormulaPtr& side : conflict.sides) side = withDeductionInlined(side, **deduction);
    m_findings.deductions = std::move(kept);
    for (Entry& output : m_outputs) output.fact.range = nullptr;
}

Inference::Findings Inference::apply(const Operator& op) {
    m_movedInputs.reset();
    m_acceptsSequences = false;
    try {
        op.infer(*this);
        if (m_host && m_findings.conflicts.empty()) {
            if (m_movedInputs) followMovedContents(op);
            foldConstants(op);
            followElementRange(op);
        }
    } catch (const Error& error) {
        addConflict(error.what());
    }
    if (!m_findings.conflicts.empty()) withdrawContested();
    return std::exchange(m_findings, {});
}

std::vector<Fact> inferOutputs(const Operator& op, std::vector<Fact> inputs, int outputCount) {
    std::vector<Inference::Entry> given;
    std::vector<Inference::Entry> wanted;
    std::vector<int> dataInputs;
    for (Fact& fact : inputs) {
        dataInputs.push_back(static_cast<int>(given.size()));
        given.push_back({ValueId(given.size()), std::move(fact)});
    }
    for (int index = 0; index < outputCount; ++index) wanted.push_back({ValueId(inputs.size() + index)});
    Inference facts(std::move(given), std::move(dataInputs), 0, std::move(wanted), nullptr);
    if (const auto findings = facts.apply(op); !findings.conflicts.empty())
        throw Error("{}", findings.conflicts[0].message);
    std::vector<Fact> outputs;
    for (const Inference::Entry& entry : facts.outputEntries()) outputs.push_back(entry.fact);
    return outputs;
}

}  // namespace graphstep
