#pragma once

#include "core/formats/tflite/flat.h"
#include "core/ir/source.h"

namespace graphstep::tflite {

/// How a sparse tensor is stored. Some axes are split into blocks, and all the axes, the blocks' last, are walked in
/// some order. Each step of that walk is a level, which lists either every position or only those that hold something.
class Sparsity {
public:
    explicit Sparsity(const FlatTable& table);
    /// The scheme that a tensor's record notes, or else one that compresses the last axis.
    Sparsity(const Source* record, int rank);

    /// Notes the scheme, which is all that is needed to store the tensor alike again.
    void noteIn(Source& record) const;
    static bool isNotedIn(const Source& record);

    /// Throws Error if the indices do not fit the extents or the values.
    Tensor densified(const Extents& extents, const Tensor& values) const;
    /// Works out the indices of a tensor, and returns the values to store.
    Tensor compress(const Tensor& dense);
    FlatWriter::Ref write(FlatWriter& out) const;

private:
    struct Level {
        bool compressed = false;
        std::int64_t size = 0;
        /// The positions under the level's parent i are indices[segments[i]] up to indices[segments[i + 1]].
        Tensor segments;
        Tensor indices;
    };
    /// A level's positions, and how far apart they lie in the dense tensor.
    struct Walk {
        std::int64_t size = 0;
        std::int64_t stride = 0;
    };
    std::vector<Walk> walksThrough(const Extents& extents) const;

    Ints m_order;
    Ints m_blockMap;
    std::vector<Level> m_levels;
};

}  // namespace graphstep::tflite
