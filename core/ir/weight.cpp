#include "core/ir/weight.h"

#include "core/base/mapping.h"
#include "core/ir/error.h"

namespace graphstep {

WeightPtr Weight::holding(const Tensor& tensor) {
    return std::make_shared<const Weight>(Weight{tensor.dtype(), tensor.extents(), [tensor] { return tensor; }});
}

Tensor Weight::load() const {
    if (!available()) throw Error("its data is missing: {}", missing);
    requireUnchanged(record.bytes.data());  // Or a changed file could be reported as a damaged one.
    Tensor tensor = loader();
    requireUnchanged(record.bytes.data());
    requireUnchanged(tensor.bytes().data());
    return tensor;
}

Tensor Weight::loadIfSmall(std::int64_t maxElements) const {
    try {
        return available() && elementCount(extents) <= maxElements ? load() : Tensor();
    } catch (const Error&) {
        return {};  // The damage is reported when something needs the data.
    }
}

}  // namespace graphstep
