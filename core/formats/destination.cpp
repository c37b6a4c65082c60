#include "core/formats/destination.h"

#include "core/base/files.h"
#include "core/formats/format.h"
#include "core/formats/graph_json/graph_json.h"
#include "core/ir/error.h"

namespace graphstep {
namespace {

bool holdsFile(const std::vector<std::filesystem::path>& files, const std::filesystem::path& file) {
    std::error_code ignored;
    return std::ranges::any_of(files, [&](const auto& each) { return equivalent(each, file, ignored); });
}

/// What a file with this extension is expected to be. Empty for one that says nothing, such as .bin.
std::string_view formatWithExtension(std::string_view extension) {
    static const std::map<std::string_view, std::string_view> formats = {
        {".onnx", "ONNX"},
        {".pb", "TensorFlow"},
        {".tflite", "TFLite"},
        {".lite", "TFLite"},
        {".json", "MXNet or NNVM"},
        {".pbtxt", "text protocol buffers"},
        {".ort", "ONNX Runtime's own format"},
        {".pt", "PyTorch"},
        {".pth", "PyTorch"},
        {".pt2", "PyTorch"},
        {".pte", "ExecuTorch"},
        {".h5", "Keras"},
        {".keras", "Keras"},
        {".mlmodel", "Core ML"},
        {".mlpackage", "Core ML"},
        {".engine", "TensorRT"},
        {".xml", "OpenVINO"},
        {".gz", "archives"},
        {".zip", "archives"},
        {".task", "archives"},
        {".gguf", "GGUF"},
        {".params", "weights"},
        {".safetensors", "tensors"},
        {".npy", "tensors"},
        {".npz", "tensors"},
        {".png", "pictures"},
        {".svg", "pictures"},
        {".pdf", "pictures"},
        {".dot", "pictures"},
    };
    const auto found = formats.find(extension);
    return found == formats.end() ? std::string_view() : found->second;
}

}  // namespace

void Destination::requireSuitable() const {
    if (!isTheOriginal() || !m_model.isWholeFile) requireNotPartOf(m_model, m_path);
    if (!isGraphJsonPath(m_path)) requireOwnSuffix();
}

void Destination::requireOwnSuffix() const {
    const Format* own = formatNamed(m_model.graph->dialect);
    const std::string extension = lowercaseExtension(m_path);
    const std::string_view expected = formatWithExtension(extension);
    if (!own || !own->write || expected.empty() ||
        expected == formatWithExtension(lowercaseExtension(std::string("a") + own->suffix)))
        return;
    // Some exporters name ONNX files .pb, and such a model may be saved under the same kind of name.
    if (m_model.isWholeFile && m_model.format == own->name && extension == lowercaseExtension(m_model.path)) return;
    throw Error("{}: {} is a suffix for {}, but this is written as {}; end the name in {} or .graph.json{}",
                m_path.string(), extension, expected, own->title, own->suffix,
                targetFormatOf(m_path) ? ", or convert it first" : ". graphstep converts only to ONNX and TFLite");
}

bool Destination::allowsWeights(const std::filesystem::path& file) const {
    if (!isNameTaken(file)) return true;
    if (holdsFile(filesOf(m_model), file)) return isTheOriginal();
    return refersTo(file);
}

void Destination::requireAllowsWeights(const std::filesystem::path& file) const {
    if (allowsWeights(file)) return;
    const bool originals = holdsFile(filesOf(m_model), file);
    throw Error("{}: that would overwrite {}, which {}; choose another name", m_path.string(), file.filename().string(),
                originals ? m_model.path.filename().string() + " needs"
                          : "is not known to belong to " + m_path.filename().string());
}

bool Destination::isTheOriginal() const {
    const auto files = filesOf(m_model);
    return !files.empty() && holdsFile({files.front()}, m_path);
}

bool Destination::refersTo(const std::filesystem::path& file) const {
    if (!m_referred) {
        try {
            m_referred = filesOf(loadModel(m_path));
        } catch (const Error&) {
            m_referred.emplace();  // What is missing, or is no model, refers to nothing.
        }
    }
    return holdsFile(*m_referred, file);
}

void requireNotPartOf(const Model& model, const std::filesystem::path& path) {
    if (holdsFile(filesOf(model), path))
        throw Error("{}: that would overwrite {}, which {} needs; choose another name", path.string(),
                    path.filename().string(), model.path.filename().string());
}

bool isNameTaken(const std::filesystem::path& path) {
    std::error_code ignored;
    return exists(symlink_status(path, ignored));
}

}  // namespace graphstep
