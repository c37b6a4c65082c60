// The part of Inference that follows the elements of small tensors.

#include "core/ops/element_range.h"
#include "core/ops/execution.h"
#include "core/ops/inference.h"
#include "core/ops/port_facts.h"

#include <utility>

namespace graphstep {
namespace {

bool holdsNumbers(DType dtype) {
    return isInteger(dtype) || isFloat(dtype) || dtype == DType::Bool;
}

bool isSmallEnoughToFold(const Port& port) {
    const auto count = port.fact().extents() ? port.fact().count().constant() : std::nullopt;
    return count && *count <= maxFoldedElements;
}

/// No tensor unless every element is a number.
Tensor tensorOfElements(const std::vector<Element>& elements, const Fact& fact) {
    Ints integers;
    Reals reals;
    for (const Element& element : elements) {
        const auto numerator = element.numerator.constant();
        const auto denominator = element.denominator.constant();
        if (!numerator || denominator.value_or(0) == 0 || (!isFloat(fact.dtype) && *denominator != 1)) return {};
        integers.push_back(*numerator);
        reals.push_back(static_cast<double>(*numerator) / static_cast<double>(*denominator));
    }
    const Extents extents = *fact.extents();
    return (isFloat(fact.dtype) ? Tensor::of(extents, reals) : Tensor::of(extents, integers)).cast(fact.dtype);
}

/// Arithmetic on sizes does not wrap as a narrow type does.
bool wrapsAround(const Element& element, DType dtype) {
    return dtype == DType::Int32 && !std::in_range<std::int32_t>(element.numerator.constant().value_or(0));
}

/// Small operands and results can still mean much work, as when a product sums over many axes.
bool isQuickToCompute(const Operator& op, const std::vector<Inference::Entry>& inputs,
                      const std::vector<int>& dataInputs, const std::vector<Inference::Entry>& outputs) {
    constexpr std::int64_t mostOperations = maxFoldedElements * maxFoldedElements;
    const auto factsOf = [](const std::vector<Inference::Entry>& entries) {
        std::vector<std::optional<Fact>> facts(entries.size());
        for (std::size_t index = 0; index < entries.size(); ++index)
            if (entries[index].value) facts[index] = entries[index].fact;
        return facts;
    };
    const auto operations = op.operations({factsOf(inputs), dataInputs, factsOf(outputs)}).constant();
    return operations && *operations <= mostOperations;
}

}  // namespace

bool Inference::followsContents(const Port& port) const {
    if (!m_host || !port.m_value || !holdsNumbers(port.dtype()) || port.fact().exact()) return false;
    const auto extents = port.fact().extents();
    const auto count = extents ? port.fact().count().constant() : std::nullopt;
    return count && *count <= maxSymbolicElements;
}

std::vector<Place> Inference::allInputs(Place::Aspect aspect) const {
    std::vector<Place> places;
    for (const Entry& entry : m_inputs)
        if (entry.value) places.push_back({entry.value, aspect});
    return places;
}

void Inference::setContents(const Port& port, const Sizes& integers, std::string_view reason) {
    if (!followsContents(port)) return;
    std::vector<Element> elements;
    elements.reserve(integers.size());
    for (const Size& integer : integers) elements.push_back({integer.dim()});
    storeContents(port, std::move(elements), &integers, reason);
}

void Inference::setContents(const Port& port, const std::vector<Element>& elements, std::string_view reason) {
    if (followsContents(port)) storeContents(port, elements, nullptr, reason);
}

void Inference::storeContents(const Port& port, std::vector<Element> elements, const Sizes* formulas,
                              std::string_view reason) {
    const std::vector<Element> before = *port.elements();
    if (before.size() != elements.size()) return;
    bool learned = elements.empty();
    for (int index = 0; index < elements.size(); ++index) {
        if (before[index].known()) {
            elements[index] = before[index];
        } else if (wrapsAround(elements[index], port.dtype())) {
            elements[index] = {};
        } else if (elements[index].known()) {
            Deduction deduction{{port.m_value, Place::Aspect::Element, index}, std::string(reason)};
            if (formulas)
                deduction.formula = (*formulas)[index].formula();
            else
                deduction.sources = allInputs(Place::Aspect::Contents);
            m_findings.deductions.push_back(std::move(deduction));
            learned = true;
        }
    }
    if (!learned) return;
    if (elements.empty())
        m_findings.deductions.push_back({{port.m_value, Place::Aspect::Contents}, std::string(reason)});
    Tensor exact = tensorOfElements(elements, port.fact());
    port.m_fact->contents =
        std::make_shared<const Contents>(exact ? Contents{std::move(exact)} : Contents{{}, std::move(elements)});
}

void Inference::movesContents(std::vector<int> inputs) {
    if (!m_host) return;
    if (inputs.empty())
        for (int index = 0; index < inputCount(); ++index) inputs.push_back(index);
    m_movedInputs = std::move(inputs);
}

void Inference::relateAsReals(const Operator& op, const Ports& ports) {
    std::vector<Fact> before;
    for (const Port& port : ports) before.push_back(port.fact());
    for (const Port& port : ports)
        if (port.present()) *port.m_fact = {DType::Float32, port.fact().shape};
    InferenceHost* host = std::exchange(m_host, nullptr);
    try {
        op.infer(*this);
    } catch (const Error& error) {
        addConflict(error.what());
    }
    m_host = host;
    m_movedInputs.reset();  // Elements that are rescaled are not only moved.
    for (std::size_t index = 0; index < ports.size(); ++index) {
        if (!ports[index].present()) continue;
        ports[index].m_fact->dtype = before[index].dtype;
        ports[index].m_fact->contents = before[index].contents;
    }
}

/// Has a tensor for each output whose shape is the one known. That may have been learned from its readers alone, so the
/// kernel is not told it: it runs behind the same guard as in a run.
std::vector<Tensor> Inference::trialRun(const Operator& op, std::vector<Tensor> operands) {
    std::vector<bool> wanted;
    for (const Entry& entry : m_outputs) wanted.push_back(static_cast<bool>(entry.value));
    std::vector<Tensor> results(wanted.size());
    try {
        results = checkAndRun(op, std::move(operands), m_dataInputs, m_captureCount, wanted, nullptr);
    } catch (const Error&) {
        return results;  // What a kernel declines, such as a rare type, is no conflict: the elements just stay unknown.
    } catch (const std::bad_alloc&) {
        return results;
    }
    for (int index = 0; index < outputCount(); ++index)
        if (results[index].extents() != output(index).fact().extents()) results[index] = {};
    return results;
}

void Inference::followMovedContents(const Operator& op) {
    const Ports results = outputs();
    if (!op.hasKernel() || std::ranges::none_of(results, [&](const Port& port) { return followsContents(port); }))
        return;
    if (std::ranges::none_of(*m_movedInputs, [&](int index) { return input(index).fact().contents != nullptr; }))
        return;

    // Element k of all that may move stands in as `firstToken + k`, which no fill value is likely to equal.
    constexpr std::int64_t firstToken = 0x5eed5eed5eed0000;
    std::vector<Element> pool;
    Sizes origins;
    std::vector<Tensor> standIns(m_inputs.size());
    for (const int index : *m_movedInputs) {
        const Port port = input(index);
        if (!port.present()) continue;
        const auto extents = port.fact().extents();
        const auto elements = extents ? port.elements() : std::nullopt;
        if (!elements || elements->size() > maxSymbolicElements) return;
        Ints tokens;
        for (const Element& element : *elements) {
            tokens.push_back(firstToken + static_cast<std::int64_t>(pool.size()));
            pool.push_back(element);
        }
        std::ranges::copy(*port.integers(), std::back_inserter(origins));
        standIns[m_dataInputs[index]] = Tensor::of(*extents, tokens);
    }
    for (std::size_t index = 0; index < m_inputs.size(); ++index) {
        if (standIns[index] || !m_inputs[index].value) continue;
        const Tensor* exact = portOf(m_inputs[index]).fact().exact();
        if (!exact) return;
        standIns[index] = *exact;
    }
    if (!std::ranges::all_of(results, isSmallEnoughToFold)) return;

    const std::vector<Tensor> moved = trialRun(op, std::move(standIns));
    for (int index = 0; index < outputCount(); ++index) {
        if (!moved[index] || !followsContents(output(index))) continue;
        std::vector<Element> elements;
        Sizes formulas;
        for (const std::int64_t token : moved[index].integers()) {
            const bool ours = token >= firstToken && token - firstToken < pool.size();
            elements.push_back(ours ? pool[token - firstToken] : Element());
            formulas.push_back(ours ? origins[token - firstToken] : Size());
        }
        storeContents(output(index), std::move(elements), &formulas, "the element is copied");
    }
}

void Inference::followElementRange(const Operator& op) {
    const Port result = output();
    if ((result.dtype() != DType::Int64 && result.dtype() != DType::Int32) || result.fact().contents ||
        result.fact().sequence)
        return;
    auto range = resultRangeOf(op, *this);
    if (range && !wrapsAround({range->least}, result.dtype()) && !wrapsAround({range->greatest}, result.dtype()))
        result.m_fact->range = std::make_shared<const ElementRange>(std::move(*range));
}

void Inference::foldConstants(const Operator& op) {
    const auto wanted = [](const Port& port) { return isSmallEnoughToFold(port) && holdsNumbers(port.dtype()); };
    if (!op.hasKernel() || !op.deterministic() || m_captureCount > 0) return;
    std::vector<Tensor> operands(m_inputs.size());
    for (std::size_t index = 0; index < m_inputs.size(); ++index) {
        if (!m_inputs[index].value) continue;
        const Tensor* exact = portOf(m_inputs[index]).fact().exact();
        if (!exact) return;
        operands[index] = *exact;
    }
    const Ports results = outputs();
    if (!std::ranges::all_of(results, wanted) ||
        std::ranges::all_of(results, [](const Port& port) { return port.fact().exact() != nullptr; }))
        return;
    if (!isQuickToCompute(op, m_inputs, m_dataInputs, m_outputs)) return;

    const std::vector<Tensor> computed = trialRun(op, std::move(operands));
    for (int index = 0; index < outputCount(); ++index) {
        const Port port = output(index);
        if (!port.present() || !computed[index] || port.fact().exact()) continue;
        port.m_fact->contents = std::make_shared<const Contents>(Contents{computed[index]});
        m_findings.deductions.push_back({{port.m_value, Place::Aspect::Contents},
                                         "it is computed from known operands",
                                         nullptr,
                                         allInputs(Place::Aspect::Contents)});
    }
}

}  // namespace graphstep
