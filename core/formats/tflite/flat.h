#pragma once

#include "core/ir/tensor.h"

#include <memory>
#include <optional>

// FlatBuffers without generated code: a field is addressed by its number in its table.

namespace graphstep::tflite {

class FlatFile;

/// Verifies whatever it reads, and throws Error at what lies outside the file. An absent table has no fields.
class FlatTable {
public:
    FlatTable() = default;
    /// The root. Throws Error too once reading has cost many times the file's size, as when all its tables share one
    /// long list.
    explicit FlatTable(const SharedBytes& file);

    explicit operator bool() const { return m_table != nullptr; }
    bool has(int field) const;
    /// One more than the highest field that it may have.
    int fieldCount() const;

    std::int64_t integer(int field, DType type, std::int64_t fallback = 0) const;
    float real(int field) const;
    std::string text(int field) const;
    /// In place, and not counted as read.
    SharedBytes bytes(int field, int elementSize = 1) const;
    /// A list of numbers, which is empty if absent.
    Tensor list(int field, DType type) const;
    Ints integers(int field, DType type) const { return list(field, type).integers(); }
    FlatTable table(int field) const;
    std::vector<FlatTable> tables(int field) const;
    /// Counts bytes as read.
    void charge(std::size_t cost) const;

private:
    FlatTable(std::shared_ptr<FlatFile> file, const std::uint8_t* offset);
    /// Where a field's offset lies, or null.
    const std::uint8_t* offsetOf(int field) const;

    std::shared_ptr<FlatFile> m_file;
    const void* m_table = nullptr;
};

/// Builds a file from its leaves up.
class FlatWriter {
public:
    /// Something that has been written. The default leaves its field out.
    struct Ref {
        std::uint32_t offset = 0;
    };
    struct Field {
        Field(int field, Ref written) : number(field), ref(written) {}
        Field(int field, DType scalarType, std::int64_t value) : number(field), type(scalarType), bits(value) {}
        Field(int field, float value);

        int number = 0;
        Ref ref;
        DType type = DType::Unknown;
        std::int64_t bits = 0;
    };

    /// What a mapped file's weights are aligned to.
    static constexpr std::size_t bufferAlignment = 16;

    FlatWriter();
    ~FlatWriter();

    Ref text(std::string_view text);
    Ref list(const Tensor& numbers);
    /// Throws Error if a number does not fit the type, and so does table().
    Ref integers(const Ints& numbers, DType type);
    Ref buffer(std::span<const std::byte> bytes);
    Ref table(const std::vector<Field>& fields);
    Ref tables(const std::vector<Ref>& refs);
    /// The whole file, valid as long as this is.
    std::span<const std::byte> finish(Ref root, const char* identifier);
    /// Changes a 64-bit field that a table already has.
    void overwrite(Ref table, int field, std::uint64_t value);

private:
    struct Builder;
    void requireRoom(std::size_t bytes) const;

    std::unique_ptr<Builder> m_builder;
};

}  // namespace graphstep::tflite
