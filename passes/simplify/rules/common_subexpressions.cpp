#include "core/ir/dialect.h"
#include "core/ir/quantization.h"
#include "passes/simplify/rules.h"

#include <unordered_map>

namespace graphstep::simplifying {
namespace {

/// Larger constants are the same only if they are one tensor, so that no weight has to be read.
constexpr std::int64_t maxComparedElements = 1024;

/// Gives equal constants the same id.
class ValueClasses {
public:
    explicit ValueClasses(const WorkingGraph& graph) : m_graph(graph) {}

    ValueId operator()(ValueId id) {
        const WeightPtr weight = m_graph.constant(id);
        if (!weight || m_graph.value(id).quantization || weight->dtype == DType::String) return id;
        const auto [known, isNew] = m_classes.emplace(id, id);
        if (const Tensor tensor = isNew ? weight->loadIfSmall(maxComparedElements) : Tensor()) {
            std::string key = fmt::format("{} {} ", nameOf(tensor.dtype()), fmt::join(tensor.extents(), ","));
            key.append(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size());
            known->second = m_byContents.emplace(std::move(key), id).first->second;
        }
        return known->second;
    }

private:
    const WorkingGraph& m_graph;
    std::unordered_map<ValueId, ValueId> m_classes;
    std::unordered_map<std::string, ValueId> m_byContents;
};

bool isCommutative(const Operator& op) {
    using enum BinaryFunction;
    const auto* arithmetic = op.as<Elementwise>();
    return arithmetic && arithmetic->broadcasting == Broadcasting::Mutual &&
           std::ranges::count(std::array{Add, Mul, And, Or, Equal}, arithmetic->function) > 0;
}

/// Whether `kept` gives all that is read of `twin`.
bool givesTheSame(const WorkingGraph& graph, NodeId kept, NodeId twin) {
    const auto sameOutput = [&](ValueId a, ValueId b) {
        return bool(a) == bool(b) &&
               (!a || (sameQuantization(graph.value(a).quantization, graph.value(b).quantization) &&
                       graph.fact(a).dtype == graph.fact(b).dtype));
    };
    return graph.op(kept) && graph.op(kept)->equals(*graph.op(twin)) &&
           graph.node(kept).meaning.dataInputs == graph.node(twin).meaning.dataInputs &&
           std::ranges::equal(graph.node(kept).outputs, graph.node(twin).outputs, sameOutput);
}

}  // namespace

void mergeCommonSubexpressions(RuleContext& context) {
    WorkingGraph& graph = context.graph;
    ValueClasses classOf(graph);
    std::map<std::pair<std::string_view, std::vector<ValueId>>, std::vector<NodeId>> seen;
    context.forEachNode([&](NodeId id) {
        if (constantOf(graph.node(id).meaning) || !graph.isPure(id)) return;
        std::vector<ValueId> inputs;
        for (const ValueId input : graph.node(id).inputs) inputs.push_back(classOf(input));
        if (inputs.size() == 2 && isCommutative(*graph.op(id))) std::ranges::sort(inputs);
        std::vector<NodeId>& alike = seen[{graph.op(id)->family(), std::move(inputs)}];
        const auto kept = std::ranges::find_if(alike, [&](NodeId other) { return givesTheSame(graph, other, id); });
        if (kept == alike.end()) return alike.push_back(id);

        Patch patch(graph.edits());
        for (int port = 0; port < graph.node(id).outputs.size(); ++port)
            if (graph.output(id, port))
                patch.replace(graph.output(id, port), graph.output(*kept, port), Patch::Shapes::Trusted);
        context.commit(patch, id, Gain::FewerNodes,
                       Sentence() << "Merged " << context.link(id) << " into " << context.link(*kept),
                       Sentence() << "Both apply the same operator to the same inputs.");
    });
}

}  // namespace graphstep::simplifying
