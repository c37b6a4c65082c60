#pragma once

#include "core/base/files.h"
#include "core/base/progress.h"
#include "core/formats/io/wire.h"
#include "core/ir/weight.h"

#include <optional>
#include <set>

namespace graphstep::onnx {

/// Spells one export's weights, and streams those that go beside the model.
class TensorWriter {
public:
    struct Plan {
        /// Counts, and reads no data.
        bool rehearsal = true;
        AtomicFile* dataFile = nullptr;
        std::string location;
        /// Besides the weights that were external in the original, which stay so.
        bool largeGoExternal = false;
    };
    struct Census {
        std::uint64_t inlineBytes = 0;
        std::uint64_t externalBytes = 0;
        int external = 0;
        int missing = 0;
        /// The original's files of external data.
        std::set<std::string> locations;
    };

    TensorWriter(SharedBytes original, Plan plan, Progress progress);

    /// Its record can be copied as a sparse tensor.
    bool staysSparse(const Weight& weight) const;
    /// Has data, or a record that says where the data would be.
    bool canWrite(const Weight& weight) const { return weight.available() || isOriginal(weight); }
    bool isOriginal(const Weight& weight) const;
    /// Without a name, it keeps its record's.
    wire::Message write(const Weight& weight, std::optional<std::string_view> name = {});
    const Census& census() const { return m_census; }

private:
    void addExternalData(wire::Message& message, const Weight& weight);

    SharedBytes m_original;
    Plan m_plan;
    Progress m_progress;
    Census m_census;
};

/// A dense tensor with its elements inside.
wire::Message inlineTensor(const Tensor& tensor);

}  // namespace graphstep::onnx
