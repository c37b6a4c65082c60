#include "core/formats/binding/translate.h"

#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/ops/composite.h"
#include "core/ops/generate/constant.h"
#include "core/ops/lowering.h"
#include "core/ops/math/cast.h"
#include "core/ops/math/segments.h"
#include "core/ops/rules.h"
#include "core/ops/shape/layout_transform.h"

#include <deque>

namespace graphstep {
namespace {

/// Lowerings inside lowerings. No family needs half as many.
constexpr std::size_t deepestLowering = 24;

/// Where nothing works, the ways to try multiply with each level. A search that is getting somewhere may go on longer.
constexpr std::size_t maxTries = 5000;
constexpr std::size_t triesPerNode = 50;
/// No Error, so that it ends the whole search.
struct SearchTooLong : std::exception {};

bool sameTypesAndShapes(const PortFacts& a, const PortFacts& b) {
    if (a.inputCount() != b.inputCount()) return false;
    for (int index = 0; index < a.inputCount(); ++index)
        if (a.input(index).dtype != b.input(index).dtype || a.input(index).shape != b.input(index).shape) return false;
    return true;
}

/// Whether the result would be another in a wider type, even once it is cast back. A composite may tell a mask from
/// indices by its type, so only its parts are widened.
bool dependsOnItsType(const Operator& op) {
    const auto* binary = op.as<Elementwise>();
    return op.as<Cast>() || op.as<SegmentReduce>() || op.as<Composite>() ||
           (binary &&
            (binary->function == BinaryFunction::ShiftLeft || binary->function == BinaryFunction::ShiftRight));
}

DType widerFloat(DType dtype) {
    return dtype == DType::Float16 || dtype == DType::BFloat16 ? DType::Float32 : dtype;
}

/// An open size counts as fitting, since the formats that lack int64 kernels hold their sizes as int32.
bool fitsInInt32(const Fact& fact) {
    const auto fits = [](const Dim& each) {
        const std::int64_t number = each.constant().value_or(0);
        return each.known() && number >= INT32_MIN && number <= INT32_MAX;
    };
    if (fact.contents) return std::ranges::all_of(fact.contents->elements(), fits, &Element::integer);
    return fact.range && fits(fact.range->least) && fits(fact.range->greatest);
}

DType otherInteger(DType dtype) {
    if (dtype == DType::Int32 || dtype == DType::UInt32) return DType::Int64;
    return dtype == DType::Bool || dtype == DType::Int64 || (isInteger(dtype) && byteSize(dtype) < 4) ? DType::Int32
                                                                                                      : dtype;
}

/// Moves out what a list has gained since it had `size` entries.
template <class T>
std::vector<T> takeTail(std::vector<T>& list, std::size_t size) {
    std::vector<T> tail(std::make_move_iterator(list.begin() + static_cast<std::ptrdiff_t>(size)),
                        std::make_move_iterator(list.end()));
    list.resize(size);
    return tail;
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
    DType indexType() const override { return m_dialect.indexType; }

    Outputs apply(const Application& application) override {
        const PortFacts ports = inferredPorts(application);
        std::vector<WeightPtr> constants;
        for (const ValueId input : application.inputs)
            constants.push_back(input ? m_values[input.index()].weight : nullptr);
        if (const WeightPtr weight = foldedLazily(application.op, ports, constants))
            return {addValue(factOfWeight(*weight), weight)};
        if (const Tensor* sizes = ports.outputCount() == 1 ? ports.output().exact() : nullptr)
            return {constant(*sizes)};
        return application.mayBeLowered ? translated(application, ports) : asOneNode(application, ports);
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
        std::string ignored;
        if (auto outputs = attempt([&] { return asOneNode(application, ports); }, failure)) return *outputs;
        // Parts that each round to float16 would lose more than the whole does.
        if (auto outputs = attempt([&] { return inOtherType(application, ports, widerFloat); }, ignored))
            return *outputs;
        std::string ofParts;
        if (auto outputs = bestLowering(application, ports, ofParts)) return *outputs;
        if (auto outputs = attempt([&] { return inOtherType(application, ports, otherInteger); }, ignored))
            return *outputs;
        // Deep in a lowering, the part that fails says more than each operator above it.
        if (ofParts.empty()) throw Error("{}", failure);
        if (!m_lowering.empty()) throw Error("{}", ofParts);
        throw Error("no single operator does this, and building it from others fails because {}", ofParts);
    }

    /// With casts of its parameters and transposes of its weights, if it needs them.
    Outputs asOneNode(const Application& application, const PortFacts& ports) {
        const Layout written = application.op->writtenLayout(ports);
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
        throw Error("{}", failure);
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
        return withOutputsAndContents(*application.op, {std::move(inputs), application.dataInputs, std::move(outputs)});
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

    /// Casts the data inputs for which `other` has another type, and casts the results back.
    Outputs inOtherType(Application application, const PortFacts& ports, DType (*other)(DType)) {
        const std::vector<ValueId> before = application.inputs;
        if (dependsOnItsType(*application.op) || m_isRetyping) throw Error("it has no other type");
        for (const int position : application.dataInputs) {
            if (position < 0 || !before[position]) continue;
            const DType own = fact(before[position]).dtype;
            if (other(own) == own) continue;
            if (own == DType::Int64 && !fitsInInt32(fact(before[position])))
                throw Error("its int64 values may not fit in 32 bits");
            application.inputs[position] = apply({makeOperator(Cast{other(own)}), {before[position]}, {0}})[0];
        }
        if (application.inputs == before) throw Error("it has no other type");
        // Otherwise int64 would lead to int32 and back again.
        m_isRetyping = other == otherInteger;
        std::string failure;
        std::optional<Outputs> outputs = attempt([&] { return apply(application); }, failure);
        m_isRetyping = false;
        if (!outputs) throw Error("{}", failure);
        for (int index = 0; index < ports.outputCount(); ++index)
            if (ValueId& output = (*outputs)[index]; output && fact(output).dtype != ports.output(index).dtype)
                output = apply({makeOperator(Cast{ports.output(index).dtype}), {output}, {0}})[0];
        return *outputs;
    }

    Outputs spelled(const Application& application) {
        if (m_made.nodes.size() >= m_mostNodes) throw Error("another way needs fewer nodes");
        if (++m_tries > maxTries + triesPerNode * m_made.nodes.size()) throw SearchTooLong();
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
        const std::size_t nodesBefore = m_made.nodes.size();
        const std::size_t differencesBefore = m_made.differences.size();
        const std::size_t outerLimit = m_mostNodes;
        std::optional<std::pair<Outputs, Made>> best;
        for (int choice = 0, offers = 1; choice < offers; ++choice) {
            Lowering lowering(*this, application, ports, choice);
            const auto lower = [&] {
                application.op->lower(lowering);
                return lowering.outputs();
            };
            // A later offer is the more general one, so its reason is the one that matters.
            std::string reason;
            const std::optional<Outputs> outputs = attempt(lower, reason);
            if (!reason.empty()) failure = std::move(reason);
            // Offers that come after the one taken have not been seen.
            offers = lowering.offers() > choice ? choice + 2 : 0;
            const auto isSet = [](ValueId output, bool wanted) { return output || !wanted; };
            Made made{takeTail(m_made.nodes, nodesBefore), takeTail(m_made.differences, differencesBefore)};
            if (!outputs || !std::ranges::equal(*outputs, application.outputs, isSet)) continue;
            const std::size_t count = made.nodes.size();
            best.emplace(*outputs, std::move(made));
            if (count <= 1) break;
            m_mostNodes = nodesBefore + count - 1;
        }
        m_mostNodes = outerLimit;
        m_lowering.pop_back();
        if (!best) return std::nullopt;
        std::ranges::move(best->second.nodes, std::back_inserter(m_made.nodes));
        std::ranges::move(best->second.differences, std::back_inserter(m_made.differences));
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
    bool m_isRetyping = false;
    std::size_t m_tries = 0;
};

}  // namespace

WeightPtr foldedLazily(const OperatorPtr& op, const PortFacts& ports, const std::vector<WeightPtr>& constants) {
    constexpr std::int64_t alwaysFolded = 1 << 16;
    const auto extents = ports.outputCount() == 1 ? ports.output().extents() : std::nullopt;
    if (!extents || ports.output().sequence || !op->hasKernel() || !op->deterministic()) return nullptr;
    Weight result{ports.output().dtype, *extents};
    std::int64_t read = alwaysFolded;
    bool available = true;
    for (std::size_t position = 0; position < ports.inputsByPosition().size(); ++position) {
        if (!ports.inputsByPosition()[position]) continue;
        const WeightPtr& input = constants.at(position);
        if (!input) return nullptr;
        read += elementCount(input->extents);
        available = available && input->available();
        if (!input->available()) result.missing = input->missing;
    }
    if (elementCount(*extents) > read) return nullptr;
    if (available)
        result.loader = [op, dataInputs = ports.dataInputs(), constants] {
            std::vector<Tensor> inputs(constants.size());
            for (std::size_t position = 0; position < constants.size(); ++position)
                if (constants[position]) inputs[position] = constants[position]->load();
            return checkAndRun(*op, std::move(inputs), dataInputs, 0, {true}, nullptr).front();
        };
    return std::make_shared<const Weight>(std::move(result));
}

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
    try {
        const Translator::Outputs outputs = translator.translated(application, ports);
        return std::move(translator).finish(inputs.size(), outputs);
    } catch (const SearchTooLong&) {
        throw Error("no way was found to build this {} from other operators", op->family());
    }
}

}  // namespace graphstep
