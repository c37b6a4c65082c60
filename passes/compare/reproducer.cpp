#include "core/formats/destination.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/topology.h"
#include "passes/compare/diff.h"
#include "passes/export/extract.h"

namespace graphstep {

Reproducer reproducerFor(const Model& original, const Revision& revision, Executor& run, NodeId node) {
    return reproducerFor(original, revision, run, std::vector{node});
}

Reproducer reproducerFor(const Model& original, const Revision& revision, Executor& run,
                         const std::vector<NodeId>& nodes) {
    // A quantized weight and the nodes that unpack it are part of what went wrong, so they stay.
    const std::vector<bool> constant = constantValues(*run.graph(), Topology(*run.graph()));
    std::vector<ValueId> operands;
    std::vector<NamedTensor> inputs;
    for (const NodeId node : nodes) {
        for (const ValueId id : revision.node(node).inputs) {
            if (!id || constant[id.index()] || std::ranges::count(operands, id) > 0 ||
                std::ranges::count(nodes, revision.value(id).producer) > 0)
                continue;
            operands.push_back(id);
            inputs.push_back({revision.value(id).name, run.tensor(id)});
        }
    }
    std::vector<ValueId> results = revision.node(nodes.back()).outputs;
    std::erase(results, ValueId());
    Model model = extractPart(original, revision, operands, results);

    // The sizes of this run say more than expressions over inputs that the part no longer has.
    Graph graph = *model.graph;
    for (std::size_t index = 0; index < operands.size(); ++index)
        if (const Tensor& tensor = inputs[index].tensor; !tensor.isSequence())
            graph.value(operands[index]).stored = Fact::of(tensor.dtype(), tensor.extents());
    for (const ValueId id : results)
        if (auto& shape = graph.value(id).stored.shape)
            std::ranges::replace_if(*shape, [](const Dim& dim) { return !dim.constant(); }, Dim());
    model.graph = std::make_shared<const Graph>(std::move(graph));
    return {std::move(model), std::move(inputs)};
}

ExportReport writeReproducer(const std::filesystem::path& path, const Reproducer& reproducer) {
    ExportReport written = exportModel(reproducer.model, path);
    // The user named only the model, so inputs that are there already stay.
    auto inputs = std::filesystem::path(path).replace_extension(".inputs.npz");
    for (int serial = 2; isNameTaken(inputs); ++serial)
        inputs = std::filesystem::path(path).replace_extension(fmt::format(".{}.inputs.npz", serial));
    written.files.push_back(std::move(inputs));
    writeTensors(written.files.back(), reproducer.inputs);
    return written;
}

}  // namespace graphstep
