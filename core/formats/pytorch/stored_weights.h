#pragma once

#include "core/formats/io/zip_reader.h"
#include "core/formats/pytorch/tensor_meta.h"
#include "core/ir/weight.h"

#include <map>

namespace graphstep::pytorch {

/// The parameters, buffers and constants of one program in an archive.
class StoredWeights {
public:
    /// `root` is the archive's folder, with its slash. A program has weights of its own name.
    StoredWeights(const ZipReader& archive, const std::string& root, const std::string& program);

    /// By its dotted name. One that is pickled or absent has the declared shape and no data. Tied weights are one
    /// object.
    WeightPtr find(const std::string& name, const TensorMeta& declared);
    /// Why some of those that were asked for have no data. Empty if all have.
    const std::string& whyMissing() const { return m_whyMissing; }

private:
    WeightPtr stored(const std::string& path, const TensorMeta& meta);

    const ZipReader& m_archive;
    /// Each folder with the index of its tensors.
    std::vector<std::pair<std::string, Json>> m_indexes;
    std::map<std::string, SharedBytes> m_storages;
    std::map<std::string, WeightPtr> m_views;
    std::uint64_t m_unpacked = 0;
    std::string m_whyMissing;
};

}  // namespace graphstep::pytorch
