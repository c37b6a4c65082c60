#include "tests/fuzz/targets.h"

#include "core/formats/nnvm/weight_files.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "core/ops/inference.h"
#include "core/ops/shape_rule.h"
#include "tests/fuzz/bundles.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/generator.h"
#include "tests/fuzz/seeds.h"

namespace graphstep::fuzz {
namespace {

using std::filesystem::path;

path writeOneFile(std::string_view input, const path& folder) {
    writeFile(folder / "model", input);
    return folder / "model";
}

template <auto write = writeOneFile>
void openModel(std::string_view input, const path& folder) {
    Model model;
    allowingRefusal([&] { model = loadModel(write(input, folder)); });
    if (model.graph) exercise(model, folder);
}

void openTensors(std::string_view input, const path& folder) {
    constexpr std::int64_t mostElementsLoaded = 1 << 20;
    const path file = folder / "tensors.pb";
    writeFile(file, input);
    allowingRefusal([&] {
        for (const NamedWeight& array : readWeightFile(file)) array.weight->loadIfSmall(mostElementsLoaded);
    });
    allowingRefusal([&] {
        const std::vector<NamedTensor> tensors = readTensors(file);
        for (const NamedTensor& named : tensors) allowingRefusal([&] { named.tensor.reals(); });
        writeTensors(folder / "copy.npz", tensors);
        std::filesystem::remove(folder / "copy.npz");
    });
}

/// What is proved of an expression must hold at any sizes, and its text must read back as itself.
void checkDim(const Dim& dim) {
    if (!dim.known()) return;
    Dim reread;
    allowingRefusal([&] { reread = Dim::parse(dim.text()); });
    for (const std::int64_t size : {1, 2, 7, 64}) {
        const auto valueOf = [&](const Dim& each) {
            return each.substituted([&](const std::string& name) { return Dim(size + (name.front() & 3)); }).constant();
        };
        const auto value = valueOf(dim);
        if (!value) continue;
        if (value < dim.lowerBound().value_or(*value) || value > dim.upperBound().value_or(*value))
            throw std::logic_error(fmt::format("{} is {}, outside its bounds", dim.text(), *value));
        if (valueOf(reread).value_or(*value) != value)
            throw std::logic_error(fmt::format("{} reads back as something else", dim.text()));
    }
}

void readDims(std::string_view first, std::string_view second) {
    const Dim a = Dim::parse(first);
    checkDim(a);
    const Dim b = Dim::parse(second);
    compare(a, b);
    isAtMost(a, b);
    for (const Dim& dim : {a - b, a * b, ceilDiv(a, b), floorMod(a, b), min(a, b)}) checkDim(dim);
}

void applyRule(std::string_view first, std::string_view second) {
    const ShapeRule rule{.ports = {{{"X"}}, {{"Y"}}},
                         .defaults = {{"k", Ints{2, 3}}},
                         .outputs = {{.sizes = Strings{std::string(first), std::string(second)}}}};
    for (const std::string& size : *rule.outputs.front().sizes) rule.check(size);
    const OperatorPtr op = makeOperator(RuledOperator{std::make_shared<const ShapeRule>(rule), rule.defaults});
    inferOutputs(*op, {Fact::of(Tensor::list(Ints{4, -5}))});
    inferOutputs(*op, {{DType::Float32, Shape{Dim::symbol("n"), 8}}});
}

void changeLayout(std::string_view first, std::string_view second) {
    const LayoutChange change{Layout(first), Layout(second)};
    Shape shape;
    for (const Layout::Entry& entry : change.from.entries()) shape.emplace_back(entry.isBlock() ? entry.factor : 48);
    change.text();
    change.permutation();
    change.inverse().apply(change.apply(shape));
    change.movesElements(shape);
}

/// Two lines, tried as each of the small languages.
void readExpressions(std::string_view input, const path&) {
    const std::string_view first = input.substr(0, input.find('\n'));
    const std::string_view second = input.substr(std::min(first.size() + 1, input.size()));
    for (const auto read : {readDims, applyRule, changeLayout}) allowingRefusal([&] { read(first, second); });
    allowingRefusal([&] { toTensor(std::string(first)); });
}

Strings graphJsonSeeds(int attempts, const path& folder) {
    Strings seeds = describedSeeds();
    std::ranges::move(exportedSeeds({}, attempts, folder), std::back_inserter(seeds));
    return seeds;
}

}  // namespace

const std::vector<Target>& targets() {
    static const std::vector<Target> all = {
        {"tensors", openTensors, [](int, const path& folder) { return tensorSeeds(folder); }, mutateNumber},
        {"expressions", readExpressions, [](int, const path&) { return expressionSeeds(); }},
        {"operators", [](std::string_view input, const path& folder) { exercise(modelOfRecipe(input), folder); },
         [](int attempts, const path&) { return recipeForEachRow(attempts); }},
        {"onnx", openModel<>, std::bind_front(exportedSeeds, Strings{"onnx"}), mutateProtobuf},
        {"graphdef", openModel<>, std::bind_front(exportedSeeds, Strings{"tensorflow"}), mutateProtobuf},
        {"tflite", openModel<>, std::bind_front(exportedSeeds, Strings{"tflite"}), mutateNumber},
        {"nnvm", openModel<>, std::bind_front(exportedSeeds, Strings{"mxnet", "nnvm"}), mutateJson},
        {"graph-json", openModel<>, graphJsonSeeds, mutateJson},
        {"pt2", openModel<writeProgram>, [](int, const path&) { return programSeeds(); }, mutateJson},
        {"savedmodel", openModel<writeSavedModel>, [](int, const path&) { return savedModelSeeds(); }, mutateProtobuf},
        {"pbtxt", openModel<>, [](int, const path&) { return textGraphSeeds(); }, mutateJson},
        {"containers", openModel<>, [](int, const path& folder) { return containerSeeds(folder); }, mutateNumber},
    };
    return all;
}

}  // namespace graphstep::fuzz
