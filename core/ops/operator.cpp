#include "core/ops/operator.h"

namespace graphstep {

OperatorPtr adoptOperator(const Operator* op) {
    return OperatorPtr(op);
}

}  // namespace graphstep
