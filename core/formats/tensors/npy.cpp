#include "core/formats/tensors/npy.h"

#include "core/ir/error.h"
#include "core/kernels/copy.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>
#include <numeric>

namespace graphstep {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view npyMagic = "\x93NUMPY";

constexpr auto npyTypes = std::to_array<std::pair<std::string_view, DType>>({
    {"b1", DType::Bool},
    {"i1", DType::Int8},
    {"i2", DType::Int16},
    {"i4", DType::Int32},
    {"i8", DType::Int64},
    {"u1", DType::UInt8},
    {"u2", DType::UInt16},
    {"u4", DType::UInt32},
    {"u8", DType::UInt64},
    {"f2", DType::Float16},
    {"f4", DType::Float32},
    {"f8", DType::Float64},
    {"c8", DType::Complex64},
    {"c16", DType::Complex128},
});

/// The header is a Python dictionary with three keys.
class NpyHeader {
public:
    explicit NpyHeader(std::string_view text) : m_text(text) {}

    std::string_view type() const {
        const std::string_view value = valueOf("descr");
        if (value.starts_with('[')) throw Error("it holds records with named fields, which are not tensors");
        const std::size_t end = value.find(value.front(), 1);
        if (end == std::string_view::npos) throw Error("its header's element type is damaged");
        return value.substr(1, end - 1);
    }
    bool isColumnMajor() const { return valueOf("fortran_order").starts_with("True"); }
    Extents extents() const {
        std::string_view rest = valueOf("shape");
        if (!rest.starts_with('(')) throw Error("its header's shape is damaged");
        Extents result;
        for (rest.remove_prefix(1); !rest.starts_with(')');) {
            // Python 2 wrote an L after a long integer.
            if (rest.starts_with(' ') || rest.starts_with(',') || rest.starts_with('L')) {
                rest.remove_prefix(1);
                continue;
            }
            const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), result.emplace_back());
            if (error != std::errc() || result.size() > maxRank) throw Error("its header's shape is damaged");
            rest.remove_prefix(end - rest.data());
        }
        return result;
    }

private:
    std::string_view valueOf(std::string_view key) const {
        const std::size_t colon = m_text.find(':', m_text.find(key));
        const std::size_t start = colon == std::string_view::npos ? colon : m_text.find_first_not_of(' ', colon + 1);
        if (start == std::string_view::npos) throw Error("its header has no '{}'", key);
        return m_text.substr(start);
    }

    std::string_view m_text;
};

void appendUtf8(std::string& text, std::uint32_t code) {
    if (code > 0x10FFFF) throw Error("a string holds {:#x}, which is not a character", code);
    const int tail = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text += static_cast<char>(tail == 0 ? code : (0xFF80 >> tail) | (code >> (6 * tail)));
    for (int i = tail - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3F));
}

/// A byte that starts no valid sequence becomes U+FFFD.
std::u32string codePointsOf(std::string_view text) {
    std::u32string codes;
    while (!text.empty()) {
        const auto lead = static_cast<unsigned char>(text.front());
        const int length = lead < 0x80 ? 1 : std::countl_one(lead);
        bool valid = lead < 0x80 || (length >= 2 && length <= 4 && length <= text.size());
        char32_t code = lead < 0x80 ? lead : lead & (0x7F >> length);
        for (int i = 1; valid && i < length; ++i) {
            valid = (text[i] & 0xC0) == 0x80;
            code = code << 6 | (text[i] & 0x3F);
        }
        valid = valid && code <= 0x10FFFF;
        codes += valid ? code : U'\uFFFD';
        text.remove_prefix(valid ? length : 1);
    }
    return codes;
}

Tensor withBytesSwapped(const Tensor& tensor) {
    const bool isComplex = tensor.dtype() == DType::Complex64 || tensor.dtype() == DType::Complex128;
    const int width = byteSize(tensor.dtype()) / (isComplex ? 2 : 1);
    Tensor result = Tensor::allocate(tensor.dtype(), tensor.extents());
    const auto from = tensor.bytes();
    const auto to = result.writableBytes();
    for (std::size_t i = 0; i < from.size(); ++i) to[i] = from[i ^ (width - 1)];
    return result;
}

/// `stored` has the first `rank` axes in reverse order.
Tensor toRowMajor(const Tensor& stored, int rank) {
    std::vector<int> order(stored.rank());
    std::iota(order.begin(), order.end(), 0);
    std::reverse(order.begin(), order.begin() + rank);
    Extents extents = stored.extents();
    std::reverse(extents.begin(), extents.begin() + rank);
    Tensor result = Tensor::allocate(stored.dtype(), extents);
    kernels::transpose(stored.view(), order, result.target());
    return result;
}

/// The last axis of `characters` runs along each string, which is padded with zeros.
Tensor joinCharacters(const Tensor& characters) {
    Extents extents = characters.extents();
    const std::int64_t width = extents.back();
    extents.pop_back();
    std::vector<std::string> strings(elementCount(extents));
    for (std::size_t i = 0; i < strings.size(); ++i) {
        std::string& text = strings[i];
        if (characters.dtype() == DType::UInt8)
            text.assign(characters.elements<char>().data() + i * width, width);
        else
            for (const auto code : characters.elements<std::uint32_t>().subspan(i * width, width))
                appendUtf8(text, code);
        text.erase(text.find_last_not_of('\0') + 1);
    }
    return Tensor::ofStrings(extents, std::move(strings));
}

Tensor splitIntoCharacters(const Tensor& strings) {
    std::vector<std::u32string> decoded;
    std::int64_t width = 1;
    for (const std::string& text : strings.strings())
        width = std::max(width, std::ssize(decoded.emplace_back(codePointsOf(text))));
    Tensor characters = Tensor::zeros(DType::UInt32, {strings.count(), width});
    for (std::size_t i = 0; i < decoded.size(); ++i)
        std::ranges::copy(decoded[i], characters.writable<std::uint32_t>().subspan(i * width).begin());
    return characters;
}

}  // namespace

bool looksLikeNpy(std::string_view bytes) {
    return bytes.starts_with(npyMagic);
}

Tensor decodeNpy(const SharedBytes& file) {
    if (!looksLikeNpy(file.text())) throw Error("it is not a .npy array");
    const auto version = static_cast<int>(file.part(npyMagic.size(), 2).bytes[0]);
    if (version < 1 || version > 3) throw Error("version {} of the .npy format is not known", version);
    const auto lengthBytes = file.part(npyMagic.size() + 2, version == 1 ? 2 : 4).bytes;
    std::uint32_t length = 0;
    std::ranges::copy(lengthBytes, reinterpret_cast<std::byte*>(&length));
    const std::uint64_t headerStart = npyMagic.size() + 2 + lengthBytes.size();
    const NpyHeader header(file.part(headerStart, length).text());

    std::string_view type = header.type();
    const bool bigEndian = type.starts_with('>');
    if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
    Extents extents = header.extents();
    const int rank = static_cast<int>(extents.size());
    if (header.isColumnMajor()) std::ranges::reverse(extents);

    const bool isText = type.starts_with('U') || type.starts_with('S');
    DType dtype = type.starts_with('U') ? DType::UInt32 : DType::UInt8;
    if (isText) {
        std::from_chars(type.data() + 1, type.data() + type.size(), extents.emplace_back(0));
        if (extents.back() == 0) throw Error("its strings have no width");
    } else if (const auto* known = std::ranges::find(npyTypes, type, [](const auto& row) { return row.first; });
               known != npyTypes.end()) {
        dtype = known->second;
    } else {
        if (type.starts_with('O')) throw Error("it holds pickled Python objects; save an array of numbers or strings");
        throw Error("NumPy's element type '{}' is not supported", type.substr(0, 16));
    }

    Tensor tensor = Tensor::over(dtype == DType::Bool ? DType::UInt8 : dtype, extents,
                                 file.part(headerStart + length, elementCount(extents) * byteSize(dtype)))
                        .cast(dtype);
    if (bigEndian) tensor = withBytesSwapped(tensor);
    if (header.isColumnMajor() && rank > 1) tensor = toRowMajor(tensor, rank);
    return isText ? joinCharacters(tensor) : tensor;
}

EncodedNpy encodeNpy(const Tensor& tensor) {
    const auto spelling = [](DType dtype) {
        return std::ranges::find(npyTypes, dtype, [](const auto& row) { return row.second; });
    };
    EncodedNpy result;
    std::string type;
    if (tensor.dtype() == DType::String) {
        result.elements = splitIntoCharacters(tensor);
        type = fmt::format("<U{}", result.elements.extents().back());
    } else {
        DType dtype = tensor.dtype();
        if (spelling(dtype) == npyTypes.end())
            dtype = isSigned(dtype) ? DType::Int8 : isInteger(dtype) ? DType::UInt8 : DType::Float32;
        result.elements = tensor.cast(dtype);
        type = fmt::format("{}{}", byteSize(dtype) == 1 ? '|' : '<', spelling(dtype)->first);
    }
    std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}", type,
                                         fmt::join(tensor.extents(), ", "), tensor.rank() == 1 ? "," : "");
    // The format wants the elements to start at a multiple of 64 bytes, after a line break.
    const std::size_t prefix = npyMagic.size() + 4;
    dictionary.append(63 - (prefix + dictionary.size()) % 64, ' ').push_back('\n');
    result.header = npyMagic;
    result.header += {1, 0, static_cast<char>(dictionary.size() % 256), static_cast<char>(dictionary.size() / 256)};
    result.header += dictionary;
    return result;
}

}  // namespace graphstep
