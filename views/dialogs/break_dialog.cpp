#include "views/dialogs/break_dialog.h"

#include "views/common/controls.h"
#include "views/common/format.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>

#include <cmath>
#include <map>

namespace graphstep {
namespace {

QListWidget* operatorChecklist(const Graph& graph, const std::set<std::string>& checked) {
    std::map<std::string, std::int64_t> counts;
    for (const std::string& type : checked) counts[type] = 0;
    for (const NodeId id : graph.nodes()) ++counts[graph.node(id).source->type];
    auto* list = new QListWidget;
    list->setAccessibleName(QObject::tr("Operators"));
    for (const auto& [type, count] : counts) {
        auto* item = new QListWidgetItem(QString("%1  (%2)").arg(shortened(type, 60), quantity(count, "node")), list);
        item->setData(Qt::UserRole, qtText(type));
        item->setCheckState(checked.contains(type) ? Qt::Checked : Qt::Unchecked);
    }
    return list;
}

}  // namespace

void askBreakConditions(QWidget* parent, const Graph& graph, const BreakConditions& current,
                        const std::function<void(const BreakConditions&)>& accepted) {
    auto* dialog = new QDialog(parent->window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Break on"));
    dialog->resize(400, 460);
    auto* column = new QVBoxLayout(dialog);
    const auto addCheck = [column](const QString& text, bool checked) {
        auto* box = new QCheckBox(text);
        box->setChecked(checked);
        column->addWidget(box);
        return box;
    };
    column->addWidget(headingLabel(QObject::tr("Stop a run where a node")));
    QCheckBox* nan = addCheck(QObject::tr("Makes a NaN"), current.nan);
    QCheckBox* infinity = addCheck(QObject::tr("Makes an infinity that is not a mask"), current.infinity);
    QCheckBox* half = addCheck(QObject::tr("Goes beyond float16's range"), current.beyondFloat16);
    auto* magnitude = new QLineEdit(current.magnitude ? QString::number(*current.magnitude, 'g', 15) : QString());
    magnitude->setAccessibleName(QObject::tr("Magnitude"));
    magnitude->setPlaceholderText(QObject::tr("no limit"));
    auto* limit = new QHBoxLayout;
    limit->addWidget(plainLabel(QObject::tr("Exceeds a magnitude of")));
    limit->addWidget(magnitude, 1);
    column->addLayout(limit);
    column->addSpacing(10);
    column->addWidget(headingLabel(QObject::tr("Stop in any stage at every")));
    QListWidget* operators = operatorChecklist(graph, current.operators);
    column->addWidget(operators, 1);
    QLabel* error = messageLabel("error");
    error->setText(QObject::tr("The magnitude is a number of at least 0, such as 1e4."));
    column->addWidget(error);
    error->hide();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    column->addWidget(buttons);

    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, parent, [=] {
        BreakConditions chosen{{}, nan->isChecked(), infinity->isChecked(), half->isChecked()};
        if (!magnitude->text().trimmed().isEmpty()) {
            bool isNumber = false;
            const double number = magnitude->text().toDouble(&isNumber);
            if (!isNumber || !std::isfinite(number) || number < 0) return error->show();
            chosen.magnitude = number;
        }
        for (int row = 0; row < operators->count(); ++row)
            if (const QListWidgetItem* item = operators->item(row); item->checkState() == Qt::Checked)
                chosen.operators.insert(item->data(Qt::UserRole).toString().toStdString());
        accepted(chosen);
        dialog->accept();
    });
    dialog->open();
}

}  // namespace graphstep
