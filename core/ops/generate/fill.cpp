#include "core/ops/generate/fill.h"

#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/shape/expand.h"
#include "core/ops/shape/shape_of.h"

namespace graphstep {

void Fill::infer(Inference& facts) const {
    const Port result = facts.output();
    const Port like = facts.input(0);
    const Port filler = facts.operand(value);
    if (dtype != DType::Unknown)
        facts.setType(result, dtype, "the type is given");
    else if (like.present())
        facts.sameType({like, result});
    else
        facts.setType(result, filler.present() ? filler.dtype() : DType::Float32, "the value gives the type");

    if (!shape.present()) {
        facts.sameShape({like, result}, "the result is shaped like the input");
    } else if (auto sizes = facts.operand(shape).integers()) {
        for (Size& size : *sizes)
            if (zeroIsOpen && size.constant() == 0) size = {};
        facts.setShape(result, *sizes, "the shape is given");
    }
    if (!facts.followsContents(result) || (filler.present() && filler.dtype() != result.dtype())) return;
    const auto elements = filler.present() ? filler.elements() : std::optional(std::vector(1, Element{0}));
    if (elements && elements->size() == 1)
        facts.setContents(result, std::vector(*result.count().constant(), elements->front()),
                          "every element is the value");
}

LayoutAnswer Fill::under(const LayoutQuestion& question) const {
    if (shape.present()) return LayoutAnswer::refusal("is given its shape");
    return question.dataFollows(makeOperator(*this), "has the same value everywhere");
}

void Fill::lower(Lowering& lowering) const {
    const DType type = lowering.ports().output().dtype;
    if (type == DType::Unknown || type == DType::String || zeroIsOpen) return;
    const ValueId filler = value.present() ? lowering.operand(value) : lowering.constant(Tensor::scalar(0));
    const Operand sizes = shape.present() ? shape : lowering.asOperand(lowering.add(ShapeOf{}, {lowering.input(0)}));
    lowering.setOutput(0, lowering.add(Expand{sizes}, {lowering.reshape(lowering.cast(filler, type), {})}));
}

void Fill::run(Execution& io) const {
    fillWith(io.output().target(), io.operand(value));
}

}  // namespace graphstep
