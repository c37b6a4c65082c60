#include "core/formats/onnx/new_nodes.h"

#include "core/ir/error.h"

#include <climits>

namespace graphstep::onnx {

void checkNewNode(const Operator& /*op*/, const PortFacts& /*ports*/, const Source& source) {
    constexpr int never = INT_MAX;
    constexpr std::pair<std::string_view, int> firstStandardOpsets[] = {{"Affine", never},
                                                                        {"GroupNormalization", 21},
                                                                        {"LayerNormalization", 17},
                                                                        {"MeanVarianceNormalization", 9},
                                                                        {"ScaledTanh", never},
                                                                        {"ThresholdedRelu", 10},
                                                                        {"SimplifiedLayerNormalization", never}};
    for (const auto& [type, first] : firstStandardOpsets)
        if (source.domain.empty() && source.type == type &&
            (first == never || (source.version > 0 && source.version < first)))
            throw Error("it is not a standard operator at this opset");
}

}  // namespace graphstep::onnx
