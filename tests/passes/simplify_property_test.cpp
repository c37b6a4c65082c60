#include "core/runtime/compare.h"
#include "passes/inputs/complete_inputs.h"
#include "tests/passes/network.h"
#include "tests/passes/simplified.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;

namespace {

/// A chain of the moves that exporters write, with every size that they need computed from a random earlier tensor.
class ClutterGrower {
public:
    explicit ClutterGrower(unsigned seed) : m_random(seed), m_network(seed % 2 == 0 ? 13 : 18, seed) {
        m_tensors.push_back(
            {m_network.input("x", "a,b,c,6"), {Dim::symbol("a"), Dim::symbol("b"), Dim::symbol("c"), 6}});
    }

    Model grown(int moves) {
        while (moves-- > 0)
            m_tensors.push_back(moved(m_tensors[m_tensors.size() - 1 - below(std::min<int>(2, m_tensors.size()))]));
        return m_network.model(
            {m_tensors.back().value, m_network.add("Abs", {m_tensors[below(m_tensors.size())].value})});
    }

private:
    struct Known {
        ValueId value;
        Shape shape;
    };

    int below(std::size_t limit) { return static_cast<int>(m_random() % limit); }

    /// From any tensor that has an axis of that size.
    ValueId sizeList(const Dim& size) {
        std::vector<std::pair<ValueId, std::int64_t>> places;
        for (const auto& [value, shape] : m_tensors)
            for (std::size_t axis = 0; axis < shape.size(); ++axis)
                if (shape[axis] == size) places.emplace_back(value, axis);
        const auto [value, axis] = places.at(below(places.size()));
        const ValueId scalar =
            m_network.add("Gather", {m_network.add("Shape", {value}), m_network.constant(Tensor::scalar(axis))});
        return m_network.add("Unsqueeze", {scalar, m_network.integers({0})});
    }

    ValueId shapeList(const std::vector<ValueId>& sizes) {
        return m_network.add("Concat", sizes, {{"axis", std::int64_t{0}}});
    }

    Known moved(Known from) {
        const auto [x, shape] = from;
        const auto rank = std::ssize(shape);
        const std::int64_t axis = below(rank);
        std::vector<ValueId> sizes;
        for (const Dim& size : shape) sizes.push_back(sizeList(size));
        Shape next = shape;
        switch (below(10)) {
        case 0: {
            Ints order(rank);
            std::iota(order.begin(), order.end(), 0);
            std::swap(order[axis], order[below(rank)]);
            return {m_network.transpose(x, order), Permutation(order).apply(shape)};
        }
        case 1:
            if (axis == 0) break;
            next[axis - 1] = shape[axis - 1] * shape[axis];
            sizes[axis - 1] =
                below(2) == 0 ? m_network.integers({-1}) : m_network.add("Mul", {sizes[axis - 1], sizes[axis]});
            next.erase(next.begin() + axis);
            sizes.erase(sizes.begin() + axis);
            return {m_network.add("Reshape", {x, shapeList(sizes)}), next};
        case 2:
            if (rank > 4) break;
            next.insert(next.begin() + axis, 1);
            return {m_network.add("Unsqueeze", {x, m_network.integers({axis})}), next};
        case 3:
            if (shape[axis] != Dim(1) || rank == 1) break;
            next.erase(next.begin() + axis);
            return {m_network.add("Squeeze", {x, m_network.integers({axis})}), next};
        case 4: {
            const ValueId half = m_network.add(
                "Div", {m_network.add("Add", {sizes[axis], m_network.integers({1})}), m_network.integers({2})});
            next[axis] = floorDiv(shape[axis] + 1, 2);
            return {m_network.add("Slice", {x, m_network.integers({0}), half, m_network.integers({axis})}), next};
        }
        case 5:
            next[axis] = shape[axis] * 2;
            return {m_network.add("Concat", {x, m_network.add("Neg", {x})}, {{"axis", axis}}), next};
        case 6:
            return {m_network.add("Add", {x, m_network.add("Expand", {m_network.weight({1}), shapeList(sizes)})}),
                    shape};
        case 7:
            return {m_network.add("Div", {x, m_network.add("Cast", {sizes[axis]}, {{"to", std::int64_t{1}}})}), shape};
        case 8:
            return {m_network.add("Reshape", {m_network.add("Flatten", {x}, {{"axis", axis}}), shapeList(sizes)}),
                    shape};
        default: break;
        }
        return {m_network.add(below(2) == 0 ? "Identity" : "Sin", {x}), shape};
    }

    std::mt19937 m_random;
    test::Network m_network;
    std::vector<Known> m_tensors;
};

/// Runs both models with the symbols at these sizes, in the order of the input's axes.
std::string differenceAt(const Model& original, const Model& simplified, Ints sizes) {
    const Value& input = original.graph->value(original.graph->inputs[0]);
    Extents extents;
    auto next = sizes.begin();
    for (const Dim& dim : *input.stored.shape) extents.push_back(dim.constant() ? *dim.constant() : *next++);
    Tensor data = Tensor::allocate(DType::Float32, extents);
    int count = 0;
    for (float& element : data.writable<float>()) element = static_cast<float>(++count * 37 % 101) / 50 - 1;
    for (int index = 0; index < original.graph->outputs.size(); ++index) {
        Tensor wanted;
        try {
            wanted = test::outputOf(original, {{input.name, data}}, index);
        } catch (const Error&) {
            return {};  // The original does not take these sizes.
        }
        const TensorComparison comparison =
            compareTensors(test::outputOf(simplified, {{input.name, data}}, index), wanted, {});
        if (!comparison.problem.empty()) return fmt::format("at {}: {}", extentsText(extents), comparison.problem);
    }
    return {};
}

}  // namespace

class SimplifyPropertyTest : public QObject {
    Q_OBJECT

    static void requireSameAndFinal(const Model& model, const std::vector<Ints>& sizes, unsigned seed,
                                    std::size_t& removed) {
        const test::Simplified simplified(model);
        std::string fault = simplified.fault();
        for (const Ints& each : sizes)
            if (fault.empty()) fault = differenceAt(model, simplified.model(), each);
        QVERIFY2(fault.empty(), fmt::format("seed {}: {}", seed, fault).c_str());
        const SimplifyCounts counts(simplified.end());
        QVERIFY(counts.nodes.after <= counts.nodes.before);
        removed += counts.nodes.before - counts.nodes.after;
    }

    /// GRAPHSTEP_SEEDS asks for a longer run.
    static unsigned seedCount() { return std::max(qEnvironmentVariableIntValue("GRAPHSTEP_SEEDS"), 80); }

private slots:
    void shapeArithmeticGivesTheSameAtEverySize() {
        std::size_t removed = 0;
        for (unsigned seed = 0; seed < seedCount(); ++seed)
            requireSameAndFinal(ClutterGrower(seed).grown(10), {{1, 1, 1}, {2, 1, 3}, {1, 5, 2}, {3, 4, 7}}, seed,
                                removed);
        QVERIFY(removed > 50 * seedCount());
    }

    void networksGiveTheSameAtEverySize() {
        std::size_t removed = 0;
        for (unsigned seed = 0; seed < seedCount(); ++seed)
            requireSameAndFinal(test::randomNetwork(seed, 14, true), {{1, 1, 1}, {1, 9, 7}, {3, 12, 16}}, seed,
                                removed);
        QVERIFY(removed > seedCount());
    }
};

GRAPHSTEP_TEST(SimplifyPropertyTest)
#include "simplify_property_test.moc"

#include <numeric>
