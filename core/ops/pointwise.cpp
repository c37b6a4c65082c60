#include "core/ops/pointwise.h"

#include "core/kernels/cast.h"

namespace graphstep {

kernels::View numbersOf(const Tensor& tensor) {
    if (!tensor) throw Error("an input holds no tensor");
    if (tensor.isSequence()) throw Error("it takes a tensor, not a sequence");
    if (!kernels::canCast(tensor.dtype(), DType::Float64))
        throw Error("it does not support the type {}", nameOf(tensor.dtype()));
    return tensor.view();
}

void inferBroadcast(Inference& facts) {
    constexpr std::string_view reason = "the operands broadcast to one shape";
    const Ports inputs = facts.inputs();
    const Port output = facts.output();
    Ports unranked;
    int widest = 0;
    for (const Port& input : inputs) {
        if (!input.rank()) unranked.push_back(input);
        widest = std::max(widest, input.rank().value_or(0));
    }
    if (unranked.size() == 1 && output.rank() && (*output.rank() > widest || *output.rank() == 0))
        facts.setRank(unranked[0], *output.rank(), "no other operand has as many axes as the result");
    else if (!unranked.empty())
        return;

    Sizes shape;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        // Where the result so far is unknown, neighbors must still agree.
        if (!std::ranges::all_of(shape, &Size::known)) facts.broadcast(inputs[index - 1].dims(), inputs[index].dims());
        shape = facts.broadcast(shape, inputs[index].dims());
    }
    // A size that rests on too many symbols to be written out gets one of its own.
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        if (!shape[axis].known() && std::ranges::all_of(inputs, [](const Port& in) { return in.fact().shapeKnown(); }))
            shape[axis] = facts.dataDependent(fmt::format("dim{}", axis));
    facts.setShape(output, shape, reason);
    for (const Port& input : inputs)
        for (int back = 1; back <= *input.rank(); ++back)
            if (!input[-back].known() && output[-back].constant() == 1)
                facts.equate(input[-back], output[-back], reason);
}

LayoutAnswer followBroadcast(const LayoutQuestion& question, OperatorPtr op) {
    LayoutAnswer answer = question.allPortsFollow(std::move(op), worksOnEachElement);
    if (question.inputCount() == 1) return answer;
    for (int index = 0; index < question.inputCount(); ++index)
        if (question.hasInput(index)) answer.inputs[index] = question.broadcast(question.input(index));
    return answer;
}

Tensor StringNumbers::encode(const Tensor& tensor) {
    if (tensor.dtype() != DType::String) return tensor;
    Ints numbers;
    for (const std::string& text : tensor.strings()) {
        const auto [entry, isNew] = m_numbers.emplace(text, m_strings.size());
        if (isNew) m_strings.push_back(&entry->first);
        numbers.push_back(entry->second);
    }
    return Tensor::of(tensor.extents(), numbers);
}

Tensor StringNumbers::decode(const Tensor& numbers) const {
    std::vector<std::string> strings;
    for (const std::int64_t number : numbers.elements<std::int64_t>()) strings.push_back(*m_strings.at(number));
    return Tensor::ofStrings(numbers.extents(), std::move(strings));
}

}  // namespace graphstep
