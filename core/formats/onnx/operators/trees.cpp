// The tree ensembles of ai.onnx.ml.

#include "core/base/limits.h"
#include "core/formats/onnx/dialect.h"
#include "core/formats/onnx/operators/classical_fields.h"

#include <cmath>

namespace graphstep {
namespace {

/// In the order of TreeEnsemble's numbers.
enum class BranchMode : std::uint8_t { AtMost, Below, AtLeast, Above, Equal, NotEqual, Member, Leaf };

/// Reads the parallel lists of one node.
class ForestBuilder {
public:
    explicit ForestBuilder(NodeReader& reader) : m_reader(reader) {}

    /// From `name`, or from the tensor that holds it in float64. An absent list is empty, unless `count` is given.
    Tensor list(const std::string& name, std::optional<std::size_t> count = std::nullopt) const {
        const AttributeValue* wide = m_reader.attribute(name + "_as_tensor");
        const AttributeValue* plain = m_reader.attribute(name);
        const Tensor found = listedTensor(wide ? wide : plain);
        if (count && found.count() != *count) throw Error("'{}' has {} entries, not {}", name, found.count(), *count);
        return found ? found : Tensor::list(Ints());
    }
    Ints missingGoesTrue(std::size_t count) const {
        const std::string name = "nodes_missing_value_tracks_true";
        return list(name).count() == 0 ? Ints(count) : list(name, count).integers();
    }

    void addBranch(std::int64_t feature, double threshold, BranchMode mode, bool missingIsTrue, std::int64_t ifTrue,
                   std::int64_t ifFalse) {
        using enum BranchMode;
        forest.features.push_back(feature);
        forest.thresholds.push_back(threshold);
        for (const bool holds :
             {mode == AtMost || mode == Below || mode == NotEqual, mode == AtMost || mode == AtLeast || mode == Equal,
              mode == AtLeast || mode == Above || mode == NotEqual, missingIsTrue || mode == NotEqual})
            forest.next.push_back(holds ? ifTrue : ifFalse);
    }
    void addLeaf() {
        const auto self = std::ssize(forest.features);
        addBranch(0, 0, BranchMode::Equal, false, self, self);
    }
    /// Once all nodes are there.
    void setTargets(std::int64_t targets) {
        if (targets < 1) throw Error("it cannot have {} targets", targets);
        requireAtMost(elementCount(Ints{std::ssize(forest.features), targets}), "scores in its leaves",
                      std::size_t{1} << 27);
        forest.targets = targets;
        forest.scores.assign(forest.features.size() * targets, std::nan(""));
    }
    void addScore(std::int64_t node, std::int64_t target, double weight) {
        if (target < 0 || target >= forest.targets) throw Error("there is no target {}", target);
        double& score = forest.scores.at(node * forest.targets + target);
        score = std::isnan(score) ? weight : score + weight;
    }
    std::shared_ptr<const Forest> finish() {
        forest.measure();
        return std::make_shared<const Forest>(std::move(forest));
    }

    Forest forest;

private:
    NodeReader& m_reader;
};

/// The form in which each node has a tree's id and its own. `scored` is "class" or "target".
std::shared_ptr<const Forest> readForestByIds(NodeReader& reader, const std::string& scored, std::int64_t targets,
                                              bool asOneTarget) {
    using enum BranchMode;
    static const auto modes = names<BranchMode>({{"BRANCH_LEQ", AtMost},
                                                 {"BRANCH_LT", Below},
                                                 {"BRANCH_GTE", AtLeast},
                                                 {"BRANCH_GT", Above},
                                                 {"BRANCH_EQ", Equal},
                                                 {"BRANCH_NEQ", NotEqual},
                                                 {"LEAF", Leaf}});
    ForestBuilder builder(reader);
    const Ints trees = builder.list("nodes_treeids").integers();
    const auto column = [&](const char* name) { return builder.list(name, trees.size()); };
    const Ints ids = column("nodes_nodeids").integers();
    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> places;
    for (std::size_t at = 0; at < trees.size(); ++at) {
        if (at == 0 || trees[at] != trees[at - 1]) builder.forest.roots.push_back(static_cast<std::int64_t>(at));
        if (!places.try_emplace({trees[at], ids[at]}, at).second)
            throw Error("tree {} has node {} twice", trees[at], ids[at]);
    }
    const auto placeOf = [&](std::int64_t tree, std::int64_t id) {
        const auto found = places.find({tree, id});
        if (found == places.end()) throw Error("tree {} has no node {}", tree, id);
        return found->second;
    };
    const Tensor kinds = column("nodes_modes");
    if (kinds.dtype() != DType::String) throw Error("'nodes_modes' must be a list of strings");
    const Ints features = column("nodes_featureids").integers();
    const Reals thresholds = column("nodes_values").reals();
    const Ints ifTrue = column("nodes_truenodeids").integers();
    const Ints ifFalse = column("nodes_falsenodeids").integers();
    const Ints missing = builder.missingGoesTrue(trees.size());
    for (std::size_t at = 0; at < trees.size(); ++at)
        if (const BranchMode mode = modes.decode(kinds.strings()[at]); mode == Leaf)
            builder.addLeaf();
        else
            builder.addBranch(features[at], thresholds[at], mode, missing[at] != 0, placeOf(trees[at], ifTrue[at]),
                              placeOf(trees[at], ifFalse[at]));
    builder.setTargets(targets);
    const Reals weights = builder.list(scored + "_weights").reals();
    const Ints leafTrees = builder.list(scored + "_treeids", weights.size()).integers();
    const Ints leafIds = builder.list(scored + "_nodeids", weights.size()).integers();
    const Ints leafTargets = builder.list(scored + "_ids", weights.size()).integers();
    for (std::size_t at = 0; at < weights.size(); ++at)
        builder.addScore(placeOf(leafTrees[at], leafIds[at]), asOneTarget ? 0 : leafTargets[at], weights[at]);
    return builder.finish();
}

void readOffsets(NodeReader& reader, TreeEnsemble& op) {
    op.offsets = ForestBuilder(reader).list("base_values").reals();
    // A binary classifier may state its one offset for both labels.
    if (op.labels.count() == 2 && op.forest->targets == 1 && op.offsets.size() == 2) op.offsets.pop_back();
    if (!op.offsets.empty() && op.offsets.size() != op.forest->targets)
        throw Error("it has {} base values for {} targets", op.offsets.size(), op.forest->targets);
}

void readTreeRegressor(NodeReader& reader, TreeEnsemble& op) {
    op.forest = readForestByIds(reader, "target", toInteger(detail::spellingAt(reader, attribute("n_targets"))), false);
    readOffsets(reader, op);
}

void readTreeClassifier(NodeReader& reader, TreeEnsemble& op) {
    const ForestBuilder lists(reader);
    const Tensor texts = lists.list("classlabels_strings");
    const Tensor numbers = lists.list("classlabels_int64s");
    op.labels = texts.count() > 0 ? texts : numbers;
    const Ints classes = lists.list("class_ids").integers();
    const bool isBinary =
        op.labels.count() == 2 && std::ranges::adjacent_find(classes, std::not_equal_to()) == classes.end();
    op.scoresProbability =
        isBinary && std::ranges::all_of(lists.list("class_weights").reals(), [](double weight) { return weight >= 0; });
    op.forest = readForestByIds(reader, "class", isBinary ? 1 : op.labels.count(), isBinary);
    readOffsets(reader, op);
}

/// The form in which branches and leaves are numbered apart. A test of membership becomes a chain of equalities.
void readForestByPlaces(NodeReader& reader, TreeEnsemble& op) {
    ForestBuilder builder(reader);
    const Ints features = builder.list("nodes_featureids").integers();
    const auto column = [&](const char* name) { return builder.list(name, features.size()); };
    const Reals weights = builder.list("leaf_weights").reals();
    const auto childrenOf = [&](const char* ids, const char* areLeaves) {
        Ints children = column(ids).integers();
        for (std::size_t at = 0; const std::int64_t isLeaf : column(areLeaves).integers()) {
            if (children[at] < 0 || children[at] >= (isLeaf != 0 ? std::ssize(weights) : std::ssize(features)))
                throw Error("a tree refers to a node that does not exist");
            children[at++] += isLeaf != 0 ? std::ssize(features) : 0;
        }
        return children;
    };
    const Ints ifTrue = childrenOf("nodes_truenodeids", "nodes_trueleafs");
    const Ints ifFalse = childrenOf("nodes_falsenodeids", "nodes_falseleafs");
    const Reals splits = column("nodes_splits").reals();
    const Ints modes = column("nodes_modes").integers();
    const Ints missing = builder.missingGoesTrue(features.size());
    const Reals members = builder.list("membership_values").reals();
    std::vector<std::pair<std::size_t, double>> chained;
    auto member = members.begin();
    const auto nextChained = [&] { return std::ssize(features) + std::ssize(weights) + std::ssize(chained); };
    Ints chainedFalse;
    for (std::size_t at = 0; at < features.size(); ++at) {
        if (modes[at] < 0 || modes[at] > static_cast<int>(BranchMode::Member))
            throw Error("there is no mode {}", modes[at]);
        if (static_cast<BranchMode>(modes[at]) != BranchMode::Member) {
            builder.addBranch(features[at], splits[at], static_cast<BranchMode>(modes[at]), missing[at] != 0,
                              ifTrue[at], ifFalse[at]);
            continue;
        }
        // Each set ends in NaN.
        const auto end = std::find_if(member, members.end(), [](double value) { return std::isnan(value); });
        if (end == member) throw Error("a set of members is empty");
        builder.addBranch(features[at], *member, BranchMode::Equal, missing[at] != 0, ifTrue[at],
                          member + 1 == end ? ifFalse[at] : nextChained());
        while (++member != end) {
            chained.emplace_back(at, *member);
            chainedFalse.push_back(member + 1 == end ? ifFalse[at] : nextChained());
        }
        if (member != members.end()) ++member;
    }
    for (std::size_t leaf = 0; leaf < weights.size(); ++leaf) builder.addLeaf();
    for (std::size_t link = 0; const auto& [at, value] : chained)
        builder.addBranch(features[at], value, BranchMode::Equal, false, ifTrue[at], chainedFalse[link++]);
    builder.setTargets(toInteger(detail::spellingAt(reader, attribute("n_targets"))));
    for (std::int64_t leaf = 0; const std::int64_t target : builder.list("leaf_targetids", weights.size()).integers()) {
        builder.addScore(std::ssize(features) + leaf, target, weights[leaf]);
        ++leaf;
    }
    builder.forest.roots = builder.list("tree_roots").integers();
    op.forest = builder.finish();
}

}  // namespace

void bindOnnxTrees(Dialect& onnx) {
    using enum TreeEnsemble::Aggregate;
    const auto aggregates = names<TreeEnsemble::Aggregate>({{"AVERAGE", Average},
                                                            {"SUM", Sum},
                                                            {"MIN", Min},
                                                            {"MAX", Max},
                                                            {"0", Average},
                                                            {"1", Sum},
                                                            {"2", Min},
                                                            {"3", Max}});
    const auto bind = [&](const char* type, const TreeEnsemble& preset) {
        return onnx.bind(type, preset)
            .domain(classicalDomain)
            .readOnly()
            .ignore({"nodes_hitrates", "nodes_hitrates_as_tensor"})
            .field(&TreeEnsemble::transform, attribute("post_transform").optional(), scoreTransforms());
    };
    bind("TreeEnsembleClassifier", {}).outputs({"Y", "Z"}).custom(readTreeClassifier);
    bind("TreeEnsembleRegressor", {})
        .field(&TreeEnsemble::aggregate, attribute("aggregate_function").optional(), aggregates)
        .custom(readTreeRegressor);
    bind("TreeEnsemble", {.scoreType = DType::Unknown})
        .field(&TreeEnsemble::aggregate, attribute("aggregate_function").optional(), aggregates)
        .custom(readForestByPlaces);
}

}  // namespace graphstep
