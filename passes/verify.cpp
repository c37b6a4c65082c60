#include "passes/verify.h"

#include "core/ir/error.h"
#include "core/ir/topology.h"
#include "core/ops/layers.h"
#include "core/runtime/inputs.h"
#include "passes/compare/running.h"
#include "passes/lookup.h"
#include "passes/rewritten_model.h"

namespace graphstep {
namespace {

class LayoutVerifier {
public:
    LayoutVerifier(const Model& original, const Revision& corrected, std::vector<NamedTensor> inputs,
                   const Tolerance& tolerance, const Progress& progress)
        : m_corrected(corrected), m_tolerance(tolerance), m_progress(progress),
          m_original(graphTakingInferredInputs(corrected.at(StepId(0)))),
          m_rewritten(rewrittenModel(original, corrected).graph),
          m_inputs(completeInputs(*m_original, std::move(inputs)).tensors), m_before(m_original, m_inputs) {
        m_result.differences.resize(m_rewritten->valueCount());
    }

    Verification verify() {
        m_recordBefore = m_before.run({}, m_progress);
        const auto obstacle = firstFailure(*m_original, m_recordBefore);
        try {
            for (NamedTensor& input : m_inputs)
                if (const ValueId id = findInput(*m_rewritten, input.name))
                    input.tensor = relaid(input.tensor, m_rewritten->value(id).change);
            Executor after(m_rewritten, m_inputs);
            compareAll(after);
        } catch (const Error& error) {
            m_result.message = fmt::format("Unverified: {}", obstacle.value_or(error.what()));
            return std::move(m_result);
        }
        if (m_result.outcome == Verification::Outcome::Mismatch) return std::move(m_result);
        if (obstacle) {
            m_result.message = fmt::format("Unverified, since the original does not run: {}.", *obstacle);
            if (m_result.compared > 0)
                m_result.message += fmt::format(" The {} tensors that it can compute agree.", m_result.compared);
            return std::move(m_result);
        }
        m_result.outcome = Verification::Outcome::Equal;
        m_result.message =
            fmt::format("All {} tensors equal the original graph's, within {:.2g}.", m_result.compared, m_largest);
        if (m_drifted > 0)
            m_result.message += fmt::format(" For {} of them that holds only when their node is given the original's "
                                            "operands, because it amplifies rounding.",
                                            m_drifted);
        return std::move(m_result);
    }

private:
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

    /// How it differs, or empty.
    std::string compare(Executor& after, NodeId node, ValueId output, const Tensor& expected) {
        const LayoutChange& change = m_rewritten->value(output).change;
        TensorComparison comparison = compareTensors(after.tensor(output, m_progress), expected, m_tolerance, change);
        if (!comparison.agrees()) {
            RunOptions alone{.watchAll = false};
            for (const ValueId input : m_rewritten->node(node).inputs)
                if (const Tensor operand = input && m_rewritten->value(input).producer ? originalOf(input) : Tensor())
                    alone.overrides.emplace_back(input, relaid(operand, m_rewritten->value(input).change));
            const Tensor again = Executor(m_rewritten, m_inputs, alone).tensor(output, m_progress);
            comparison = compareTensors(again, expected, m_tolerance, change);
            m_drifted += comparison.agrees();
        }
        ++m_result.compared;
        if (comparison.difference) {
            m_result.differences[output.index()] = comparison.difference->largest;
            m_largest = std::max(m_largest, comparison.difference->largest);
        }
        return comparison.problem;
    }

    void blame(NodeId node, ValueId value, const std::string& problem) {
        const History& history = m_corrected.history();
        m_result.outcome = Verification::Outcome::Mismatch;
        m_result.value = value;
        m_result.message = fmt::format("{} {}. It comes from {}", m_rewritten->value(value).name, problem,
                                       nodeTitle(*m_rewritten, node));
        if (node.index() < history.nodeCount()) {
            m_result.step = history.firstVisit(node);
            for (const auto& version : history.nodeEdits(node).versions())
                if (version.since <= m_corrected.step()) m_result.step = version.since;
        }
        m_result.message += m_result.step ? fmt::format(", as step {} left it.", m_result.step.index()) : ".";
    }

    const Revision& m_corrected;
    Tolerance m_tolerance;
    const Progress& m_progress;
    GraphPtr m_original;
    GraphPtr m_rewritten;
    std::vector<NamedTensor> m_inputs;
    Executor m_before;
    RunRecord m_recordBefore;
    Verification m_result;
    double m_largest = 0;
    int m_drifted = 0;
};

}  // namespace

Verification verifyLayout(const Model& original, const Revision& corrected, std::vector<NamedTensor> inputs,
                          const Tolerance& tolerance, const Progress& progress) {
    return LayoutVerifier(original, corrected, std::move(inputs), tolerance, progress).verify();
}

}  // namespace graphstep
