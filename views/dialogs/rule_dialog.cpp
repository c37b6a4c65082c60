#include "views/dialogs/rule_dialog.h"

#include "core/base/files.h"
#include "core/formats/rules.h"
#include "core/ir/error.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/dialogs/prompts.h"
#include "views/state/latest_job.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>

namespace graphstep {
namespace {

/// One digit numbers them, so that they keep their order in a JSON object, whose keys Qt sorts.
constexpr std::size_t mostRuleOutputs = 10;
constexpr std::size_t mostFactsListed = 12;

QString rulePortName(char letter, std::size_t position, std::size_t count) {
    return count == 1 ? QString(letter) : letter + QString::number(position);
}

QString typeAndShape(const Fact& fact) {
    return qtText(nameOf(fact.dtype)) + ' ' + shortened(fact.displayShape());
}

class RuleDialog final : public QDialog {
public:
    RuleDialog(const Workspace& workspace, NodeId id, QWidget* parent)
        : QDialog(parent), m_workspace(workspace), m_analysis(workspace.document.analysis()), m_id(id),
          m_node(m_analysis.model->graph->node(id)) {
        setWindowTitle(tr("Define the shape of %1").arg(shortened(m_node.source->type, 60)));
        setMinimumWidth(620);
        auto* form = new QFormLayout;
        listGivens(*form);
        for (std::size_t position = 0; position < m_node.outputs.size(); ++position) addOutputFields(*form, position);
        QLabel* help = messageLabel("muted");
        help->setText(
            tr("Write one size for each axis, between commas, from numbers, the inputs' sizes, the attributes "
               "and + - * // % min max. The type is an input's name, or a type such as float32."));
        m_preview->setAccessibleName(tr("Preview"));
        m_failure->setAccessibleName(tr("Rule error"));
        auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
        buttons->addButton(m_save, QDialogButtonBox::ResetRole);
        buttons->addButton(m_apply, QDialogButtonBox::ActionRole);
        connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
        auto* column = new QVBoxLayout(this);
        column->setContentsMargins(18, 18, 18, 14);
        column->setSpacing(10);
        column->addLayout(form);
        for (QWidget* widget : std::initializer_list<QWidget*>{help, m_failure, m_preview}) column->addWidget(widget);
        column->addStretch();
        column->addWidget(buttons);
        m_preview->setMinimumHeight(40);
        m_apply->setDefault(true);
        m_outputs.front().shape->setFocus();
        preview();
    }

private:
    struct OutputFields {
        QLineEdit* type;
        QLineEdit* shape;
    };
    struct Trial {
        std::string rulesText;
        QString outcome;
    };

    QString inputName(std::size_t position) const { return rulePortName('X', position, m_node.portCount()); }

    void listGivens(QFormLayout& form) const {
        const Revision end = m_analysis.inferred();
        for (std::size_t position = 0; position < std::min<std::size_t>(m_node.portCount(), mostFactsListed);
             ++position) {
            const ValueId input = m_node.inputs[position];
            form.addRow(plainLabel(inputName(position), "strong"),
                        plainLabel(input ? typeAndShape(end.fact(input)) : tr("absent")));
        }
        const std::vector<Attribute>& attributes = m_node.source->attributes;
        for (const Attribute& attribute : std::span(attributes).first(std::min(attributes.size(), mostFactsListed)))
            form.addRow(plainLabel(shortened(attribute.name, 30), "strong"),
                        plainLabel(shortened(textOf(attribute.value), 60)));
    }

    /// It starts as the rule of an operator that keeps its first input's type and shape.
    void addOutputFields(QFormLayout& form, std::size_t position) {
        const Fact first = m_analysis.inferred().fact(m_node.portCount() > 0 ? m_node.inputs[0] : ValueId());
        QStringList sizes;
        for (int axis = 0; axis < first.rank().value_or(0); ++axis)
            sizes << QString("%1[%2]").arg(inputName(0)).arg(axis);
        const QString name = rulePortName('Y', position, m_node.outputs.size());
        const OutputFields fields{new QLineEdit(m_node.portCount() > 0 ? inputName(0) : "float32"),
                                  new QLineEdit(sizes.join(", "))};
        fields.type->setAccessibleName(tr("Type of %1").arg(name));
        fields.shape->setAccessibleName(tr("Shape of %1").arg(name));
        fields.type->setFixedWidth(80);
        auto* row = new QHBoxLayout;
        for (QLineEdit* field : {fields.type, fields.shape}) {
            row->addWidget(field);
            connect(field, &QLineEdit::textEdited, this, &RuleDialog::preview);
        }
        form.addRow(plainLabel(name, "strong"), row);
        m_outputs.push_back(fields);
    }

    std::string ruleText() const {
        static const QRegularExpression outerComma(R"(,(?![^(]*\)))");
        QJsonArray inputs;
        for (int position = 0; position < m_node.portCount(); ++position)
            inputs << inputName(position) + (m_node.inputs[position] ? "" : "?");
        // Naming an attribute with no default requires it of every node, so name only those that the sizes read.
        QStringList words;
        for (const OutputFields& fields : m_outputs) words << fields.shape->text().split(QRegularExpression(R"(\W+)"));
        QJsonObject attributes;
        for (const Attribute& attribute : m_node.source->attributes)
            if (words.contains(qtText(attribute.name))) attributes[qtText(attribute.name)] = QJsonValue::Null;
        QJsonObject outputs;
        for (std::size_t position = 0; position < m_outputs.size(); ++position) {
            QJsonArray sizes;
            for (const QString& size :
                 m_outputs[position].shape->text().trimmed().split(outerComma, Qt::SkipEmptyParts))
                sizes << size.trimmed();
            outputs[rulePortName('Y', position, m_outputs.size())] =
                QJsonObject{{"dtype", m_outputs[position].type->text().trimmed()}, {"shape", sizes}};
        }
        const QJsonObject rule{{"inputs", inputs}, {"attrs", attributes}, {"outputs", outputs}};
        const QJsonObject operators{{qtText(m_node.source->qualifiedType()), rule}};
        return QJsonDocument(QJsonObject{{"operators", operators}}).toJson().toStdString();
    }

    static Trial tryRule(const Analysis& analysis, NodeId id, const std::string& text, const Progress& progress) {
        const Model ruled = withRules(*analysis.model, text);
        const Revision before = analysis.inferred();
        const Revision after(inferShape(ruled.graph, analysis.options.infer, progress));
        for (const Problem& problem : after.history().problems())
            if (problem.node == id && problem.kind != Problem::Kind::Warning) throw Error("{}", problem.message);
        QStringList lines;
        for (const ValueId output : after.node(id).outputs)
            if (output) lines << shortened(after.value(output).name, 60) + " = " + typeAndShape(after.fact(output));
        const auto gained = std::ranges::count_if(ruled.graph->values(), [&](ValueId value) {
            return after.fact(value).shapeKnown() && !before.fact(value).shapeKnown();
        });
        lines << tr("Inference now knows %1.").arg(quantity(gained, "more shape"));
        const auto& problems = after.history().problems();
        const auto conflict = std::ranges::find(problems, Problem::Kind::Conflict, &Problem::kind);
        if (conflict != problems.end() && !before.history().hasConflict())
            lines << tr("It leads to a conflict further on: %1").arg(shortened(conflict->message, 300));
        return {ruled.rulesText, lines.join('\n')};
    }

    void preview() {
        const auto present = [this](const Trial& trial, const QString& failure = {}) {
            m_rulesText = trial.rulesText;
            m_preview->setText(trial.outcome);
            m_failure->setText(failure);
            m_failure->setVisible(!failure.isEmpty());
            for (QPushButton* button : {m_apply, m_save}) button->setEnabled(failure.isEmpty());
        };
        m_save->setEnabled(false);
        m_job.replace([analysis = m_analysis, id = m_id,
                       text = ruleText()](const Progress& progress) { return tryRule(analysis, id, text, progress); },
                      present, [present](const QString& failure) { present({}, failure); });
    }

    void apply() {
        emit m_workspace.requests.edit({.kind = Edit::Kind::Rules,
                                        .title = tr("define %1").arg(shortened(m_node.source->type, 60)),
                                        .words = {qtText(ruleText())}});
        accept();
    }

    void save() {
        askFileToSave(this, tr("Save the rules"), {tr("Rules (*.json)")}, "rules.json", [this](const QString& path) {
            try {
                AtomicFile file(pathOf(path));
                file.write(m_rulesText);
                file.commit();
                m_preview->setText(tr("Saved. Use it with --rules %1").arg(path));
            } catch (const Error& error) {
                m_failure->setText(qtText(error.what()));
                m_failure->show();
            }
        });
    }

    const Workspace m_workspace;
    const Analysis m_analysis;
    const NodeId m_id;
    const Node& m_node;
    std::vector<OutputFields> m_outputs;
    std::string m_rulesText;  ///< All the model's rules, with the one last previewed.
    QLabel* m_preview = messageLabel("strong");
    QLabel* m_failure = messageLabel("error");
    QPushButton* m_apply = pushButton(tr("Apply"), [this] { apply(); });
    QPushButton* m_save = pushButton(tr("Save the rules…"), [this] { save(); });
    LatestJob m_job{this};
};

}  // namespace

bool canDefineShape(const Workspace& workspace, NodeId node) {
    const Node* written = writtenNode(workspace, node);
    return written && written->meaning.status == Meaning::Status::Unknown && !written->outputs.empty() &&
           written->outputs.size() <= mostRuleOutputs;
}

void promptShapeRule(const Workspace& workspace, QWidget* parent, NodeId node) {
    auto* dialog = new RuleDialog(workspace, node, parent->window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
}

}  // namespace graphstep
