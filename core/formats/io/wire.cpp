#include "core/formats/io/wire.h"

#include "core/ir/error.h"

#include <protozero/pbf_writer.hpp>
#include <protozero/varint.hpp>

#include <bit>
#include <cstring>

namespace graphstep::wire {
namespace {

static_assert(std::endian::native == std::endian::little, "fixed-width fields are read in place");

std::uint64_t takeVarint(std::string_view& bytes) {
    const char* next = bytes.data();
    try {
        const std::uint64_t value = protozero::decode_varint(&next, next + bytes.size());
        bytes.remove_prefix(next - bytes.data());
        return value;
    } catch (const protozero::end_of_buffer_exception&) {
        throw Error("truncated: it ends in the middle of a number");
    } catch (const protozero::exception&) {
        throw Error("damaged: a number is longer than 64 bits");
    }
}

void requireEncoding(const Field& field, Field::Encoding encoding) {
    if (field.encoding != encoding) throw Error("damaged: field {} holds the wrong kind of value", field.number);
}

}  // namespace

std::int64_t Field::integer() const {
    requireEncoding(*this, Encoding::Varint);
    return static_cast<std::int64_t>(bits);
}

float Field::real() const {
    requireEncoding(*this, Encoding::Fixed32);
    float value = 0;
    std::memcpy(&value, payload.data(), sizeof value);
    return value;
}

std::string_view Field::bytes() const {
    requireEncoding(*this, Encoding::Delimited);
    return payload;
}

void Field::appendIntegers(Ints& list) const {
    if (encoding != Encoding::Delimited) return list.push_back(integer());
    for (std::string_view rest = payload; !rest.empty();) list.push_back(static_cast<std::int64_t>(takeVarint(rest)));
}

std::string_view Field::fixedWidthItems(std::size_t width) const {
    if (encoding != Encoding::Delimited) requireEncoding(*this, width == 4 ? Encoding::Fixed32 : Encoding::Fixed64);
    if (payload.size() % width != 0) throw Error("damaged: field {} ends in the middle of a number", number);
    return payload;
}

Fields& Fields::operator++() {
    m_field = {};
    if (m_rest.empty()) return *this;
    const char* start = m_rest.data();
    const std::uint64_t key = takeVarint(m_rest);
    if (key < 8 || key > UINT32_MAX) throw Error("damaged: a field has no valid number");
    m_field.number = key >> 3;
    m_field.encoding = static_cast<Field::Encoding>(key & 7);
    std::uint64_t size = 0;
    switch (m_field.encoding) {
    case Field::Encoding::Varint: m_field.bits = takeVarint(m_rest); break;
    case Field::Encoding::Fixed64: size = 8; break;
    case Field::Encoding::Fixed32: size = 4; break;
    case Field::Encoding::Delimited: size = takeVarint(m_rest); break;
    default: throw Error("damaged: field {} has no valid encoding", m_field.number);
    }
    if (size > m_rest.size()) throw Error("truncated: a part of {} bytes ends after {}", size, m_rest.size());
    m_field.payload = {m_rest.data(), size};
    m_rest.remove_prefix(size);
    m_field.whole = {start, m_rest.data()};
    return *this;
}

std::string_view bytesAt(std::string_view message, std::uint32_t number) {
    std::string_view found;
    for (const Field& field : Fields(message))
        if (field.number == number) found = field.bytes();
    return found;
}

std::int64_t integerAt(std::string_view message, std::uint32_t number) {
    std::int64_t found = 0;
    for (const Field& field : Fields(message))
        if (field.number == number) found = field.integer();
    return found;
}

Message& Message::integer(std::uint32_t number, std::int64_t value) {
    protozero::pbf_writer(m_tail).add_int64(number, value);
    return *this;
}

Message& Message::real(std::uint32_t number, float value) {
    protozero::pbf_writer(m_tail).add_float(number, value);
    return *this;
}

Message& Message::bytes(std::uint32_t number, std::string_view value) {
    beginDelimited(number, value.size());
    m_tail += value;
    return *this;
}

Message& Message::bytes(std::uint32_t number, const SharedBytes& value) {
    beginDelimited(number, value.bytes.size());
    append(value);
    return *this;
}

Message& Message::message(std::uint32_t number, const Message& value) {
    beginDelimited(number, value.size());
    return join(value);
}

Message& Message::join(const Message& other) {
    for (const SharedBytes& piece : other.m_pieces) append(piece);
    m_tail += other.m_tail;
    return *this;
}

Message& Message::copy(const Field& field) {
    m_tail += field.whole;
    return *this;
}

Message& Message::copyExcept(const SharedBytes& message, std::initializer_list<std::uint32_t> numbers) {
    for (const Field& field : Fields(message.text()))
        if (std::ranges::find(numbers, field.number) == numbers.end()) append(within(message, field.whole));
    return *this;
}

std::vector<SharedBytes> Message::pieces() const {
    std::vector<SharedBytes> all = m_pieces;
    all.push_back(SharedBytes::holding(m_tail));
    return all;
}

std::string Message::text() const {
    std::string joined;
    for (const SharedBytes& piece : m_pieces) joined += piece.text();
    return joined + m_tail;
}

void Message::beginDelimited(std::uint32_t number, std::uint64_t size) {
    protozero::add_varint_to_buffer(&m_tail, number << 3 | static_cast<std::uint32_t>(Field::Encoding::Delimited));
    protozero::add_varint_to_buffer(&m_tail, size);
}

void Message::append(const SharedBytes& bytes) {
    constexpr std::size_t worthReferringTo = 4096;
    if (bytes.bytes.size() < worthReferringTo) {
        m_tail += bytes.text();
        return;
    }
    m_piecesSize += m_tail.size() + bytes.bytes.size();
    if (!m_tail.empty()) m_pieces.push_back(SharedBytes::holding(std::exchange(m_tail, {})));
    m_pieces.push_back(bytes);
}

}  // namespace graphstep::wire
