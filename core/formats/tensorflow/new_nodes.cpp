#include "core/formats/tensorflow/new_nodes.h"

#include "core/ops/generate/fill.h"
#include "core/ops/index/gather.h"
#include "core/ops/math/matmul.h"
#include "core/ops/math/top_k.h"
#include "core/ops/math/unary.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/pad.h"
#include "core/ops/shape/squeeze.h"

namespace graphstep::tensorflow {
namespace {

void requireScalarOperand(const PortFacts& ports, const Operand& operand, DType dtype, std::string_view what) {
    const Fact fact = ports.operand(operand);
    if (fact.rank().value_or(0) != 0) throw Error("{} must be a scalar", what);
    if (dtype != DType::Unknown && fact.dtype != DType::Unknown && fact.dtype != dtype)
        throw Error("{} must be {}", what, nameOf(dtype));
}

bool holdsNegative(const Fact& fact) {
    return fact.exact() &&
           std::ranges::any_of(fact.exact()->integers(), [](std::int64_t number) { return number < 0; });
}

bool listsShape(const Fact& list, const Fact& tensor) {
    return list.contents && tensor.shapeKnown() &&
           std::ranges::equal(list.contents->elements(), *tensor.shape, {}, &Element::integer);
}

}  // namespace

void checkSharedLimits(const Operator& op, const PortFacts& ports) {
    const DType data = ports.input(0).dtype;
    if (op.as<MatMul>()) requireMatrices(ports);
    if ((op.as<Gather>() || op.as<GatherND>()) && holdsNegative(ports.input(1)))
        throw Error("it takes no negative indices");
    if (const auto* fill = op.as<Fill>()) requireScalarOperand(ports, fill->value, ports.output().dtype, "its value");
    if (const auto* expand = op.as<Expand>(); expand && !listsShape(ports.operand(expand->shape), ports.output()))
        throw Error("it takes the whole shape of the result");
    if (const auto* top = op.as<TopK>()) {
        requireScalarOperand(ports, top->count, DType::Unknown, "its count");
        if (isFloat(top->indexType)) throw Error("its indices are integers");
    }
    if (const auto* clip = op.as<Clip>())
        for (const Operand* bound : {&clip->min, &clip->max}) requireScalarOperand(ports, *bound, data, "a bound");
    if (const auto* unsqueeze = op.as<Unsqueeze>(); unsqueeze && ports.operand(unsqueeze->axes).count().constant() > 1)
        throw Error("it inserts one axis");
    if (const auto* pad = op.as<Pad>()) {
        const Fact amounts = ports.operand(pad->pads);
        if (amounts.rank().value_or(2) != 2) throw Error("it takes a pair of amounts for each axis");
        if (holdsNegative(amounts)) throw Error("it takes no negative amounts");
        requireScalarOperand(ports, pad->value, data, "its value");
        const Ints listed = pad->mode == Pad::Mode::Constant ? Ints() : ports.integers(pad->pads).value_or(Ints());
        for (std::size_t index = 0; index < listed.size() && ports.input(0).shape; ++index)
            if (const auto extent = ports.input(0).shape->at(index / 2).constant();
                extent && listed[index] > 0 && listed[index] > *extent - (pad->mode == Pad::Mode::Reflect ? 1 : 0))
                throw Error("it mirrors an axis only once");
    }
}

void checkNewNode(const Operator& op, const PortFacts& ports, const Source& source) {
    constexpr std::string_view unwritten[] = {
        "BatchNormWithGlobalNormalization", "BiasAddV1", "Concat", "Print", "ResourceGather", "TopK"};
    if (std::ranges::count(unwritten, source.type) > 0) throw Error("it is only read");
    checkSharedLimits(op, ports);
    if (op.as<Concat>() && ports.inputCount() < 2) throw Error("it joins at least two tensors");
    if ((source.type == "Max" || source.type == "Min") && ports.input(0).dtype == DType::Bool)
        throw Error("it takes no booleans");
}

}  // namespace graphstep::tensorflow
