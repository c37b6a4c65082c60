#include "core/formats/tensorflow/text_format.h"

#include "core/base/limits.h"
#include "core/base/number_text.h"
#include "core/formats/io/wire.h"
#include "core/formats/tensorflow/values.h"
#include "core/ir/error.h"

#include <map>
#include <sstream>

namespace graphstep::tensorflow {
namespace {

/// For each message, its fields as name, number and type. A type in small letters is a scalar.
constexpr std::pair<std::string_view, std::string_view> textMessages[] = {
    {"Graph", "node 1 Node library 2 Library versions 4 Versions version 3 int"},
    {"Versions", "producer 1 int min_consumer 2 int bad_consumers 3 int"},
    {"Node", "name 1 text op 2 text input 3 text device 4 text attr 5 Attribute"},
    {"Attribute", "key 1 text value 2 Value"},
    {"Value", "list 1 List s 2 text i 3 int f 4 float b 5 int type 6 int shape 7 Shape tensor 8 Tensor placeholder 9 "
              "text func 10 Reference"},
    {"List", "s 2 text i 3 int f 4 float b 5 int type 6 int shape 7 Shape tensor 8 Tensor func 9 Reference"},
    {"Reference", "name 1 text attr 2 Attribute"},
    {"Shape", "dim 2 Dim unknown_rank 3 int"},
    {"Dim", "size 1 int name 2 text"},
    {"Tensor", "dtype 1 int tensor_shape 2 Shape tensor_content 4 text float_val 5 float double_val 6 double int_val 7 "
               "int string_val 8 text "
               "scomplex_val 9 float int64_val 10 int bool_val 11 int dcomplex_val 12 double half_val 13 int "
               "uint32_val 16 int uint64_val 17 int float8_val 18 text"},
    {"Library", "function 1 Function"},
    {"Function", "signature 1 Signature node_def 3 Node ret 4 Pair attr 5 Attribute control_ret 6 Pair"},
    {"Pair", "key 1 text value 2 text"},
    {"Signature",
     "name 1 text input_arg 2 Argument output_arg 3 Argument attr 4 Setting is_stateful 17 int control_output 20 text"},
    {"Argument", "name 1 text type 3 int type_attr 4 text number_attr 5 text type_list_attr 6 text"},
    {"Setting", "name 1 text type 2 text default_value 3 Value allowed_values 7 Value"},
    {"SavedModel", "saved_model_schema_version 1 int meta_graphs 2 MetaGraph"},
    {"MetaGraph", "meta_info_def 1 MetaInfo graph_def 2 Graph saver_def 3 Saver signature_def 5 NamedSignature"},
    {"MetaInfo", "tags 4 text tensorflow_version 5 text"},
    {"Saver", "restore_op_name 3 text"},
    {"NamedSignature", "key 1 text value 2 Ports"},
    {"Ports", "inputs 1 NamedPort outputs 2 NamedPort"},
    {"NamedPort", "key 1 text value 2 Port"},
    {"Port", "name 1 text dtype 2 int tensor_shape 3 Shape"},
};

struct TextField {
    std::uint32_t number = 0;
    std::string type;
};

/// Has the number 0 for a field that is not read.
const TextField& textFieldOf(std::string_view message, std::string_view name) {
    static const auto fields = [] {
        std::map<std::string, TextField> all;
        for (const auto& [owner, list] : textMessages) {
            std::istringstream words{std::string(list)};
            for (std::string field; words >> field;) {
                TextField& entry = all[fmt::format("{}.{}", owner, field)];
                words >> entry.number >> entry.type;
            }
        }
        return all;
    }();
    static const TextField unknown;
    const auto found = fields.find(fmt::format("{}.{}", message, name));
    return found == fields.end() ? unknown : found->second;
}

class TextTokens {
public:
    explicit TextTokens(std::string_view text)
        : m_all(text), m_rest(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {}

    /// The next letter that is no space or comment, or 0 at the end.
    char peek() {
        while (!m_rest.empty() &&
               (m_rest.front() == '#' || std::isspace(static_cast<unsigned char>(m_rest.front())) != 0))
            m_rest.remove_prefix(m_rest.front() == '#' ? std::min(m_rest.find('\n'), m_rest.size()) : 1);
        return m_rest.empty() ? '\0' : m_rest.front();
    }
    bool atEnd() { return peek() == '\0' && m_rest.empty(); }
    bool take(char letter) {
        const bool isNext = peek() == letter;
        m_rest.remove_prefix(isNext ? 1 : 0);
        return isNext;
    }
    /// Empty if no name or number is next.
    std::string_view word() {
        peek();
        const auto isPart = [](unsigned char letter) {
            return std::isalnum(letter) != 0 ||
                   std::string_view("_.+-").find(static_cast<char>(letter)) != std::string_view::npos;
        };
        const std::string_view taken(m_rest.begin(), std::ranges::find_if_not(m_rest, isPart));
        m_rest.remove_prefix(taken.size());
        return taken;
    }
    /// Strings that follow each other are one.
    std::string quoted() {
        std::string text;
        for (char quote = peek(); take('"') || take('\''); quote = peek())
            for (char letter = next(); letter != quote; letter = next()) text += letter == '\\' ? escaped() : letter;
        return text;
    }
    Error error(std::string_view cause) const {
        return Error("line {}: {}", std::count(m_all.begin(), m_rest.begin(), '\n') + 1, cause);
    }

private:
    char next() {
        if (m_rest.empty()) throw error("truncated: the text ends inside a string");
        if (m_rest.front() == '\n') throw error("a string has no closing quote");
        return std::exchange(m_rest, m_rest.substr(1)).front();
    }
    char escaped() {
        const bool isHex = m_rest.starts_with('x');
        const std::string_view digits = m_rest.substr(isHex ? 1 : 0, isHex ? 2 : 3);
        unsigned code = 0;
        if (const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), code, isHex ? 16 : 8);
            failure == std::errc()) {
            m_rest.remove_prefix(end - m_rest.data());
            return static_cast<char>(code);
        }
        const char letter = next();
        const std::size_t control = std::string_view("abfnrtv").find(letter);
        return control == std::string_view::npos ? letter : "\a\b\f\n\r\t\v"[control];
    }

    std::string_view m_all;
    std::string_view m_rest;
};

class TextParser {
public:
    explicit TextParser(std::string_view text) : m_tokens(text) {}

    /// `closer` is 0 at the top level.
    wire::Message message(std::string_view type, char closer = '\0', std::size_t depth = 0) {
        if (depth > maxJsonNesting) throw m_tokens.error("messages are nested too deep");
        wire::Message result;
        while (closer == '\0' ? !m_tokens.atEnd() : !m_tokens.take(closer)) {
            const std::string_view name = m_tokens.word();
            if (name.empty())
                throw m_tokens.error(m_tokens.atEnd() ? "truncated: the text ends inside a message"
                                                      : "expected the name of a field");
            m_tokens.take(':');
            const TextField& field = textFieldOf(type, name);
            if (!m_tokens.take('['))
                addValue(result, field, depth);
            else
                for (; !m_tokens.take(']'); m_tokens.take(',')) addValue(result, field, depth);
            if (!m_tokens.take(',')) m_tokens.take(';');
        }
        return result;
    }

private:
    void addValue(wire::Message& into, const TextField& field, std::size_t depth) {
        const char opener = m_tokens.peek();
        if (m_tokens.take('{') || m_tokens.take('<')) {
            const wire::Message inner = message(field.type, opener == '{' ? '}' : '>', depth + 1);
            if (field.number != 0) into.message(field.number, inner);
        } else if (opener == '"' || opener == '\'') {
            const std::string text = m_tokens.quoted();
            if (field.number != 0) into.bytes(field.number, text);
        } else if (const std::string_view word = m_tokens.word(); word.empty()) {
            throw m_tokens.error(m_tokens.atEnd() ? "truncated: the text ends before a value" : "expected a value");
        } else if (field.type == "int") {
            into.integer(field.number, integerOf(word));
        } else if (field.number != 0) {
            addReal(into, field, word);
        }
    }

    std::int64_t integerOf(std::string_view word) const {
        if (word == "true" || word == "True" || word == "false" || word == "False") return word.size() == 4 ? 1 : 0;
        if (const auto number = numberSpelled<std::int64_t>(word)) return *number;
        if (const auto large = numberSpelled<std::uint64_t>(word)) return static_cast<std::int64_t>(*large);
        if (const auto code = codeOfType(std::string(word))) return *code;
        throw m_tokens.error(fmt::format("expected an integer or an element type, not '{}'", word));
    }

    void addReal(wire::Message& into, const TextField& field, std::string_view word) const {
        const auto number = numberSpelled<double>(
            word.ends_with('f') && !word.ends_with("inf") ? word.substr(0, word.size() - 1) : word);
        if (!number || (field.type != "float" && field.type != "double"))
            throw m_tokens.error(fmt::format("'{}' does not fit this field", word));
        if (field.type == "float")
            into.real(field.number, static_cast<float>(*number));
        else
            into.bytes(field.number, std::string_view(reinterpret_cast<const char*>(&*number), sizeof *number));
    }

    TextTokens m_tokens;
};

/// The message whose first field the text starts with. Empty if it is neither.
std::string_view messageOfText(std::string_view text) {
    TextTokens tokens(text);
    const std::string_view name = tokens.word();
    if (tokens.peek() != '{' && tokens.peek() != ':' && tokens.peek() != '<') return {};
    if (textFieldOf("SavedModel", name).number != 0) return "SavedModel";
    // A MediaPipe graph has nodes too, but with calculators.
    return textFieldOf("Graph", name).number != 0 && text.find("op:") != text.npos ? "Graph" : "";
}

}  // namespace

bool looksLikeText(std::string_view bytes) {
    return !messageOfText(bytes).empty();
}

std::string binaryOfText(std::string_view text) {
    return TextParser(text).message(messageOfText(text)).text();
}

}  // namespace graphstep::tensorflow
