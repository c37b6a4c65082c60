#include "core/ops/operator.h"

namespace graphstep {

OperatorPtr adoptOperator(const Operator* op) {
    return OperatorPtr(op);
}

OperatorPtr canonicalForm(const OperatorPtr& op, const PortFacts& ports) {
    const OperatorPtr form = op->canonical(ports);
    return form ? form : op;
}

}  // namespace graphstep
