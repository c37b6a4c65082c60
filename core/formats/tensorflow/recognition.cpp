#include "core/formats/tensorflow/schema.h"
#include "core/formats/tensorflow/tensorflow.h"
#include "core/ir/error.h"

namespace graphstep {
namespace {

bool isPlainName(std::string_view text) {
    return !text.empty() && std::ranges::none_of(text, [](unsigned char letter) { return letter < ' '; });
}

/// Whether the bytes start with a node's name and operator. They may be cut short after those.
bool startsLikeNodeDef(std::string_view bytes) {
    using namespace tensorflow;
    bool named = false;
    bool typed = false;
    try {
        for (wire::Fields fields(bytes); fields != nullptr; ++fields) {
            const wire::Field& field = *fields;
            if (field.number == node_field::Name) named = isPlainName(field.bytes());
            if (field.number == node_field::Type) typed = isPlainName(field.bytes());
            if (named && typed) return true;
        }
    } catch (const Error&) {
        return false;
    }
    return false;
}

/// A MetaGraph has its GraphDef where a GraphDef has its library.
bool looksLikeMetaGraph(std::string_view bytes) {
    try {
        return looksLikeGraphDef(wire::bytesAt(bytes, tensorflow::graph_field::Library));
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

bool looksLikeGraphDef(std::string_view bytes) {
    constexpr std::uint32_t onnxGraphOutput = 12;
    bool hasNode = false;
    try {
        for (const wire::Field& field : wire::Fields(bytes)) {
            // A bare ONNX graph starts with nodes too.
            if (field.number == onnxGraphOutput) return false;
            if (field.number != tensorflow::graph_field::Node || hasNode) continue;
            if (!startsLikeNodeDef(field.bytes())) return false;
            hasNode = true;
        }
    } catch (const Error&) {
        // The file may end inside its first node, which follows a key and a length.
        if (hasNode || !bytes.starts_with('\n')) return hasNode;
        const auto lengthEnd =
            std::find_if(bytes.begin() + 1, bytes.end(), [](unsigned char byte) { return byte < 0x80; });
        return lengthEnd != bytes.end() && startsLikeNodeDef({lengthEnd + 1, bytes.end()});
    }
    return hasNode;
}

std::optional<std::string> whyNotAFrozenGraph(const std::filesystem::path& path, std::string_view bytes) {
    const std::string name = path.filename().string();
    const std::string_view head = bytes.substr(0, 1024);
    const auto mentions = [&](std::string_view text) { return head.find(text) != head.npos; };
    const auto holds = [&](const char* file) {
        std::error_code ignored;
        return exists(path / file, ignored);
    };
    const std::string freezeSession = "tf.compat.v1.train.import_meta_graph, restore the checkpoint, and save what "
                                      "tf.compat.v1.graph_util.convert_variables_to_constants returns";

    if (name == "keras_metadata.pb" || name == "fingerprint.pb" || name.starts_with("variables.") ||
        holds("variables.index"))
        return "is a part of a TensorFlow SavedModel; open the folder that holds saved_model.pb";
    if (holds("checkpoint") || head.starts_with("model_checkpoint_path:") || name.find(".data-0") != name.npos ||
        bytes.ends_with("\x57\xFB\x80\x8B\x24\x75\x47\xDB"))
        return "is a TensorFlow checkpoint, which holds weights but no frozen graph; load its .meta file with " +
               freezeSession + ". If it has none, restore it into its model and save that with tf.saved_model.save";
    if (head.starts_with("\x89HDF") ||
        (head.starts_with("PK\3\4") && (name.ends_with(".keras") || mentions("keras_version"))))
        return "is a Keras or HDF5 file, which holds no graph of operators; load it in Keras, call "
               "model.export(folder) and open that folder";
    if (head.starts_with("meta_info_def {") || looksLikeMetaGraph(bytes))
        return "is a TensorFlow MetaGraph, whose weights are in a checkpoint; load it with " + freezeSession;
    if (mentions("\"modelTopology\""))
        return "is a TensorFlow.js model; open the frozen graph or the TFLite file of the model that it was made from";
    return std::nullopt;
}

}  // namespace graphstep
