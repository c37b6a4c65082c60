#include "tests/fuzz/generator.h"

#include "core/formats/dialects.h"
#include "core/formats/tflite/port_notes.h"
#include "core/ir/node_builder.h"
#include "tests/fuzz/choices.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/row_survey.h"

#include "core/ir/quantization.h"
#include <random>

namespace graphstep::fuzz {
namespace {

struct DialectRow {
    const Dialect* dialect;
    const Binding* row;
};

constexpr int rowKeyBytes = 3;

/// By a hash of the name, so that a saved recipe keeps its meaning when rows are added.
const std::map<std::uint32_t, DialectRow>& rowsByKey() {
    static const auto rows = [] {
        std::map<std::uint32_t, DialectRow> all;
        for (const std::string_view name : dialectNames())
            for (const auto& row : dialectNamed(name)->bindings()) {
                std::string spelling = std::string(name) + row->type;
                while (!all.try_emplace(std::hash<std::string>()(spelling) % (1 << 8 * rowKeyBytes), dialectNamed(name),
                                        row.get())
                            .second)
                    spelling += '+';
            }
        return all;
    }();
    return rows;
}

/// Most choices follow the graph's usual type, rank and size, since operands that agree get past the shape rules.
class RecipeReader {
public:
    explicit RecipeReader(std::string_view recipe) : m_choices(recipe) {}

    Model model() {
        DialectRow row = nextRow();
        m_graph.dialect = row.dialect->name;
        m_dtype = m_choices.flag() ? anyType() : DType::Float32;
        m_rank = m_choices.among({4, 2, 3, 1, 5, 0});
        m_size = m_choices.among({2, 3, 4, 1, 6, 9});
        for (int more = m_choices.among({0, 0, 0, 0, 1, 2});; --more) {
            addNode(*row.dialect, *row.row);
            if (more == 0) break;
            row = nextRow();
        }
        bindGraph(m_graph);
        Model model{.format = "graphstep"};
        if (m_graph.dialect == "onnx" && m_graph.version > 0) model.opsets[""] = m_graph.version;
        model.graph = std::make_shared<const Graph>(std::move(m_graph));
        return model;
    }

private:
    DialectRow nextRow() {
        std::uint32_t key = 0;
        for (int byte = 0; byte < rowKeyBytes; ++byte) key |= m_choices.below(256) << 8 * byte;
        const auto found = rowsByKey().lower_bound(key);
        return (found == rowsByKey().end() ? rowsByKey().begin() : found)->second;
    }

    DType anyType() {
        using enum DType;
        const DType any = static_cast<DType>(1 + m_choices.below(static_cast<int>(String)));
        return m_choices.among({Int64, Int32, Float32, UInt8, Int8, Bool, Float64, Float16, any, any, any, String});
    }

    std::int64_t integer(std::int64_t usual) {
        const std::int64_t edge = m_choices.among(edgeIntegers);
        return m_choices.among<std::int64_t>({usual, usual, 0, 1, m_size, -1, edge, edge});
    }

    int length() {
        return std::max(0, m_choices.among({m_rank - 2, m_rank, 1, 2 * m_rank - 4, 2 * m_rank, 2, 3, 4, 0, 33}));
    }

    Ints integers(std::int64_t count) {
        const int pattern = m_choices.below(5);
        Ints list(count);
        for (std::int64_t index = 0; index < count; ++index)
            list[index] = std::to_array<std::int64_t>({1, 0, index, m_size, count - 1 - index})[pattern];
        for (int change = 0; change < 2; ++change) {
            const int place = m_choices.below(256);
            const std::int64_t value = integer(2);
            if (place > 0 && count > 0) list[place % count] = value;
        }
        return list;
    }

    Reals reals(std::int64_t count) {
        const Ints whole = integers(count);
        Reals list(whole.begin(), whole.end());
        const int place = m_choices.below(256);
        const double value = m_choices.among(edgeReals);
        if (place > 0 && count > 0) list[place % count] = value;
        return list;
    }

    Extents extents(bool isParameter) {
        const int rank = isParameter ? m_choices.among({1, 0, 1, 2})
                                     : m_choices.among({m_rank, 1, 0, 2, 3, 4, std::max(0, m_rank - 1), m_rank + 1});
        Extents sizes(rank, isParameter ? length() : m_size);
        for (int axis = 0; axis < 5; ++axis) {
            const std::int64_t size =
                m_choices.among<std::int64_t>({-1, 1, 2, 3, 4, 5, 0, 1, 2 * m_size, 3 * m_size, 4 * m_size, 17});
            if (axis < rank && size >= 0) sizes[axis] = size;
        }
        return sizes;
    }

    Tensor tensor(DType dtype, const Extents& sizes) {
        const std::int64_t count = elementCount(sizes);
        if (dtype == DType::String) return Tensor::ofStrings(sizes, Strings(count, m_choices.among({"a b", "", "1"})));
        if (dtype == DType::Complex64 || dtype == DType::Complex128) return Tensor::zeros(dtype, sizes);
        return (isFloat(dtype) ? Tensor::of(sizes, reals(count)) : Tensor::of(sizes, integers(count))).cast(dtype);
    }

    Fact inputFact(DType dtype, const Extents& sizes) {
        Fact fact = Fact::of(dtype, sizes);
        const int axis = m_choices.below(std::max<std::size_t>(sizes.size(), 1));
        const Dim edge = std::max<std::int64_t>(0, m_choices.among(edgeIntegers));
        const Dim changed = m_choices.among<Dim>({Dim::symbol("n"), Dim::symbol("m") * 2 + 1, {}, edge, edge});
        const int oddity = m_choices.below(8);
        if (oddity >= 5 && !sizes.empty()) (*fact.shape)[axis] = changed;
        if (oddity == 4) fact.shape.reset();
        return fact;
    }

    ValueId operand(const PortSpec& port, bool isParameter) {
        constexpr std::int64_t mostStoredElements = 4096;
        const int origin = m_choices.below(8);
        if (!m_graph.outputs.empty() && !isParameter && origin < 3) return m_choices.among(m_graph.outputs);
        const DType usual = !port.types.empty() ? m_choices.among(port.types) : isParameter ? DType::Int64 : m_dtype;
        const DType other = anyType();
        const DType dtype = m_choices.flag() ? other : usual;
        const Extents sizes = extents(isParameter);
        const std::string name = fmt::format("v{}", m_graph.valueCount());
        const bool usuallyStored = isParameter || m_graph.valueCount() > 0;
        if (usuallyStored == (origin < 6) && elementCount(sizes) <= mostStoredElements)
            return m_graph.addWeight(name, Weight::holding(tensor(dtype, sizes)));
        return m_graph.addInput(name, inputFact(dtype, sizes));
    }

    AttributeValue varied(const AttributeValue& sample) {
        if (std::holds_alternative<std::int64_t>(sample)) return integer(1);
        if (std::holds_alternative<double>(sample)) return m_choices.flag() ? m_choices.among(edgeReals) : 1.0;
        if (std::holds_alternative<Ints>(sample)) return integers(length());
        if (std::holds_alternative<Reals>(sample)) return reals(length());
        if (std::holds_alternative<Strings>(sample)) return Strings(length(), m_choices.among({"Relu", "a", "", "1"}));
        if (std::holds_alternative<DType>(sample)) return anyType();
        if (!std::holds_alternative<WeightPtr>(sample)) return sample;
        const DType dtype = anyType();
        return Weight::holding(tensor(dtype, extents(true)));
    }

    int memberCount(const PortSpec& port) {
        if (port.arity == PortSpec::Arity::Group) return m_choices.among({2, 1, 3, 0});
        return port.arity == PortSpec::Arity::One || m_choices.flag() ? 1 : 0;
    }

    /// In TFLite an operator's meaning depends on its ports' types and quantization.
    void describePorts(const Node& node, Source& source) {
        const bool quantized = m_choices.flag();
        const auto quantize = [&](Value& value) {
            if (!quantized || !isInteger(value.weight ? value.weight->dtype : value.stored.dtype)) return;
            const Reals scales = reals(m_choices.among<std::int64_t>({1, 1, 1, m_size}));
            const std::int64_t zeroPoint = integer(0);
            value.quantization = makeQuantization(scales, {zeroPoint}, Axis(integer(0)));
        };
        for (const ValueId input : node.inputs)
            if (input) quantize(m_graph.value(input));
        for (std::size_t port = 0; port < node.outputs.size(); ++port) {
            Value& output = m_graph.value(node.outputs[port]);
            output.stored.dtype = m_choices.flag() ? anyType() : m_dtype;
            source.set(tflite::outputPrefix(port) + "dtype", output.stored.dtype);
            quantize(output);
        }
    }

    void addNode(const Dialect& dialect, const Binding& row) {
        const RowSurvey& survey = surveyOf(dialect, row);
        Source source{dialect.name, row.domain, row.type, row.until == INT_MAX ? 0 : row.until - 1};
        if (m_choices.flag()) source.version = std::max(row.since, 1);
        if (m_graph.nodeCount() == 0 && row.domain.empty()) m_graph.version = source.version;
        for (const RowSurvey::Parameter& parameter : survey.attributes)
            if (m_choices.flag() || parameter.required)
                source.set(parameter.name, varied(m_choices.among(parameter.samples)));
        for (const Attribute& fixed : row.fixedAttributes) source.set(fixed.name, fixed.value);

        Node node{.name = fmt::format("n{}", m_graph.nodeCount())};
        for (const PortSpec& port : row.signature->inputs.specs()) {
            const int members = memberCount(port);
            if (members == 0 && port.arity == PortSpec::Arity::Optional) node.inputs.emplace_back();
            if (!port.countAttribute.empty()) source.set(port.countAttribute, std::int64_t{members});
            for (int member = 0; member < members; ++member)
                node.inputs.push_back(operand(port, survey.parameterPorts.contains(port.name)));
        }
        while (!node.inputs.empty() && !node.inputs.back()) node.inputs.pop_back();
        for (const PortSpec& port : row.signature->outputs.specs())
            for (int member = memberCount(port); member > 0; --member)
                node.outputs.push_back(m_graph.addValue({fmt::format("v{}", m_graph.valueCount())}));
        m_graph.outputs.insert(m_graph.outputs.end(), node.outputs.begin(), node.outputs.end());
        if (dialect.name == "tflite") describePorts(node, source);
        // A file may name fewer or more outputs than the operator has.
        const int oddity = m_choices.below(32);
        if (oddity == 31) node.outputs.emplace(node.outputs.begin());
        if (oddity == 30) node.outputs.clear();
        node.source = std::make_shared<const Source>(inDialectForm(std::move(source)));
        m_graph.addNode(std::move(node));
    }

    Choices m_choices;
    Graph m_graph;
    DType m_dtype = DType::Float32;
    int m_rank = 0;
    std::int64_t m_size = 0;
};

}  // namespace

Model modelOfRecipe(std::string_view recipe) {
    return RecipeReader(recipe).model();
}

const Strings& recipeForEachRow(int attempts) {
    constexpr std::size_t recipeBytes = 160;
    static std::map<int, Strings> found;
    Strings& recipes = found[attempts];
    if (!recipes.empty()) return recipes;
    for (const auto& [key, row] : rowsByKey()) {
        std::minstd_rand random(key);
        std::string best(recipeBytes, 0);
        for (int byte = 0; byte < rowKeyBytes; ++byte) best[byte] = static_cast<char>(key >> 8 * byte);
        const std::string plainest = best;
        Reach furthest = inferAndRun(modelOfRecipe(best));
        for (int attempt = 1; attempt < attempts && furthest != Reach::Ran; ++attempt) {
            std::string recipe = plainest;
            for (std::size_t at = rowKeyBytes; at < recipeBytes; ++at)
                if (random() % 4 == 0) recipe[at] = static_cast<char>(random() % 4);
            if (const Reach reach = inferAndRun(modelOfRecipe(recipe)); reach > furthest) {
                furthest = reach;
                best = recipe;
            }
        }
        recipes.push_back(best);
    }
    return recipes;
}

}  // namespace graphstep::fuzz
