#pragma once

#include "core/ir/axis.h"
#include "core/ir/dim/dim.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graphstep {

/// A tensor's axis order, such as NCHW. A number and a small letter is a block split off that axis: NCHW16c.
class Layout {
public:
    struct Entry {
        char letter = 0;  ///< Small for a block.
        int factor = 0;   ///< 0 unless a block.

        bool isBlock() const { return factor != 0; }
        char primal() const { return isBlock() ? static_cast<char>(letter - 'a' + 'A') : letter; }
        bool operator==(const Entry&) const = default;
    };

    /// Undefined, spelled `__undef__`.
    Layout() = default;
    /// Throws Error if the text is no layout.
    explicit Layout(std::string_view text);
    /// NCW, NCHW or NCDHW (NC at rank 2); undefined at other ranks.
    static Layout channelsFirst(int rank);
    static Layout channelsLast(int rank);

    bool defined() const { return !m_entries.empty(); }
    int rank() const { return static_cast<int>(m_entries.size()); }
    const std::vector<Entry>& entries() const { return m_entries; }
    std::string text() const;

    std::optional<int> find(char letter) const;
    /// The size of the block split off a primal axis, or 0.
    int blockOf(char primal) const;
    bool blocked() const;
    /// Both are defined and have the same primal axes.
    bool convertibleTo(const Layout& other) const;

    /// Keeps the axes whose primal letter is in `letters`, with their blocks: "C" of NCHW16c is C16c.
    Layout only(std::string_view letters) const;
    Layout without(std::string_view letters) const;
    /// The primal letters in order: "NCHW" for NCHW16c.
    std::string primals() const;
    /// Letter i of `from` becomes letter i of `to`: NHWC with "NC", "OI" is OHWI.
    Layout renamed(std::string_view from, std::string_view to) const;
    Layout permuted(const Permutation& order) const;

    bool operator==(const Layout&) const = default;

private:
    std::vector<Entry> m_entries;
};

/// How one tensor is re-laid-out. The default, between undefined layouts, leaves it as it is.
/// `to` may have axes that `from` lacks; they get size 1, as a broadcast operand needs (C to CHW).
struct LayoutChange {
    Layout from;
    Layout to;

    bool changes() const { return from != to; }
    LayoutChange inverse() const { return {to, from}; }
    /// If the change only reorders axes.
    std::optional<Permutation> permutation() const;
    /// The new shape. Throws Error if the rank is wrong, the layouts do not convert, or a block does not divide.
    std::vector<Dim> apply(const std::vector<Dim>& shape) const;
    /// False if the elements keep their order in memory, because only axes of size 1 change places.
    bool movesElements(const std::vector<Dim>& shape) const;
    /// Such as "NCHW → NHWC".
    std::string text() const;

    bool operator==(const LayoutChange&) const = default;
};

}  // namespace graphstep
