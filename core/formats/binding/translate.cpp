#include "core/formats/binding/translate.h"

#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/ops/generate/constant.h"
#include "core/ops/lowering.h"
#include "core/ops/math/cast.h"
#include "core/ops/rules.h"
#include "core/ops/shape/layout_transform.h"

#include <deque>

namespace graphstep {
namespace {

/// Lowerings inside lowerings. No family needs half as many.
constexpr std::size_t deepestLowering = 24;

bool sameTypesAndShapes(const PortFacts& a, const PortFacts& b) {
    if (a.inputCount() != b.inputCount()) return false;
    for (int index = 0; index < a.inputCount(); ++index)
        if (a.input(index).dtype != b.input(index).dtype || a.input(index).shape != b.input(index).shape) return false;
    return true;
}

/// Searches for the target's nodes. Each way of spelling an operator throws Error if it does not work out.
class Translator final : public LoweringHost {
public:
    using Outputs = std::vector<ValueId>;

    Translator(const OperatorSet& target, const Dialect& dialect) : m_target(target), m_dialect(dialect) {}

    ValueId addValue(Fact fact, WeightPtr weight = nullptr) {
        m_values.push_back({std::move(fact), std::move(weight)});
        return ValueId(m_values.size() - 1);
    }
    const Fact& fact(ValueId value) const override { return m_values[value.index()].fact; }
    ValueId constant(Tensor tensor) override { return addValue(Fact::of(tensor), Weight::holding(tensor)); }
    void noteDifference(std::string_view inputs) override { m_made.differences.emplace_back(inputs); }

    Outputs apply(const Application& application) override {
        const PortFacts ports = inferredPorts(application);
        return isFoldable(application, ports) ? folded(application, ports) : translated(application, ports);
    }

    Outputs translated(const Application& application, const PortFacts& ports) {
        const Layout written = application.op->writtenLayout(ports);
        const Layout usual = m_dialect.imageLayout(static_cast<int>(written.primals().size()));
        if (written != usual && written.convertibleTo(usual)) {
            const LayoutAnswer answer = ask(*application.op, LayoutQuestion(ports, {written, usual}));
            if (answer && answer.op->writtenLayout(ports) == usual)
                return laidBack(apply(relaid(application, answer)), answer);
        }
        std::string failure;
        if (auto outputs = attempt([&] { return spelled(application); }, failure)) return *outputs;
        std::string ignored;
        if (auto outputs = attempt([&] { return spelled(withOtherIndexType(application)); }, ignored)) return *outputs;
        for (const Layout& weights : m_dialect.weightLayouts) {
            if (weights.rank() != written.rank()) continue;
            LayoutQuestion question(ports, {written, written});
            question.weightLayout = weights;
            const LayoutAnswer answer = ask(*application.op, question);
            if (std::ranges::none_of(answer.inputs, &LayoutChange::changes)) continue;
            if (auto outputs = attempt([&] { return spelled(relaid(application, answer)); }, ignored)) return *outputs;
        }
        std::string ofParts;
        if (auto outputs = bestLowering(application, ports, ofParts)) return *outputs;
        // Deep in a lowering, the part that fails says more than each operator above it.
        if (ofParts.empty() || ofParts == failure) throw Error("{}", failure);
        if (!m_lowering.empty()) throw Error("{}", ofParts);
        throw Error("{}, and its parts cannot be spelled either: {}", failure, ofParts);
    }

    /// The first `inputCount` values are the inputs.
    Translation finish(std::size_t inputCount, const Outputs& outputs) && {
        Translation result{.differences = std::move(m_made.differences)};
        Graph& graph = result.graph;
        graph.dialect = m_target.dialect;
        graph.version = m_target.version;
        std::vector<ValueId> ids(m_values.size());
        const auto storedFact = [&](std::size_t index) {
            return Fact{m_values[index].fact.dtype, m_values[index].fact.shape};
        };
        for (std::size_t index = 0; index < inputCount; ++index) ids[index] = graph.addInput({}, storedFact(index));
        const auto renumber = [&](ValueId& value) {
            if (!value) return;
            ValueId& id = ids[value.index()];
            const WeightPtr& weight = m_values[value.index()].weight;
            if (!id) id = weight ? graph.addWeight({}, weight) : graph.addValue({.stored = storedFact(value.index())});
            value = id;
        };
        for (Node& node : m_made.nodes) {
            std::ranges::for_each(node.inputs, renumber);
            std::ranges::for_each(node.outputs, renumber);
            graph.addNode(std::move(node));
        }
        graph.outputs = outputs;
        std::ranges::for_each(graph.outputs, renumber);
        return result;
    }

private:
    struct KnownValue {
        Fact fact;
        WeightPtr weight;
    };
    struct Made {
        std::vector<Node> nodes;
        Strings differences;
    };

    PortFacts inferredPorts(const Application& application) const {
        std::vector<std::optional<Fact>> inputs;
        std::vector<std::optional<Fact>> outputs(application.outputs.size());
        for (const ValueId input : application.inputs)
            inputs.push_back(input ? std::optional(fact(input)) : std::nullopt);
        for (std::size_t index = 0; index < outputs.size(); ++index)
            if (application.outputs[index]) outputs[index].emplace();
        return withOutputsInferred(*application.op, {std::move(inputs), application.dataInputs, std::move(outputs)});
    }

    /// Takes back what a way made if it fails. `failure` keeps the first reason.
    std::optional<Outputs> attempt(const std::function<Outputs()>& way, std::string& failure) {
        const std::size_t nodes = m_made.nodes.size();
        const std::size_t differences = m_made.differences.size();
        try {
            return way();
        } catch (const Error& error) {
            if (failure.empty()) failure = error.what();
            m_made.nodes.resize(nodes);
            m_made.differences.resize(differences);
            return std::nullopt;
        }
    }

    bool isFoldable(const Application& application, const PortFacts& ports) const {
        const auto isConstant = [&](ValueId input) { return !input || m_values[input.index()].weight; };
        return application.op->hasKernel() && application.op->deterministic() && application.outputs.size() == 1 &&
               ports.output().extents() && std::ranges::all_of(application.inputs, isConstant);
    }

    Outputs folded(const Application& application, const PortFacts& ports) {
        Weight result{ports.output().dtype, *ports.output().extents()};
        std::vector<WeightPtr> weights;
        bool available = true;
        for (const ValueId input : application.inputs) {
            const WeightPtr& read = weights.emplace_back(input ? m_values[input.index()].weight : nullptr);
            if (!read || read->available()) continue;
            available = false;
            result.missing = read->missing;
        }
        if (available)
            result.loader = [application, weights] {
                std::vector<Tensor> inputs(weights.size());
                for (std::size_t position = 0; position < weights.size(); ++position)
                    if (weights[position]) inputs[position] = weights[position]->load();
                return checkAndRun(*application.op, std::move(inputs), application.dataInputs, 0, {true}, nullptr)
                    .front();
            };
        const WeightPtr weight = std::make_shared<const Weight>(std::move(result));
        return {addValue(factOfWeight(*weight), weight)};
    }

    Outputs spelled(const Application& application) {
        if (m_made.nodes.size() >= m_mostNodes) throw Error("another way needs fewer nodes");
        const PortFacts ports = inferredPorts(application);
        Spelled written = spell(m_target, application.op, application.inputs, ports);
        if (!written) throw Error("{}", written.failure);
        Node& node = written->node;
        for (const auto& [name, region] : node.source->regions())
            if (region.graph->dialect != m_target.dialect) throw Error("its subgraph '{}' is in another dialect", name);
        for (const auto& [position, tensor] : written->constants) node.inputs[position] = constant(tensor);
        Outputs outputs(ports.outputCount());
        for (int index = 0; index < ports.outputCount(); ++index)
            if (ports.hasOutput(index)) outputs[index] = addValue(ports.output(index));
        node.outputs = outputs;
        while (!node.outputs.empty() && !node.outputs.back()) node.outputs.pop_back();
        m_made.nodes.push_back(std::move(node));
        return outputs;
    }

    /// Formats take shapes and axes either as int32 or as int64.
    Application withOtherIndexType(Application application) {
        const std::vector<ValueId> before = application.inputs;
        for (int position = 0; position < before.size(); ++position) {
            const ValueId input = before[position];
            if (!input || std::ranges::count(application.dataInputs, position) > 0 || fact(input).exact()) continue;
            if (const DType dtype = fact(input).dtype; dtype == DType::Int32 || dtype == DType::Int64)
                application.inputs[position] =
                    apply({makeOperator(Cast{dtype == DType::Int32 ? DType::Int64 : DType::Int32}), {input}, {0}})[0];
        }
        if (application.inputs == before) throw Error("it has no computed integer parameter");
        return application;
    }

    ValueId transformed(ValueId value, const LayoutChange& change) {
        return value && change.changes() ? apply({makeOperator(LayoutTransform{change}), {value}, {0}})[0] : value;
    }

    Application relaid(Application application, const LayoutAnswer& answer) {
        application.op = answer.op;
        for (std::size_t index = 0; index < application.dataInputs.size(); ++index)
            if (const int position = application.dataInputs[index]; position >= 0)
                application.inputs[position] = transformed(application.inputs[position], answer.inputs[index]);
        return application;
    }

    Outputs laidBack(Outputs outputs, const LayoutAnswer& answer) {
        for (std::size_t index = 0; index < outputs.size(); ++index)
            outputs[index] = transformed(outputs[index], answer.outputs[index].inverse());
        return outputs;
    }

    std::optional<Outputs> bestLowering(Application application, const PortFacts& ports, std::string& failure) {
        application.op = canonicalForm(application.op, ports);
        const auto isSame = [&](const auto& outer) {
            return outer.first->equals(*application.op) && sameTypesAndShapes(outer.second, ports);
        };
        if (m_lowering.size() >= deepestLowering || std::ranges::any_of(m_lowering, isSame)) return std::nullopt;
        m_lowering.emplace_back(application.op, ports);
        const Made start = m_made;
        const std::size_t outerLimit = m_mostNodes;
        std::optional<std::pair<Outputs, Made>> best;
        for (int choice = 0, offers = 1; choice < offers; ++choice) {
            Lowering lowering(*this, application, ports, choice);
            const auto lower = [&] {
                application.op->lower(lowering);
                return lowering.outputs();
            };
            const std::optional<Outputs> outputs = attempt(lower, failure);
            // Offers that come after the one taken have not been seen.
            offers = lowering.offers() > choice ? choice + 2 : 0;
            const auto isSet = [](ValueId output, bool wanted) { return output || !wanted; };
            Made made = std::exchange(m_made, start);
            if (!outputs || !std::ranges::equal(*outputs, application.outputs, isSet)) continue;
            const std::size_t count = made.nodes.size();
            best.emplace(*outputs, std::move(made));
            if (count <= start.nodes.size() + 1) break;
            m_mostNodes = count - 1;
        }
        m_mostNodes = outerLimit;
        m_lowering.pop_back();
        if (!best) return std::nullopt;
        m_made = std::move(best->second);
        return best->first;
    }

    const OperatorSet& m_target;
    const Dialect& m_dialect;
    /// Values of ways that were not taken stay, and are left out at the end.
    std::deque<KnownValue> m_values;
    Made m_made;
    /// The operators whose lowerings are under way, outermost first.
    std::vector<std::pair<OperatorPtr, PortFacts>> m_lowering;
    /// One less than the best way so far needs.
    std::size_t m_mostNodes = SIZE_MAX;
};

}  // namespace

Translation translate(const OperatorPtr& op, const PortFacts& ports, const std::vector<WeightPtr>& constants,
                      const OperatorSet& target) {
    const Dialect* dialect = dialectNamed(target.dialect);
    if (!dialect) throw Error("there is no dialect '{}'", target.dialect);
    Translator translator(target, *dialect);
    Application application{op, {}, ports.dataInputs(), std::vector<bool>(ports.outputCount())};
    const auto& inputs = ports.inputsByPosition();
    for (std::size_t position = 0; position < inputs.size(); ++position) {
        const ValueId id = translator.addValue(inputs[position].value_or(Fact()),
                                               position < constants.size() ? constants[position] : nullptr);
        application.inputs.push_back(inputs[position] ? id : ValueId());
    }
    for (int index = 0; index < ports.outputCount(); ++index) application.outputs[index] = ports.hasOutput(index);
    const Translator::Outputs outputs = translator.translated(application, ports);
    return std::move(translator).finish(inputs.size(), outputs);
}

}  // namespace graphstep
