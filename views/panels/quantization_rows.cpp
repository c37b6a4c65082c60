#include "views/panels/quantization_rows.h"

#include "core/ir/quantization.h"
#include "views/common/format.h"
#include "views/common/page.h"
#include "views/dialogs/quantization_prompt.h"

namespace graphstep {

void addQuantizationRows(Page& page, const Workspace& workspace, QWidget* parent, ValueId id, const Value& value) {
    if (!value.quantization) return;
    const Quantization& quantization = *value.quantization;
    const auto addRow = [&](const QString& name, const std::string& text, QuantizationField field) {
        page.row().text(name, Tone::Muted).cell();
        if (canEditQuantization(workspace, id))
            page.action(
                qtText(text), [workspace, parent, id, field] { promptQuantization(workspace, parent, id, field); },
                QObject::tr("Edit"));
        else
            page.text(qtText(text));
    };
    constexpr std::size_t mostShown = 4;
    addRow(QObject::tr("scale"), scaleText(quantization, mostShown), QuantizationField::Scale);
    if (quantization.scale.count() > 1)
        page.text(QObject::tr(" (%1 along axis %2)").arg(quantization.scale.count()).arg(quantization.axis.value()),
                  Tone::Muted);
    addRow(QObject::tr("zero point"), zeroPointText(quantization, mostShown), QuantizationField::ZeroPoint);
}

}  // namespace graphstep
