#include "views/tensor/origin.h"

namespace graphstep {

Tensor TensorOrigin::fetch(const Progress& progress) const {
    if (weight) return weight->load();
    if (executor) return executor->tensor(value, progress);
    return inferred ? inferred->exact : Tensor();
}

TensorOrigin originOf(const Workspace& workspace, ValueId id) {
    const Revision shown = workspace.revision();
    if (!shown.has(id)) return {};
    const Revision written = workspace.analysis().inferred();
    const Revision end = workspace.analysis().end();
    if (const WeightPtr& weight = shown.value(id).weight) {
        const bool isAsWritten = written.has(id) && written.value(id).weight == weight;
        return {.value = id, .layout = shown.layout(id), .weight = weight, .revision = isAsWritten ? written : end};
    }
    if (const auto& run = workspace.run(); run && end.has(id))
        return {.value = id, .layout = end.layout(id), .executor = run->executor, .revision = end};
    return {.value = id, .inferred = shown.fact(id).exact() ? shown.fact(id).contents : nullptr};
}

}  // namespace graphstep
