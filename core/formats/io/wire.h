#pragma once

#include "core/ir/tensor.h"

#include <string>
#include <string_view>

/// Protocol buffers without generated classes, so that weights stay in the file and unknown fields can be copied.
namespace graphstep::wire {

struct Field {
    enum class Encoding { Varint = 0, Fixed64 = 1, Delimited = 2, Fixed32 = 5 };

    std::uint32_t number = 0;
    Encoding encoding = Encoding::Varint;
    std::uint64_t bits = 0;    ///< Of a varint.
    std::string_view payload;  ///< Of the other encodings.
    std::string_view whole;    ///< With its key, ready to be copied into another message.

    /// Each throws Error if the field is encoded as something else.
    std::int64_t integer() const;
    float real() const;
    std::string_view bytes() const;
    /// A repeated field, packed or not.
    void appendIntegers(Ints& list) const;
    std::string_view fixedWidthItems(std::size_t width) const;
};

/// The fields of one message, for a range-based for loop. Throws Error where the bytes are no message.
class Fields {
public:
    explicit Fields(std::string_view message) : m_rest(message) { ++*this; }

    Fields begin() const { return *this; }
    std::nullptr_t end() const { return nullptr; }
    bool operator==(std::nullptr_t) const { return m_field.number == 0; }
    const Field& operator*() const { return m_field; }
    Fields& operator++();

private:
    std::string_view m_rest;
    Field m_field;
};

/// The last such field of a message; empty or 0 if there is none.
std::string_view bytesAt(std::string_view message, std::uint32_t number);
std::int64_t integerAt(std::string_view message, std::uint32_t number);

/// Builds a message. Long stretches of a mapped file are referred to instead of copied.
class Message {
public:
    Message& integer(std::uint32_t number, std::int64_t value);
    Message& real(std::uint32_t number, float value);
    Message& bytes(std::uint32_t number, std::string_view value);
    Message& bytes(std::uint32_t number, const SharedBytes& value);
    Message& message(std::uint32_t number, const Message& value);
    /// Adds all the fields of another.
    Message& join(const Message& other);
    Message& copy(const Field& field);
    /// Copies every field of a message but those listed.
    Message& copyExcept(const SharedBytes& message, std::initializer_list<std::uint32_t> numbers);

    std::uint64_t size() const { return m_piecesSize + m_tail.size(); }
    std::vector<SharedBytes> pieces() const;
    std::string text() const;

private:
    void beginDelimited(std::uint32_t number, std::uint64_t size);
    void append(const SharedBytes& bytes);

    std::vector<SharedBytes> m_pieces;
    std::uint64_t m_piecesSize = 0;
    std::string m_tail;
};

/// A part of `whole`, which keeps it alive.
inline SharedBytes within(const SharedBytes& whole, std::string_view part) {
    return {std::as_bytes(std::span(part)), whole.owner};
}

}  // namespace graphstep::wire
