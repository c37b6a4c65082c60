#include "passes/export/free_symbol.h"

#include "core/edit/edit.h"
#include "core/ir/error.h"
#include "core/ops/shape/reshape.h"
#include "passes/analysis/input_rules.h"
#include "passes/analysis/lookup.h"
#include "passes/export/batch_check.h"
#include "passes/export/reshape_edits.h"

namespace graphstep {
namespace {

/// One sweep finds all the edits, unless a shape on its way takes more than one forward step to infer.
constexpr int mostFreeingRounds = 16;
constexpr int samplesInCheck = 3;
/// A model is tiny if all its tensors together have no more elements than this.
constexpr std::int64_t mostElementsInPreview = 2'000'000;

std::optional<std::int64_t> frozenSizeOf(const Revision& inferred, const std::string& symbol) {
    for (const InputRule& rule : inputRules(inferred))
        if (rule.fixes && rule.fixes->first == symbol) return rule.fixes->second;
    return std::nullopt;
}

class SymbolFreeing {
public:
    SymbolFreeing(const Model& model, const std::string& symbol, InferOptions options, const Progress& progress)
        : m_original(model), m_symbol{symbol}, m_options(std::move(options)), m_progress(progress), m_freed{model} {
        m_options.symbols.erase(symbol);
    }

    /// Whether InferShape confirms that the edits free the symbol.
    bool edit() {
        m_inferred = Revision(inferShape(m_original.graph, m_options, m_progress));
        const auto frozen = frozenSizeOf(m_inferred, m_symbol.name);
        if (!frozen) return false;
        m_symbol.size = *frozen;
        const bool hadConflict = m_inferred.history().hasConflict();
        try {
            for (int round = 0; round < mostFreeingRounds && editReshapes(); ++round)
                m_inferred = Revision(inferShape(m_freed.model.graph, m_options, m_progress));
        } catch (const Error&) {
            return false;  // A Reshape's dialect cannot express the new target.
        }
        return !frozenSizeOf(m_inferred, m_symbol.name) && (hadConflict || !m_inferred.history().hasConflict());
    }

    bool isTiny() const {
        const Graph& graph = *m_freed.model.graph;
        std::int64_t left = mostElementsInPreview;
        for (const ValueId id : graph.values()) {
            const auto count = m_symbol.substitutedIn(m_inferred.fact(id).count()).constant();
            if (!count || *count < 0 || *count > left) return false;
            left -= *count;
        }
        return std::ranges::all_of(graph.nodes(), [&](NodeId id) { return graph.node(id).source->regions().empty(); });
    }

    void check() {
        const std::string& name = m_symbol.name;
        const std::int64_t larger = (Dim(m_symbol.size) * samplesInCheck).constant().value_or(-1);
        std::optional<std::string> difference;
        try {
            difference = batchDifference(inferredAt(m_original, m_symbol.size), inferredAt(m_freed.model, larger),
                                         samplesInCheck, m_progress);
        } catch (const Error& error) {
            throw Error("the edited model cannot be checked at {} = {}: {}", name, larger, error.what());
        }
        if (!difference)
            m_freed.check = fmt::format("Checked on random inputs: the outputs at {} = {} equal the original's from {} "
                                        "separate runs at {} = {}.",
                                        name, larger, samplesInCheck, name, m_symbol.size);
        else if (mayBeBatch() || !m_keepsAxis)
            throw Error("editing the Reshape targets would mix the samples: at {} = {}, {}", name, larger, *difference);
        else
            m_freed.check = fmt::format("{0} is not a batch, since the model combines positions along it. Each edited "
                                        "Reshape keeps that axis whole, and the result runs at {0} = {1}, where the "
                                        "original gives nothing to compare with.",
                                        name, larger);
    }

    FreedModel take() { return std::move(m_freed); }

private:
    /// Whether any node changed.
    bool editReshapes() {
        const Graph& graph = *m_inferred.history().base();
        std::vector<std::pair<NodeId, OperatorPtr>> operators;
        for (const ReshapeEdit& edit : reshapeEditsFor(m_inferred, m_symbol, m_progress)) {
            const Reshape& old = *graph.node(edit.node).meaning.op->as<Reshape>();
            operators.emplace_back(edit.node, makeOperator(Reshape{Operand(edit.target), old.codes}));
            m_freed.edits.push_back(fmt::format("{}: the target {} becomes {}", nodeTitle(graph, edit.node),
                                                textOf(old.shape.literal().integers()), textOf(edit.target)));
            m_keepsAxis = m_keepsAxis && edit.keepsFirstAxis;
        }
        if (!operators.empty()) m_freed.model = withOperators(m_freed.model, operators);
        return !operators.empty();
    }

    /// At a size of 1 nothing shows whether the model meant to combine positions along the axis.
    bool mayBeBatch() const {
        return m_symbol.size == 1 || std::ranges::any_of(m_inferred.inputs(), [&](ValueId input) {
                   const Fact& fact = m_inferred.fact(input);
                   return fact.rank() > 0 && std::ranges::count(fact.shape->front().symbols(), m_symbol.name) > 0;
               });
    }

    Revision inferredAt(const Model& model, std::int64_t size) const {
        InferOptions options = m_options;
        for (const InputRule& rule : inputRules(m_inferred))
            if (rule.fixes) options.symbols.insert(*rule.fixes);
        options.symbols[m_symbol.name] = size;
        return Revision(inferShape(model.graph, options, m_progress));
    }

    const Model& m_original;
    FrozenSymbol m_symbol;
    InferOptions m_options;
    const Progress& m_progress;
    FreedModel m_freed;
    Revision m_inferred;  ///< Of the model as edited so far.
    bool m_keepsAxis = true;
};

}  // namespace

std::optional<FreedModel> freeSymbol(const Model& model, const std::string& symbol, InferOptions options,
                                     const Progress& progress) {
    SymbolFreeing freeing(model, symbol, std::move(options), progress);
    if (!freeing.edit()) return std::nullopt;
    freeing.check();
    return freeing.take();
}

std::optional<FreedModel> previewFreeing(const Model& model, const std::string& symbol, InferOptions options,
                                         const Progress& progress) {
    SymbolFreeing freeing(model, symbol, std::move(options), progress);
    if (!freeing.edit()) return std::nullopt;
    if (freeing.isTiny()) freeing.check();
    return freeing.take();
}

std::string freeingAdvice(const Model& model, const std::string& symbol, const InferOptions& options) {
    try {
        const auto freed = previewFreeing(model, symbol, options);
        if (!freed) return {};
        const std::size_t count = freed->edits.size();
        return fmt::format("`graphstep export --free {}` {} this by editing {} node{}{}", symbol,
                           freed->check.empty() ? "may lift" : "lifts", count, count == 1 ? "" : "s",
                           freed->check.empty() ? ", if a run shows that the samples of a batch stay apart" : "");
    } catch (const Error& error) {
        return error.what();
    }
}

}  // namespace graphstep
