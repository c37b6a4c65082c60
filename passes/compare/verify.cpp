#include "passes/compare/verify.h"

#include "core/ir/dim/quantity_text.h"
#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/layers.h"
#include "core/ops/math/unary.h"
#include "core/ops/quantization/quantize_linear.h"
#include "core/ops/quantization/quantized_operator.h"
#include "core/ops/rules.h"
#include "core/runtime/inputs.h"
#include "core/runtime/subgraph_entry.h"
#include "passes/analysis/lookup.h"
#include "passes/compare/diff_text.h"
#include "passes/compare/running.h"
#include "passes/inputs/complete_inputs.h"
#include "passes/rewritten_model.h"

#include <set>

namespace graphstep {
namespace {

using GivenTensors = std::vector<std::pair<ValueId, Tensor>>;

/// Compares one graph, after its edited subgraphs.
class RewriteVerifier {
public:
    RewriteVerifier(GraphPtr original, GraphPtr rewritten, Revision corrected, GivenTensors given,
                    const Tolerance& tolerance, const Progress& progress, std::string prefix = {})
        : m_corrected(std::move(corrected)), m_tolerance(tolerance), m_progress(progress), m_prefix(std::move(prefix)),
          m_original(std::move(original)), m_rewritten(std::move(rewritten)), m_given(std::move(given)),
          m_before(m_original, {}, {.overrides = m_given}) {
        m_result.differences.resize(m_rewritten->valueCount());
    }

    Verification verify() {
        m_recordBefore = runForComparison(m_before, m_progress);
        const auto obstacle = firstFailure(*m_original, m_recordBefore);
        try {
            if (!obstacle) compareSubgraphs();
            if (m_result.outcome == Verification::Outcome::Mismatch) return std::move(m_result);
            for (auto& [id, tensor] : m_given)
                if (tensor) tensor = relaid(tensor, m_rewritten->value(id).change);
            Executor after(m_rewritten, {}, {.overrides = m_given});
            compareAll(after);
            if (m_result.outcome != Verification::Outcome::Mismatch) compareOutputs(after);
        } catch (const Error& error) {
            m_inconclusive = obstacle.value_or(error.what());
            m_result.message = "Unverified: " + m_inconclusive;
            return std::move(m_result);
        }
        if (m_result.outcome == Verification::Outcome::Mismatch) return std::move(m_result);
        if (obstacle) {
            m_inconclusive = *obstacle;
            m_result.message = fmt::format("Unverified, since the original does not run: {}.", *obstacle);
            if (m_result.compared > 0)
                m_result.message += fmt::format(" The {} tensors that it can compute agree.", m_result.compared);
            return std::move(m_result);
        }
        if (m_inconclusive.empty() && m_result.compared == 0) m_inconclusive = "the model computes no numbers";
        if (!m_inconclusive.empty()) {
            m_result.message = fmt::format("Unverified: {}.", m_inconclusive);
            return std::move(m_result);
        }
        m_result.outcome = Verification::Outcome::Equal;
        m_result.largest = m_largest;
        if (m_oneStepOff > 0)
            m_result.caveats +=
                fmt::format(" The exception is {} with values that differ by 1, since the two round differently.",
                            counted(m_oneStepOff, "quantized tensor"));
        if (m_drifted > 0)
            m_result.caveats += fmt::format(" {} of them agree only when their node is given the original's "
                                            "operands, because it amplifies rounding.",
                                            m_drifted);
        for (const auto& [layout, names] : m_relaidOutputs)
            m_result.caveats +=
                fmt::format(" The comparison undoes the layout {} of the {}.", layout, namedAs("output", names));
        if (!m_outputsWithNan.empty())
            m_result.caveats += fmt::format(" Elements that are NaN on both sides were not compared, in the {}.",
                                            namedAs("output", m_outputsWithNan));
        m_result.message = agreementText(m_result.compared, m_largest) + "." + m_result.caveats;
        return std::move(m_result);
    }

private:
    void compareSubgraphs() {
        for (const auto& [site, history] : m_corrected.history().subgraphs()) {
            const Revision inner = m_corrected.subgraph(site);
            if (!m_corrected.has(site.owner) || !inner.isEdited()) continue;
            Verification found = verifySubgraph(site, inner);
            if (found.outcome == Verification::Outcome::Mismatch) {
                found.path.insert(found.path.begin(), site);
                found.differences = std::move(m_result.differences);
                m_result = std::move(found);
                return;
            }
            m_result.compared += found.compared;
        }
    }

    Verification verifySubgraph(SubgraphSite site, const Revision& inner) {
        const std::string prefix = m_prefix + subgraphPrefix(m_corrected, site);
        std::string cause;
        Verification found;
        try {
            SubgraphEntry entry = entryInto(site);
            RewriteVerifier verifier(entry.graph, detachedSubgraph(*m_rewritten, site), inner,
                                     std::move(entry.operands), m_tolerance, m_progress, prefix);
            found = verifier.verify();
            m_largest = std::max(m_largest, verifier.m_largest);
            cause = verifier.m_inconclusive;
        } catch (const Error& error) {
            cause = error.what();
        }
        if (found.outcome == Verification::Outcome::Unverified && m_inconclusive.empty())
            m_inconclusive = fmt::format("the subgraph {} could not be compared on these inputs: {}",
                                         prefix.substr(0, prefix.size() - 1), cause);
        return found;
    }

    /// A node that came out of an inlined branch is not in the original graph. It is entered as it first was.
    SubgraphEntry entryInto(SubgraphSite site) {
        if (site.owner.index() < m_original->nodeCount()) return forceSubgraph(m_before, site, m_progress);
        const StepId added = m_corrected.history().nodeEdits(site.owner).versions().front().since;
        Executor inlined(graphTakingInferredInputs(m_corrected.at(added)), {}, {.overrides = m_given});
        return forceSubgraph(inlined, site, m_progress);
    }

    void compareAll(Executor& after) {
        const RunRecord record = after.run({}, m_progress);
        const Topology topology(*m_rewritten);
        for (const NodeId id : topology.order()) {
            const NodeRun& outcome = record.nodes[id.index()];
            for (const ValueId output : m_rewritten->node(id).outputs) {
                m_progress.checkpoint();
                const Tensor expected = output ? originalOf(output) : Tensor();
                if (!expected) continue;
                if (outcome.state == NodeRun::State::Failed || outcome.state == NodeRun::State::Skipped) {
                    const NodeId culprit = outcome.culprit ? outcome.culprit : id;
                    return blame(culprit, output, "cannot be computed: " + record.nodes[culprit.index()].message);
                }
                if (const std::string problem = compare(after, id, output, expected); !problem.empty())
                    return blame(id, output, "differs from the original's: " + problem);
            }
        }
    }

    /// Each output must be the original's at that place, and hold something to compare.
    void compareOutputs(Executor& after) {
        const std::vector<ValueId>& outputs = m_rewritten->outputs;
        if (outputs.size() != m_original->outputs.size()) {
            m_result.outcome = Verification::Outcome::Mismatch;
            m_result.message = fmt::format("The number of outputs is {}, and the original's is {}.", outputs.size(),
                                           m_original->outputs.size());
            return;
        }
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            const ValueId original = m_original->outputs[index];
            const Value& value = m_rewritten->value(outputs[index]);
            const std::string& name = m_original->value(original).name;
            if (!m_recordBefore.values[original.index()]) {
                if (m_inconclusive.empty()) m_inconclusive = fmt::format("the output '{}' holds no tensor", name);
                continue;
            }
            const Tensor actual = after.tensor(outputs[index], m_progress);
            const Tensor expected = m_before.tensor(original, m_progress);
            const bool inPlace = (value.origin ? value.origin : outputs[index]) == original;
            const LayoutChange change = inPlace ? value.change : changeBetween(original, outputs[index]);
            const TensorComparison comparison = compareTensors(actual, expected, m_tolerance, change);
            // compareAll() has judged the values, and allowed for nodes that amplify rounding.
            if (!inPlace && !comparison.agrees() && (m_drifted == 0 || !comparison.difference || value.name != name))
                return blame(value.producer, outputs[index],
                             fmt::format("stands for the output '{}', and differs: {}", name, comparison.problem));
            if (change.changes()) m_relaidOutputs[change.to.text()].push_back(name);
            if (comparison.nans > 0) m_outputsWithNan.push_back(name);
            // Where an output is empty whatever the inputs are, its shape is all there is to compare.
            const bool isAlwaysEmpty = m_corrected.at(StepId(0)).fact(original).count() == Dim(0);
            if (!comparison.conclusive() && !isAlwaysEmpty && m_inconclusive.empty())
                m_inconclusive = inconclusiveOutputText(name, comparison);
        }
    }

    /// For an output that another tensor now stands for, as the operand of a cancelled transpose does.
    LayoutChange changeBetween(ValueId original, ValueId output) const {
        const LayoutChange change{m_corrected.at(StepId(0)).layout(original), m_corrected.layout(output)};
        return change.from.convertibleTo(change.to) ? change : LayoutChange();
    }

    /// No tensor if the value has no origin, or the original did not compute it.
    Tensor originalOf(ValueId id) {
        const ValueId origin = m_rewritten->value(id).origin ? m_rewritten->value(id).origin : id;
        if (origin.index() >= m_original->valueCount()) return {};
        const Value& value = m_original->value(origin);
        if (value.producer && !value.weight && !m_recordBefore.values[origin.index()]) return {};
        try {
            return m_before.tensor(origin, m_progress);
        } catch (const Error&) {
            return {};  // Such as a weight whose data is missing, which the run has already reported.
        }
    }

    /// The original's tensor as the rewritten graph holds it: in its layout, and as int8 where that was uint8.
    Tensor inRewrittenForm(ValueId id, const Tensor& original) const {
        const Tensor result = relaid(inRewrittenType(id, original), m_rewritten->value(id).change);
        const bool isFlattened = m_rewritten->value(id).stored.rank() == 2 && result.rank() > 2;
        return isFlattened
                   ? result.reshaped({result.extents()[0], elementCount(std::span(result.extents()).subspan(1))})
                   : result;
    }
    Tensor inRewrittenType(ValueId id, const Tensor& original) const {
        if (original.dtype() != DType::UInt8 || m_rewritten->value(id).stored.dtype != DType::Int8) return original;
        return compute(Unary{UnaryFunction::Affine, 1, INT8_MIN}, {original.cast(DType::Float32)}).cast(DType::Int8);
    }

    /// Whether it holds quantized values that another format's arithmetic may round the other way.
    bool isRequantized(ValueId id) const {
        const auto quantizes = [](const Graph& graph, ValueId result) {
            const NodeId producer =
                result && result.index() < graph.valueCount() ? graph.value(result).producer : NodeId();
            const Operator* op = producer ? graph.node(producer).meaning.op.get() : nullptr;
            return op && (op->as<Quantize>() || op->as<Quantized>());
        };
        const Value& value = m_rewritten->value(id);
        return id.index() >= m_original->valueCount() && isInteger(value.stored.dtype) &&
               byteSize(value.stored.dtype) <= 2 &&
               (quantizes(*m_rewritten, id) || quantizes(*m_original, value.origin));
    }

    /// The nearest tensors before a node that the original has too, with the original's values.
    GivenTensors originalOperandsOf(NodeId node) {
        GivenTensors operands = m_given;
        std::vector<ValueId> pending = m_rewritten->node(node).inputs;
        for (std::set<ValueId> seen; !pending.empty();) {
            const ValueId id = pending.back();
            pending.pop_back();
            if (!id || !m_rewritten->value(id).producer || !seen.insert(id).second) continue;
            if (const Tensor operand = originalOf(id))
                operands.emplace_back(id, inRewrittenForm(id, operand));
            else
                std::ranges::copy(m_rewritten->node(m_rewritten->value(id).producer).inputs,
                                  std::back_inserter(pending));
        }
        return operands;
    }

    /// How it differs, or empty.
    std::string compare(Executor& after, NodeId node, ValueId output, const Tensor& original) {
        const LayoutChange& change = m_rewritten->value(output).change;
        const bool countsSteps = isRequantized(output);
        const Tensor expected = inRewrittenType(output, original);
        const auto compareWith = [&](const Tensor& actual) {
            if (!countsSteps || actual.dtype() != expected.dtype())
                return compareTensors(actual, expected, m_tolerance, change);
            return compareTensors(actual.cast(DType::Float32), expected.cast(DType::Float32), {0, 1}, change);
        };
        TensorComparison comparison = compareWith(after.tensor(output, m_progress));
        if (!comparison.agrees()) {
            const RunOptions alone{.watchAll = false, .overrides = originalOperandsOf(node)};
            comparison = compareWith(Executor(m_rewritten, {}, alone).tensor(output, m_progress));
            m_drifted += comparison.agrees();
        }
        if (!comparison.conclusive()) return {};
        ++m_result.compared;
        if (comparison.difference) {
            m_result.differences[output.index()] = comparison.difference->largest;
            if (countsSteps)
                m_oneStepOff += comparison.difference->largest > 0;
            else
                m_largest = std::max(m_largest, comparison.difference->largest);
        }
        return comparison.problem;
    }

    void blame(NodeId node, ValueId value, const std::string& problem) {
        const History& history = m_corrected.history();
        m_result.outcome = Verification::Outcome::Mismatch;
        m_result.value = value;
        m_result.message = fmt::format("{}{} {}.", m_prefix, m_rewritten->value(value).name, problem);
        if (!node) return;
        m_result.message += fmt::format(" It comes from {}.", nodeTitle(*m_rewritten, node));
        if (node.index() < history.nodeCount()) {
            m_result.step = history.firstVisit(node);
            for (const auto& version : history.nodeEdits(node).versions())
                if (version.since <= m_corrected.step()) m_result.step = version.since;
        }
    }

    Revision m_corrected;
    Tolerance m_tolerance;
    const Progress& m_progress;
    std::string m_prefix;
    GraphPtr m_original;
    GraphPtr m_rewritten;
    GivenTensors m_given;
    Executor m_before;
    RunRecord m_recordBefore;
    Verification m_result;
    double m_largest = 0;
    int m_drifted = 0;
    int m_oneStepOff = 0;
    std::string m_inconclusive;  ///< Why the agreement of an output proves nothing.
    std::map<std::string, Strings> m_relaidOutputs;
    Strings m_outputsWithNan;
};

}  // namespace

std::string agreementText(int compared, double largest) {
    const std::string subject = compared == 1 ? "The one tensor equals" : fmt::format("All {} tensors equal", compared);
    return fmt::format("{} the original graph's{}", subject,
                       largest == 0 ? " exactly" : fmt::format(", within {:.2g}", largest));
}

Verification verifyRewrite(const Model& original, const Revision& corrected, std::vector<NamedTensor> inputs,
                           const Tolerance& tolerance, const Progress& progress) {
    const GraphPtr before = graphTakingInferredInputs(corrected.at(StepId(0)));
    inputs = completeInputs(before, std::move(inputs), {}, progress).tensors;
    GivenTensors given;
    for (const ValueId id : findInputs(*before, inputs)) given.emplace_back(id, inputs[given.size()].tensor);
    return RewriteVerifier(before, rewrittenModel(original, corrected).graph, corrected, std::move(given), tolerance,
                           progress)
        .verify();
}

}  // namespace graphstep
