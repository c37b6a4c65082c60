#pragma once

#include "core/formats/binding/binding.h"
#include "core/ops/shape/strided_slice.h"

namespace graphstep::tensorflow {

/// The parameters of StridedSlice, which TFLite spells as TensorFlow does.
inline Row<StridedSlice> withStridedSliceFields(Row<StridedSlice> row) {
    return row.field(&StridedSlice::starts, input("begin"))
        .field(&StridedSlice::ends, input("end"))
        .field(&StridedSlice::steps, input("strides"))
        .field(&StridedSlice::openStartMask, attribute("begin_mask").optional())
        .field(&StridedSlice::openEndMask, attribute("end_mask").optional())
        .field(&StridedSlice::ellipsisMask, attribute("ellipsis_mask").optional())
        .field(&StridedSlice::newAxisMask, attribute("new_axis_mask").optional())
        .field(&StridedSlice::indexMask, attribute("shrink_axis_mask").optional());
}

}  // namespace graphstep::tensorflow
