#include "core/formats/mistakes.h"

#include "core/formats/tensorflow/tensorflow.h"
#include "core/formats/tensors/safetensors.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

namespace graphstep {
namespace {

/// The first bytes of a file, by which its kind shows.
struct FileStart {
    explicit FileStart(std::string_view bytes) : head(bytes.substr(0, 1024)), lower(head) {
        std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
        const auto firstVisible = head.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
        opener = firstVisible == head.npos ? ' ' : head[firstVisible];
    }

    bool mentions(std::string_view text) const { return lower.find(text) != lower.npos; }
    bool isZip() const { return head.starts_with("PK\3\4"); }
    bool isPickle() const {
        const bool bare = head.size() > 1 && head[0] == '\x80' && head[1] >= 2 && head[1] <= 5;
        return (bare && !looksLikeSafetensors(head)) || (isZip() && mentions("/data.pkl"));
    }

    std::string_view head;
    std::string lower;
    char opener;
};

std::optional<std::string> whyNotDownloaded(std::string_view bytes) {
    if (bytes.empty()) return "the file is empty";
    if (FileStart(bytes).head.find_first_not_of('\0') == bytes.npos)
        return "starts with nothing but zeros, as an unfinished download does";
    return whyOnlyAStandIn(bytes);
}

}  // namespace

std::optional<std::string> whyOnlyAStandIn(std::string_view bytes) {
    const FileStart start(bytes);
    if (bytes.starts_with("version https://git-lfs"))
        return "is a Git LFS pointer, not the file itself; fetch the file with 'git lfs pull'";
    if (start.opener == '<' && (start.mentions("<!doctype html") || start.mentions("<html") || start.mentions("<head")))
        return "is a saved web page (HTML); download the raw file instead";
    if ((start.opener == '<' && start.mentions("<error>")) || bytes.starts_with("{\"error\":") ||
        bytes.starts_with("Entry not found") || bytes.starts_with("404: Not Found"))
        return "is a web server's error message, saved in the file's place; download the file again";
    return std::nullopt;
}

std::string_view downloadHint(std::string_view bytes) {
    constexpr std::size_t tellingZeros = 64;
    const bool unwritten =
        bytes.size() > tellingZeros && bytes.find_first_not_of('\0', bytes.size() - tellingZeros) == bytes.npos;
    return unwritten ? ". It ends in zeros, as an unfinished download does" : "";
}

std::optional<std::string> whyNotTensors(std::string_view bytes) {
    if (FileStart(bytes).isPickle())
        return "is a PyTorch checkpoint or another Python pickle, which only Python can read; save the tensors as "
               ".safetensors or .npz";
    return whyNotDownloaded(bytes);
}

std::string whyNotAModel(const std::filesystem::path& path, std::string_view bytes) {
    using namespace std::string_view_literals;
    if (const auto cause = whyNotDownloaded(bytes)) return *cause;
    const FileStart start(bytes);
    const std::string_view head = start.head;
    const auto mentions = std::bind_front(&FileStart::mentions, &start);
    const char opener = start.opener;
    const bool isZip = start.isZip();
    const auto extension = path.extension();

    if (auto relative = whyNotAFrozenGraph(path, bytes)) return *relative;
    if (looksLikeSafetensors(bytes) || head.starts_with("\x93NUMPY") || (isZip && mentions(".npy")))
        return "holds tensors but no graph; open the model that these weights or inputs belong to";
    if (head.starts_with("\x12\x01\0\0\0\0\0\0"sv) || head.starts_with("\xB7\x9C\x04\x05\x4F\x8D\xE5\xF7"))
        return "holds weights but no graph; open the graph's .json file, and the weights beside it are found";
    if (isZip && mentions("/code/"))
        return "is a TorchScript archive, which holds Python code and pickles; export the original module with "
               "torch.export.export, save that with torch.export.save, and open the .pt2 file";
    if (head.size() > 8 && head.substr(4, 4) == "ORTM")
        return "is in ONNX Runtime's own .ort format, which graphstep does not read; open the .onnx file that it was "
               "made from";
    if (head.size() > 8 && head.substr(4, 2) == "ET" && extension == ".pte")
        return "is an ExecuTorch program, which graphstep does not read; save the exported program that it was made "
               "from with torch.export.save, and open the .pt2 file";
    if (isZip && (extension == ".pt2" || mentions("/data/weights/")))
        return fmt::format("truncated: the archive ends before its directory{}", downloadHint(bytes));
    if ((isZip && (extension == ".pt" || extension == ".pth")) || start.isPickle())
        return "is a PyTorch checkpoint or another Python pickle, which only Python can read; load it into its module, "
               "export that with torch.export.export, save the result with torch.export.save, and open the .pt2 file";
    if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) return "is text in UTF-16; save it as UTF-8";
    if (opener == '{' && mentions("\"operators\""))
        return "holds shape rules but no graph; open the model, and give this file with --rules";
    if (opener != '{' && (mentions("\"graphstep\":") || mentions("\"nodes\":")))
        return "has text before its opening brace; a graph file is plain JSON, without comments";
    if (head.starts_with("GGUF")) return "is a GGUF file, which holds weights but no graph";
    if (isZip) return "is a zip archive with no .onnx, .tflite, .pb or .pt2 file in it";
    if (head.size() > 262 && head.substr(257, 5) == "ustar")
        return "is a tar archive; unpack it and open the model inside";
    if (extension == ".data" || extension == ".onnx_data")
        return "holds a model's external data but no graph; open the .onnx file beside it";
    if (opener == '{' && bytes[bytes.find_last_not_of(" \t\r\n")] != '}')
        return fmt::format("truncated: the JSON ends before it is complete{}", downloadHint(bytes));
    if (opener == '{' || opener == '[')
        return "is not a recognized model: it is JSON, but has neither \"graphstep\" nor NNVM's \"nodes\" in it";
    return "is not a recognized model: graphstep reads ONNX, PyTorch, TensorFlow, TFLite, MXNet and NNVM graphs, and "
           ".graph.json";
}

}  // namespace graphstep
