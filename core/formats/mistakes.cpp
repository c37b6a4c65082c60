#include "core/formats/mistakes.h"

#include "core/formats/tensorflow/tensorflow.h"
#include "core/formats/tensors/safetensors.h"

#include <algorithm>

namespace graphstep {

std::string whyNotAModel(const std::filesystem::path& path, std::string_view bytes) {
    using namespace std::string_view_literals;
    if (bytes.empty()) return "the file is empty";
    const std::string_view head = bytes.substr(0, 1024);
    std::string lower(head);
    std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const auto mentions = [&](std::string_view text) { return lower.find(text) != lower.npos; };
    const auto firstVisible = head.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    const char opener = firstVisible == head.npos ? ' ' : head[firstVisible];
    const bool isZip = head.starts_with("PK\3\4");
    const bool isPickle = head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
    const auto extension = path.extension();

    if (head.starts_with("version https://git-lfs"))
        return "is a Git LFS pointer, not the model itself; fetch the model with 'git lfs pull'";
    if (opener == '<' && (mentions("<!doctype html") || mentions("<html") || mentions("<head")))
        return "is a saved web page (HTML), not a model; download the raw file instead";
    if (auto relative = whyNotAFrozenGraph(path, bytes)) return *relative;
    if (looksLikeSafetensors(bytes) || head.starts_with("\x93NUMPY") || (isZip && mentions(".npy")))
        return "holds tensors but no graph; open the model that these weights or inputs belong to";
    if (head.starts_with("\x12\x01\0\0\0\0\0\0"sv) || head.starts_with("\xB7\x9C\x04\x05\x4F\x8D\xE5\xF7"))
        return "holds weights but no graph; open the graph's .json file, and the weights beside it are found";
    if ((isZip && (mentions(".pkl") || extension == ".pt" || extension == ".pth")) || isPickle)
        return "is a PyTorch checkpoint or another Python pickle, which only Python can read; convert it with "
               "torch.onnx.export";
    if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) return "is text in UTF-16; save it as UTF-8";
    if (opener == '{' && mentions("\"operators\""))
        return "holds shape rules but no graph; open the model, and give this file with --rules";
    if (opener != '{' && mentions("\"graphstep\":"))
        return "has text before its opening brace; a .graph.json is plain JSON, without comments";
    if (head.starts_with("GGUF")) return "is a GGUF file, which holds weights but no graph";
    if (isZip || head.starts_with("\x1F\x8B")) return "is an archive; unpack it and open the model inside";
    if (extension == ".data" || extension == ".onnx_data")
        return "holds a model's external data but no graph; open the .onnx file beside it";
    if (head.find_first_not_of('\0') == head.npos)
        return "starts with nothing but zeros, as an unfinished download does";
    if (opener == '{' || opener == '[')
        return "is not a recognised model: it is JSON, but has neither \"graphstep\" nor NNVM's \"nodes\" in it";
    return "is not a recognised model: graphstep reads ONNX, TensorFlow, TFLite, MXNet and NNVM graphs, and "
           ".graph.json";
}

}  // namespace graphstep
