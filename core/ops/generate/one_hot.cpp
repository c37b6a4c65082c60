#include "core/ops/generate/one_hot.h"

#include "core/ops/lowering.h"
#include "core/ops/movement.h"
#include "core/ops/shape/concat.h"
#include "core/ops/shape/squeeze.h"

namespace graphstep {

void OneHot::infer(Inference& facts) const {
    const Port indices = facts.input(0);
    const Port offAndOn = facts.operand(values);
    for (const Operand& given : {values, on, off})
        facts.setType(facts.output(), facts.operand(given).dtype(), "the values give the type");
    for (const Operand& given : {on, off}) facts.equate(facts.operand(given).count(), 1, "a value is one number");
    facts.equate(offAndOn.count(), 2, "there is one value for off and one for on");
    if (!indices.rank()) return;
    const Port classes = facts.operand(depth);
    Size count = soleInteger(classes, "the depth");
    if (!count.known() && classes.constants()) count = classes.constants()->at(0);
    Sizes dims = indices.dims();
    dims.insert(dims.begin() + axis.resolve(*indices.rank() + 1), count);
    facts.setShape(facts.output(), dims, "each index becomes a list as long as the depth");
}

void OneHot::run(Execution& io) const {
    const Extents extents = io.outputExtents();
    const int along = axis.resolve(static_cast<int>(extents.size()));
    const std::int64_t classes = extents[along];
    const std::int64_t inner = stridesOf(extents)[along];
    const Ints indices = io.input(0).integers();
    Tensor isOn = Tensor::zeros(DType::Int64, extents);
    for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
        const std::int64_t index = indices[i] < 0 && negativeCountsFromEnd ? indices[i] + classes : indices[i];
        if (index >= 0 && index < classes)
            isOn.writable<std::int64_t>()[(i / inner * classes + index) * inner + i % inner] = 1;
    }
    const Tensor offAndOn = values.present()
                                ? io.operand(values)
                                : compute(Concat{}, {io.operand(off).reshaped({1}), io.operand(on).reshaped({1})});
    io.setOutput(0, slicesAt(offAndOn.reshaped({2}), 0, isOn.integers()).reshaped(extents));
}

void OneHot::lower(Lowering& lowering) const {
    const int rank = static_cast<int>(lowering.outputShape().size());
    const int place = axis.resolve(rank);
    const auto count = lowering.outputShape()[place].constant();
    if (!count) throw Error("its depth must be a constant");
    const auto setting = [&](const Operand& own, int index) {
        if (!values.present() && !own.present())
            return lowering.constant(Tensor::scalar(index).cast(lowering.ports().output().dtype));
        return lowering.reshape(values.present() ? lowering.slice(lowering.operand(values), Axis(0), index, index + 1)
                                                 : lowering.operand(own),
                                {});
    };
    ValueId indices = lowering.add(Unsqueeze{Operand(Ints{place})}, {lowering.cast(lowering.input(0), DType::Int64)});
    if (negativeCountsFromEnd) indices = lowering.fromStart(indices, lowering.constant(Tensor::scalar(*count)));
    const ValueId places = lowering.extend(lowering.constant(Tensor::list(firstIntegers(*count))), rank - 1 - place);
    lowering.setOutput(0, lowering.add(Where{}, {lowering.binary(BinaryFunction::Equal, indices, places),
                                                 setting(on, 1), setting(off, 0)}));
}

}  // namespace graphstep
