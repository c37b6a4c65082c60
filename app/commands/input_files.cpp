#include "app/commands/common.h"
#include "core/formats/tensors/tensor_files.h"

namespace graphstep {

std::vector<NamedTensor> gatherInputs(const Invocation& call, Report&, const Model&) {
    std::vector<NamedTensor> inputs;
    if (!call.setup.inputs.archive.empty()) inputs = readTensors(call.setup.inputs.archive);
    return inputs;
}

}  // namespace graphstep
