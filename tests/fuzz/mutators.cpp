#include "tests/fuzz/mutators.h"

#include "core/formats/io/wire.h"
#include "core/ir/error.h"
#include "tests/fuzz/choices.h"
#include "tests/fuzz/vocabulary.h"

#include <cstring>

namespace graphstep::fuzz {
namespace {

template <class List>
const auto& anyOf(const List& list, Random& random) {
    return list[random() % list.size()];
}

/// Every string, number, list and object, keys included.
std::vector<std::string_view> jsonParts(std::string_view text) {
    std::vector<std::string_view> parts;
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < text.size(); ++at) {
        std::size_t start = at;
        if (text[at] == '[' || text[at] == '{') {
            open.push_back(at);
            continue;
        }
        if (text[at] == '"') {
            at = std::min(text.find('"', at + 1), text.size());
        } else if (text[at] == '-' || (text[at] >= '0' && text[at] <= '9')) {
            at = std::min(text.find_first_not_of("-+.e0123456789", at), text.size()) - 1;
        } else if ((text[at] == ']' || text[at] == '}') && !open.empty()) {
            start = open.back();
            open.pop_back();
        } else {
            continue;
        }
        parts.push_back(text.substr(start, at + 1 - start));
    }
    return parts;
}

std::string replacementFor(std::string_view part, const std::vector<std::string_view>& parts, Random& random) {
    std::string number = std::to_string(anyOf(edgeIntegers, random));
    const auto digit = part.find_first_of("0123456789");
    switch (random() % 8) {
    case 0: return std::string(anyOf(parts, random));
    case 1: return fmt::format("{0}, {0}", part);
    case 2: return anyOf(std::array{"null", "[]", "{}", "true", "0.5", "1e300", "\"\"", "\"nan\""}, random);
    case 3:
    case 4:
        if (part.starts_with('"')) return fmt::format("\"{}\"", anyOf(vocabulary(), random));
        if (part.starts_with('{'))
            return fmt::format("{{\"{}\": {}, {}", anyOf(vocabulary(), random), anyOf(parts, random), part.substr(1));
        return part.starts_with('[') ? fmt::format("[{}]", number) : number;
    default: break;
    }
    // Also a number inside a text, as MXNet writes them.
    if (digit != part.npos && random() % 4 != 0)
        return std::string(part).replace(digit, part.find_first_not_of("0123456789", digit) - digit, number);
    for (int attempt = 0; attempt < 20; ++attempt)
        if (const std::string_view other = anyOf(parts, random); other.front() == part.front())
            return std::string(other);
    return number;
}

/// None if the bytes are no message.
std::vector<wire::Field> fieldsOf(std::string_view bytes) {
    std::vector<wire::Field> fields;
    try {
        for (const wire::Field& field : wire::Fields(bytes)) fields.push_back(field);
    } catch (const Error&) {
        fields.clear();
    }
    return fields;
}

std::string mutatedPayload(std::string_view payload, Random& random) {
    if (!fieldsOf(payload).empty() && random() % 16 != 0) return mutateProtobuf(std::string(payload), random);
    switch (random() % 4) {
    case 0: return anyOf(vocabulary(), random);
    case 1: return fmt::format("v{}", random() % 4);
    case 2: return std::string(payload.substr(0, random() % (payload.size() + 1)));
    default: return mutateNumber(std::string(payload), random);
    }
}

}  // namespace

std::string mutateJson(const std::string& text, Random& random) {
    const std::vector<std::string_view> parts = jsonParts(text);
    if (parts.empty()) return text;
    std::string_view part = anyOf(parts, random);
    // A changed key is mostly just an unknown one.
    if (text[part.data() - text.data() + part.size()] == ':') part = anyOf(parts, random);
    return std::string(text).replace(part.data() - text.data(), part.size(), replacementFor(part, parts, random));
}

std::string mutateProtobuf(const std::string& bytes, Random& random) {
    const std::vector<wire::Field> fields = fieldsOf(bytes);
    if (fields.empty()) return bytes;
    // The longer of two, since that is where the graph is.
    const wire::Field& chosen = *std::max(&anyOf(fields, random), &anyOf(fields, random),
                                          [](auto* a, auto* b) { return a->whole.size() < b->whole.size(); });
    wire::Message message;
    for (const wire::Field& field : fields) {
        if (&field != &chosen) {
            message.copy(field);
            continue;
        }
        switch (random() % 24) {
        case 0: break;
        case 1: message.copy(field).copy(field); break;
        case 2: message.bytes(1 + random() % 24, field.payload); break;
        case 3: message.copy(field).integer(1 + random() % 24, anyOf(edgeIntegers, random)); break;
        default:
            if (field.encoding == wire::Field::Encoding::Delimited)
                message.bytes(field.number, mutatedPayload(field.payload, random));
            else if (field.encoding == wire::Field::Encoding::Varint)
                message.integer(field.number, random() % 2 == 0 ? anyOf(edgeIntegers, random) : random() % 28);
            else
                message.real(field.number, static_cast<float>(anyOf(edgeReals, random)));
        }
    }
    return message.text();
}

std::string mutateNumber(const std::string& bytes, Random& random) {
    const std::size_t width = anyOf(std::array{1, 2, 4, 4, 4, 8}, random);
    if (bytes.size() < width) return bytes;
    std::string result = bytes;
    std::memcpy(&result[random() % (bytes.size() / width) * width], &anyOf(edgeIntegers, random), width);
    return result;
}

}  // namespace graphstep::fuzz
