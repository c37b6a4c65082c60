#include "core/formats/onnx/types.h"

#include "core/formats/onnx/schema.h"
#include "core/ir/dim/parser.h"
#include "core/ir/error.h"

namespace graphstep {
namespace {

constexpr DType dtypesByOnnxCode[] = {
    DType::Unknown,        DType::Float32,  DType::UInt8,        DType::Int8,           DType::UInt16,
    DType::Int16,          DType::Int32,    DType::Int64,        DType::String,         DType::Bool,
    DType::Float16,        DType::Float64,  DType::UInt32,       DType::UInt64,         DType::Complex64,
    DType::Complex128,     DType::BFloat16, DType::Float8E4M3FN, DType::Float8E4M3FNUZ, DType::Float8E5M2,
    DType::Float8E5M2FNUZ, DType::UInt4,    DType::Int4,         DType::Float4E2M1,     DType::Float8E8M0,
    DType::UInt2,          DType::Int2,     DType::Float6E2M3,   DType::Float6E3M2,
};

/// Exporters write these for a size that they do not know, so two of them need not be equal.
bool isPlaceholderName(std::string_view text) {
    return text.empty() || text == "?" || text == "*" || text == "-1" || text == "None";
}

bool isInSizeName(char letter) {
    const auto code = static_cast<unsigned char>(letter);
    return code == '_' || code >= 0x80 || std::isalnum(code) != 0;
}

std::optional<Dim> parsedDim(std::string_view text) {
    try {
        return Dim::parse(text);
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace

DType dtypeOfOnnx(std::int64_t code) {
    return code >= 0 && code < std::ssize(dtypesByOnnxCode) ? dtypesByOnnxCode[code] : DType::Unknown;
}

std::int64_t onnxCodeOf(DType dtype) {
    return std::ranges::find(dtypesByOnnxCode, dtype) - std::begin(dtypesByOnnxCode);
}

namespace onnx {

Types::Types(std::string_view graph) {
    std::vector<std::string_view> names;
    for (const wire::Field& field : wire::Fields(graph)) {
        if (field.number != graph_field::Input) continue;
        const auto tensor = wire::bytesAt(wire::bytesAt(field.bytes(), value_field::Type), type_field::Tensor);
        for (const wire::Field& dim : wire::Fields(wire::bytesAt(tensor, tensor_type_field::Shape)))
            if (dim.number == shape_field::Dim) names.push_back(wire::bytesAt(dim.bytes(), dim_field::Param));
    }
    std::ranges::stable_partition(names, [](std::string_view name) { return name == symbolNameFor(name); });
    for (const std::string_view name : names) dimNamed(name);
    constexpr std::size_t mostRespelled = 256;
    for (const auto& [symbol, spelling] : m_spellings)
        if (symbol != spelling && m_respelled.size() < mostRespelled) m_respelled.emplace_back(spelling, symbol);
    std::ranges::stable_sort(m_respelled, std::greater(), [](const auto& entry) { return entry.first.size(); });
}

std::optional<std::string> Types::symbolSpelled(std::string_view name) const {
    const auto found = m_dims.find(name);
    return found == m_dims.end() ? std::nullopt : found->second.symbolName();
}

std::string Types::inFileNames(const std::string& expression) const {
    std::string text;
    for (auto start = expression.begin(); start != expression.end();) {
        const std::string word(start, std::max(start + 1, std::find_if_not(start, expression.end(), isInSizeName)));
        const auto spelling = m_spellings.find(word);
        text += spelling == m_spellings.end() ? word : spelling->second;
        start += std::ssize(word);
    }
    return text;
}

std::string Types::inSymbolNames(std::string expression) const {
    for (const auto& [spelling, symbol] : m_respelled)
        for (auto at = expression.find(spelling); at != expression.npos; at = expression.find(spelling, at + 1)) {
            const std::size_t end = at + spelling.size();
            if ((at == 0 || !isInSizeName(expression[at - 1])) &&
                (end == expression.size() || !isInSizeName(expression[end])))
                expression.replace(at, spelling.size(), symbol);
        }
    return expression;
}

Fact Types::read(std::string_view type, int depth) {
    constexpr int deepestType = 16;
    if (depth > deepestType) throw Error("a type is nested more than {} deep", deepestType);
    Fact fact;
    for (const wire::Field& kind : wire::Fields(type)) {
        if (kind.number == type_field::Optional || kind.number == type_field::Sequence) {
            fact = read(wire::bytesAt(kind.bytes(), tensor_type_field::Element), depth + 1);
            if (kind.number == type_field::Sequence)
                fact = {.dtype = fact.dtype, .sequence = std::make_shared<SequenceFact>(SequenceFact{.common = fact})};
        }
        if (kind.number != type_field::Tensor && kind.number != type_field::SparseTensor) continue;
        for (const wire::Field& field : wire::Fields(kind.bytes())) {
            if (field.number == tensor_type_field::Element) fact.dtype = dtypeOfOnnx(field.integer());
            if (field.number != tensor_type_field::Shape) continue;
            fact.shape.emplace();
            for (const wire::Field& dim : wire::Fields(field.bytes()))
                if (dim.number == shape_field::Dim) fact.shape->push_back(readDim(dim.bytes()));
            if (fact.shape->size() > maxRank)
                throw Error("a shape has {} axes; the limit is {}", fact.shape->size(), maxRank);
        }
    }
    return fact;
}

wire::Message Types::write(const Fact& fact, std::string_view previous) const {
    wire::Message type;
    const auto around = [&](std::uint32_t kind, const wire::Message& element) {
        return element.size() == 0 ? type
                                   : type.message(kind, wire::Message().message(tensor_type_field::Element, element));
    };
    // No fact describes a list of maps, which is what ZipMap gives.
    if (const std::string_view item =
            wire::bytesAt(wire::bytesAt(previous, type_field::Sequence), tensor_type_field::Element);
        !wire::bytesAt(item, type_field::Map).empty())
        return type.message(type_field::Sequence, wire::Message().bytes(tensor_type_field::Element, item));
    if (!wire::bytesAt(previous, type_field::Optional).empty()) return around(type_field::Optional, write(fact));
    if (fact.sequence) {
        Fact item = fact.sequence->common;
        if (item.dtype == DType::Unknown) item.dtype = fact.dtype;
        return around(type_field::Sequence, write(item));
    }
    if (fact.dtype == DType::Unknown) return type;

    wire::Message tensor;
    tensor.integer(tensor_type_field::Element, onnxCodeOf(fact.dtype));
    if (fact.shape) {
        wire::Message shape;
        for (const Dim& size : *fact.shape) {
            wire::Message dim;
            if (const auto number = size.constant()) {
                dim.integer(dim_field::Value, *number);
            } else if (size.known()) {
                dim.bytes(dim_field::Param, inFileNames(size.text()));
            }
            shape.message(shape_field::Dim, dim);
        }
        tensor.message(tensor_type_field::Shape, shape);
    }
    const bool sparse = !wire::bytesAt(previous, type_field::SparseTensor).empty();
    return type.message(sparse ? type_field::SparseTensor : type_field::Tensor, tensor);
}

Dim Types::readDim(std::string_view dim) {
    Dim size;
    for (const wire::Field& field : wire::Fields(dim)) {
        if (field.number == dim_field::Value) size = field.integer() < 0 ? Dim() : Dim(field.integer());
        if (field.number == dim_field::Param) size = dimNamed(field.bytes());
    }
    return size;
}

Dim Types::dimNamed(std::string_view text) {
    if (isPlaceholderName(text)) return {};
    if (const auto found = m_dims.find(text); found != m_dims.end()) return found->second;
    Dim& dim = m_dims[std::string(text)];
    const std::string wanted = symbolNameFor(text);
    // "batch-size" parses too, but is a name. An expression is over known symbols, or spaced as we print it.
    if (const auto parsed = wanted == text ? std::nullopt : parsedDim(text); parsed && !parsed->constant()) {
        const auto isKnown = [&](const std::string& symbol) { return m_spellings.contains(symbol); };
        if (parsed->text() == text || std::ranges::all_of(parsed->symbols(), isKnown)) return dim = *parsed;
    }
    if (const std::string plain = inSymbolNames(std::string(text)); plain != text)
        if (const auto parsed = parsedDim(plain); parsed && parsed->text() == plain) return dim = *parsed;
    std::string symbol = wanted;
    while (!m_spellings.emplace(symbol, text).second) symbol = fmt::format("{}_{}", symbol, m_spellings.size());
    return dim = Dim::symbol(symbol);
}

}  // namespace onnx
}  // namespace graphstep
