#include "tests/fuzz/seeds.h"

#include "core/formats/nnvm/mxnet_params.h"
#include "core/formats/nnvm/tvm_params.h"
#include "core/formats/onnx/schema.h"
#include "core/formats/onnx/tensor_writer.h"
#include "core/formats/tensors/tensor_files.h"
#include "core/ir/error.h"
#include "passes/correct_layout.h"
#include "passes/infer_shape.h"
#include "passes/rewritten_model.h"
#include "tests/fuzz/generator.h"

#include <fstream>

namespace graphstep::fuzz {
namespace {

constexpr const char* describedGraphs[] = {
    R"("inputs": {"x": {"dtype": "float32", "shape": ["batch", 2, 4, 4], "layout": "NCHW"}}, "version": 17,
    "weights": {"w": {"dtype": "float32", "shape": [2, 2, 1, 1], "data": [1, 2, 3, 4]}, "s": {"dtype": "int64", "data": [0, -1]}},
    "nodes": [{"name": "c", "op": "Conv", "inputs": {"X": "x", "W": "w"}, "attrs": {"pads": [1, 1, 1, 1]}},
              {"name": "r", "op": "Relu", "inputs": ["c"]}, {"name": "a", "op": "Add", "inputs": ["r", "c"]},
              {"name": "p", "op": "MaxPool", "inputs": ["a"], "attrs": {"kernel_shape": [2, 2], "strides": [2, 2]}},
              {"name": "f", "op": "Reshape", "inputs": ["p", "s"]}], "outputs": ["f"])",
    R"("inputs": {"x": {"dtype": "float32", "shape": ["n", "2 * m + 1"]}},
    "weights": {"i": {"dtype": "int64", "data": [1, 0]}},
    "nodes": [{"name": "s", "op": "Shape", "inputs": ["x"]}, {"name": "g", "op": "Gather", "inputs": ["s", "i"]},
              {"name": "d", "op": "Mul", "inputs": ["g", "i"]}, {"name": "r", "op": "Reshape", "inputs": ["x", "g"]},
              {"name": "z", "op": "NonZero", "inputs": ["r"]}, {"name": "k", "op": "ConstantOfShape", "inputs": ["d"],
               "attrs": {"value": {"dtype": "int8", "data": [3]}}}], "outputs": ["z", "k"])",
    R"("inputs": {"x": {"dtype": "float32", "shape": [2]}, "c": {"dtype": "bool", "shape": []}},
    "nodes": [{"name": "y", "op": "If", "inputs": ["c"], "attrs": {
        "then_branch": {"graph": {"captures": ["x"], "nodes": [{"name": "a", "op": "Neg", "inputs": ["x"]}], "outputs": ["a"]}},
        "else_branch": {"graph": {"captures": ["x"], "nodes": [{"name": "b", "op": "Concat", "inputs": ["x", "x"], "attrs": {"axis": 0}}], "outputs": ["b"]}}}}],
    "outputs": ["y"])",
    R"("inputs": {"x": {"dtype": "float32", "shape": [2]}}, "weights": {"n": {"dtype": "int64", "shape": [], "data": [3]}},
    "nodes": [{"name": "y", "op": "Loop", "inputs": ["n", null, "x"], "outputs": 2, "attrs": {"body": {"graph": {
        "inputs": {"i": {"dtype": "int64", "shape": []}, "c": {"dtype": "bool", "shape": []}, "s": {"dtype": "float32"}},
        "nodes": [{"name": "t", "op": "Add", "inputs": ["s", "s"]}], "outputs": ["c", "t", "t"]}}}}], "outputs": ["y", "y:1"])",
    R"("inputs": {"s": {"dtype": "float32", "shape": [2]}, "x": {"dtype": "float32", "shape": [3, 2]}},
    "nodes": [{"name": "y", "op": "Scan", "inputs": ["s", "x"], "outputs": ["last", "all"], "attrs": {"num_scan_inputs": 1,
        "scan_input_axes": [0], "scan_output_axes": [1], "scan_output_directions": [1], "body": {"graph": {
        "inputs": {"a": {"dtype": "float32"}, "b": {"dtype": "float32"}},
        "nodes": [{"name": "t", "op": "Mul", "inputs": ["a", "b"]}], "outputs": ["t", "t"]}}}}], "outputs": ["last", "all"])",
    R"("inputs": {"x": {"dtype": "float32", "shape": [3, 2]}, "q": {"items": {"dtype": "float32", "shape": [2]}}},
    "weights": {"i": {"dtype": "int64", "shape": [], "data": [1]}},
    "nodes": [{"name": "s", "op": "SplitToSequence", "inputs": ["x"]}, {"name": "e", "op": "SequenceErase", "inputs": ["s", "i"]},
              {"name": "a", "op": "SequenceAt", "inputs": ["e", "i"]}, {"name": "n", "op": "SequenceInsert", "inputs": ["e", "a"]},
              {"name": "m", "op": "SequenceMap", "inputs": ["n"], "attrs": {"body": {"graph": {"inputs": {"a": {"dtype": "float32"}},
                  "nodes": [{"name": "b", "op": "Abs", "inputs": ["a"]}], "outputs": ["b"]}}}},
              {"name": "o", "op": "Optional", "inputs": ["m"]}, {"name": "g", "op": "OptionalGetElement", "inputs": ["o"]},
              {"name": "c", "op": "ConcatFromSequence", "inputs": ["g"], "attrs": {"axis": 0, "new_axis": 1}}], "outputs": ["c", "q"])",
    R"("inputs": {"x": {"dtype": "float32", "shape": [2]}}, "opsets": {"local": 1},
    "functions": {"F": {"inputs": {"a": {}}, "nodes": [{"name": "b", "op": "Elu", "inputs": ["a"], "attrs": {"alpha": 0.5}}], "outputs": ["b"]},
                  "G": {"inputs": {"a": {}}, "nodes": [{"name": "b", "op": "local.F", "function": "F", "inputs": ["a"]}], "outputs": ["b"]}},
    "nodes": [{"name": "y", "op": "local.G", "function": "G", "inputs": ["x"]}], "outputs": ["y"])",
    R"("inputs": {"l": {"dtype": "int32", "shape": []}, "r": {"dtype": "int32", "shape": []}}, "metadata": {"note": ["a", "b"]},
    "blocks": {"A": {"nodes": [{"name": "n", "op": "Neg", "inputs": ["l"]}], "outputs": {"o": "n"}},
               "B": {"nodes": [{"name": "a", "block": "A"}, {"name": "b", "block": "A", "inputs": {"l": "r"}},
                               {"name": "d", "op": "Div", "inputs": ["a.o", "b.o"]}], "outputs": {"o": "d"}}},
    "nodes": [{"name": "p", "block": "B"}, {"name": "u", "op": "Abs", "inputs": ["l"]},
              {"name": "v", "op": "Abs", "inputs": ["r"], "after": ["u"]}], "outputs": ["p.o"])",
    R"x("inputs": {"x": {"dtype": "float32", "shape": [1, "h", 6, 2]}}, "weights": {"k": {"dtype": "int64", "data": [2]}},
    "operators": {"U": {"inputs": ["X", "K?", "rest*"], "attrs": {"by": [1, 2], "c": null}, "layouts": {"X": "NHWC", "Y": "NHWC"},
                        "outputs": {"Y": {"dtype": "X", "shape": ["X[0]", "X[1] // by[1]", "max(X[-2], K_values[0])", "c"]}, "Z?": {"shape": "X"}}}},
    "nodes": [{"name": "y", "op": "U", "inputs": ["x", "k"], "attrs": {"c": 3}}], "outputs": ["y"])x",
    R"x("dialect": "mxnet", "version": 10900, "inputs": {"x": {"dtype": "float32", "shape": [1, 2, 4, 4]}, "w": {}, "b": {}, "f": {}},
    "nodes": [{"name": "c", "op": "Convolution", "inputs": ["x", "w", "b"], "attrs": {"kernel": "(3, 3)", "num_filter": "2"}},
              {"name": "s", "op": "SliceChannel", "inputs": ["c"], "outputs": 2, "attrs": {"num_outputs": "2"}},
              {"name": "d", "op": "FullyConnected", "inputs": ["s:1", "f"], "attrs": {"num_hidden": "3", "no_bias": "True"}, "after": ["c"]}],
    "outputs": ["d", "s"])x",
    R"x("dialect": "nnvm", "inputs": {"x": {"dtype": "float32", "shape": [1, 2, 4, 4]}, "w": {}, "b": {}},
    "nodes": [{"name": "c", "op": "conv2d", "inputs": ["x", "w", "b"], "attrs": {"kernel_size": "(3, 3)", "channels": "2"}},
              {"name": "f", "op": "flatten", "inputs": ["c"]}], "outputs": ["f"])x",
    R"("dialect": "tensorflow", "inputs": {"x": {"dtype": "int32", "shape": []}, "c": {"dtype": "bool", "shape": []}},
    "nodes": [{"name": "w", "op": "While", "inputs": ["x"], "outputs": 1, "attrs": {"T": ["DT_INT32"],
        "cond": {"graph": {"inputs": {"a": {"dtype": "int32"}}, "weights": {"n": {"dtype": "int32", "shape": [], "data": [3]}},
                           "nodes": [{"name": "l", "op": "Less", "inputs": ["a", "n"], "outputs": ["l:z:0"]}], "outputs": ["l:z:0"]}},
        "body": {"graph": {"inputs": {"a": {"dtype": "int32"}}, "weights": {"n": {"dtype": "int32", "shape": [], "data": [1]}},
                           "nodes": [{"name": "s", "op": "AddV2", "inputs": ["a", "n"], "outputs": ["s:z:0"]}], "outputs": ["s:z:0"]}}}},
              {"name": "i", "op": "If", "inputs": ["c", "w"], "outputs": 1, "attrs": {"Tout": ["DT_INT32"],
        "then_branch": {"graph": {"inputs": {"a": {"dtype": "int32"}}, "nodes": [], "outputs": ["a"]}},
        "else_branch": {"graph": {"inputs": {"a": {"dtype": "int32"}}, "nodes": [], "outputs": ["a"]}}}}], "outputs": ["i"])",
    R"("dialect": "tensorflow", "inputs": {"x": {"dtype": "float32", "shape": [2]}, "c": {"dtype": "bool", "shape": []}},
    "nodes": [{"name": "e", "op": "Enter", "inputs": ["x"]}, {"name": "m", "op": "Merge", "inputs": ["e", "n"], "attrs": {"N": 2}},
              {"name": "l", "op": "LoopCond", "inputs": ["c"]}, {"name": "s", "op": "Switch", "inputs": ["m", "l"]},
              {"name": "b", "op": "Neg", "inputs": ["s:1"], "after": ["l"]}, {"name": "n", "op": "NextIteration", "inputs": ["b"]},
              {"name": "y", "op": "Exit", "inputs": ["s"]}], "outputs": ["y"])",
    R"("dialect": "tflite", "inputs": {"x": {"dtype": "int32", "shape": []}},
    "nodes": [{"name": "w", "op": "WHILE", "inputs": ["x"], "outputs": 1, "attrs": {
        "cond_subgraph": {"graph": {"inputs": {"a": {"dtype": "int32", "shape": []}}, "weights": {"n": {"dtype": "int32", "shape": [], "data": [3]}},
                                    "nodes": [{"name": "l", "op": "LESS", "inputs": ["a", "n"]}], "outputs": ["l"], "tensors": {"l": {"dtype": "bool"}}}},
        "body_subgraph": {"graph": {"inputs": {"a": {"dtype": "int32", "shape": []}}, "weights": {"n": {"dtype": "int32", "shape": [], "data": [1]}},
                                    "nodes": [{"name": "s", "op": "ADD", "inputs": ["a", "n"]}], "outputs": ["s"], "tensors": {"s": {"dtype": "int32"}}}}}}],
    "outputs": ["w"])",
    R"("dialect": "tflite", "inputs": {"x": {"dtype": "float32", "shape": [1, 2, 2, 1]}},
    "weights": {"w": {"dtype": "int8", "shape": [2, 1, 1, 1], "data": [3, -4]}, "b": {"dtype": "int32", "data": [1, 2]}},
    "nodes": [{"name": "q", "op": "QUANTIZE", "inputs": ["x"], "attrs": {"output0.dtype": "int8", "output0.scale": 0.5}},
              {"name": "c", "op": "CONV_2D", "inputs": ["q", "w", "b"], "attrs": {"padding": "SAME", "stride_w": 1, "stride_h": 1,
               "input0.scale": 0.5, "input1.scale": [0.1, 0.2], "input1.zero_point": [0, 0], "input2.scale": [0.05, 0.1],
               "input2.zero_point": [0, 0], "output0.dtype": "int8", "output0.scale": 0.25, "output0.zero_point": 3}},
              {"name": "r", "op": "RELU", "inputs": ["c"]}], "outputs": ["r"],
    "tensors": {"r": {"dtype": "int8", "quantization": {"scale": 0.125, "zero_point": -128}}})",
};

std::string takeFile(const std::filesystem::path& path) {
    std::string bytes(mapFile(path).text());
    std::filesystem::remove(path);
    return bytes;
}

/// Each also in another layout, for the records that only a rewritten graph has.
std::vector<Model> describedModels(const std::filesystem::path& folder) {
    std::vector<Model> models;
    for (const std::string& text : describedSeeds()) {
        writeFile(folder / "seed.graph.json", text);
        const Model model = loadModel(folder / "seed.graph.json");
        const Revision inferred(inferShape(model.graph));
        models.push_back(model);
        models.push_back(
            rewrittenModel(model, Revision(correctLayout(inferred, {.to = Layout("NHWC"), .rules = model.rules}))));
    }
    return models;
}

std::string sparseMxnetParams() {
    std::string bytes;
    const auto add = [&]<class T>(std::initializer_list<T> numbers) {
        bytes.append(reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(T));
    };
    const auto addShape = [&](std::initializer_list<std::int64_t> extents) {
        add({static_cast<std::int32_t>(extents.size())});
        add(extents);
    };
    add({0x112L, 0L, 1L});
    add({0xF993FAC9U, 2U});  // In compressed rows.
    addShape({1});
    addShape({1, 2});
    add({1, 0, 0, 6});  // The device, float32, and int64 row starts.
    addShape({2});
    add({6});
    addShape({1});
    add({1.F});
    add({0L, 1L, 1L, 0L});  // The row starts, the column, and no names.
    return bytes;
}

}  // namespace

void writeFile(const std::filesystem::path& path, std::string_view bytes) {
    std::filesystem::remove(path);  // The old file may still be mapped.
    std::ofstream(path, std::ios::binary) << bytes;
}

Strings describedSeeds() {
    Strings texts;
    for (const char* members : describedGraphs) texts.push_back(fmt::format("{{\"graphstep\": 1, {}}}", members));
    return texts;
}

Strings exportedSeeds(const Strings& dialects, int attempts, const std::filesystem::path& folder) {
    std::vector<Model> models = describedModels(folder);
    for (const std::string& recipe : recipeForEachRow(attempts)) models.push_back(modelOfRecipe(recipe));
    Strings files;
    for (const Model& model : models) {
        if (!dialects.empty() && std::ranges::count(dialects, model.graph->dialect) == 0) continue;
        try {
            // TFLite wants the type of every tensor.
            const Model typed = rewrittenModel(model, Revision(inferShape(model.graph)));
            const ExportReport report = exportModel(typed, folder / (dialects.empty() ? "seed.graph.json" : "seed"));
            files.push_back(std::string(mapFile(report.files.front()).text()));
            for (const auto& file : report.files) std::filesystem::remove(file);
        } catch (const Error&) {
            continue;  // The format cannot spell it.
        }
    }
    return files;
}

Strings tensorSeeds(const std::filesystem::path& folder) {
    const Tensor numbers = Tensor::of<float>({2, 3}, {0, 1, 2, 3, 4, 5});
    const Tensor words = Tensor::ofStrings({2}, {"é", "word"});
    Strings files{sparseMxnetParams()};
    for (const Tensor& tensor :
         {numbers, numbers.cast(DType::Bool), numbers.cast(DType::Int64), numbers.cast(DType::Int4), words}) {
        const std::vector<NamedTensor> named{{"a", tensor}};
        files.push_back(onnx::inlineTensor(tensor).bytes(onnx::tensor_field::Name, "a").text());
        for (const std::string_view name : {"seed.npy", "seed.npz", "seed.safetensors"}) {
            if (tensor.dtype() == DType::String && name.ends_with("safetensors")) continue;
            writeTensors(folder / name, named);
            files.push_back(takeFile(folder / name));
        }
    }
    const std::vector<NamedWeight> arrays{{"arg:a", Weight::holding(numbers)},
                                          {"b", Weight::holding(Tensor::scalar(true))}};
    for (const bool tvm : {true, false}) {
        AtomicFile file(folder / "seed.params");
        tvm ? writeTvmParams(file, arrays) : writeMxnetParams(file, arrays, true);
        file.commit();
        files.push_back(takeFile(folder / "seed.params"));
    }
    return files;
}

Strings expressionSeeds() {
    return {"(h + 31) // 32\nh",
            "max(a, 2 * b) - min(a % 4, 3)\n(a * b + b) // b",
            "((w - 3) // 2 + 1) * 2\nw - w % 2",
            "-n * n // (m + 1)\n9223372036854775807 * n",
            "X[0] * k[1]\nX_values[-1] + k",
            "NCHW\nNHWC",
            "NCHW16c\nNHWC4c",
            "OIHW2i4o\n__undef__",
            "(3L, -1, None)\n[0.5, 1e-3]"};
}

}  // namespace graphstep::fuzz
