#include "core/ir/weight.h"

#include "core/ir/error.h"

namespace graphstep {

WeightPtr Weight::holding(const Tensor& tensor) {
    return std::make_shared<const Weight>(Weight{tensor.dtype(), tensor.extents(), [tensor] { return tensor; }});
}

Tensor Weight::load() const {
    if (!available()) throw Error("its data is missing: {}", missing);
    return loader();
}

Tensor Weight::loadIfSmall(std::int64_t maxElements) const {
    try {
        return available() && elementCount(extents) <= maxElements ? loader() : Tensor();
    } catch (const Error&) {
        return {};  // The damage is reported when something needs the data.
    }
}

}  // namespace graphstep
