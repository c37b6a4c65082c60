#include "views/dialogs/quantization_prompt.h"

#include "core/ir/error.h"
#include "core/ir/quantization.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/dialogs/prompts.h"

namespace graphstep {

bool canEditQuantization(const Workspace& workspace, ValueId value) {
    constexpr std::int64_t mostScales = 2048;  // A line edit cuts its text at 32,767 characters.
    const Value* written = writtenValue(workspace, value);
    return written && written->quantization && written->quantization->scale.count() <= mostScales;
}

void promptQuantization(const Workspace& workspace, QWidget* parent, ValueId value, QuantizationField field) {
    const Value& written = *writtenValue(workspace, value);
    const bool isScale = field == QuantizationField::Scale;
    const QString what = (isScale ? QObject::tr("the scale of %1") : QObject::tr("the zero point of %1"))
                             .arg(shortened(written.name, 60));
    const Edit::Subject tensor(*workspace.document.analysis().model->graph, value);
    askText(parent, isScale ? QObject::tr("Scale") : QObject::tr("Zero point"),
            QObject::tr("Set %1, for all its readers:").arg(what),
            qtText(isScale ? scaleText(*written.quantization) : zeroPointText(*written.quantization)),
            [=](const QString& text) {
                const QString typed = text.trimmed();
                if (typed.isEmpty()) throw Error("expected a number");
                emit workspace.requests.edit({.kind = Edit::Kind::Quantization,
                                              .title = QObject::tr("set %1").arg(what),
                                              .tensor = tensor,
                                              .words = {isScale ? typed : QString(), isScale ? QString() : typed}});
            });
}

}  // namespace graphstep
