#include "views/panels/inputs_view.h"

#include "core/ir/error.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/common/text_pane.h"
#include "views/panels/shape_text.h"
#include "views/state/options.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>

#include <set>

namespace graphstep {
namespace {

constexpr std::size_t inputsAtFirst = 4;
constexpr std::size_t inputsAtATime = 50;

/// Puts an empty grid in the place of `rows`.
QGridLayout* renewRows(QWidget*& rows, QVBoxLayout& column) {
    auto* fresh = new QWidget;
    delete column.replaceWidget(rows, fresh);
    rows->hide();
    std::exchange(rows, fresh)->deleteLater();
    auto* grid = new QGridLayout(fresh);
    grid->setContentsMargins({});
    grid->setVerticalSpacing(4);
    grid->setColumnStretch(0, 1);
    return grid;
}

QLabel* nameLabel(const std::string& name, const QString& suffix = {}) {
    QLabel* label = plainLabel(shortened(name, 60).simplified() + suffix);
    label->setToolTip(plainMarkup(shortened(name)));
    label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    return label;
}

/// What the user or the file gave, before symbols take their values.
std::optional<Shape> declaredShape(const Analysis& analysis, ValueId id) {
    const Value& value = analysis.model->graph->value(id);
    const auto& chosen = analysis.options.infer.shapes;
    std::optional<Shape> shape = chosen.contains(value.name) ? chosen.at(value.name) : value.stored.shape;
    const Fact inferred = analysis.inferred().fact(id);
    if (!shape || inferred.rank() != shape->size()) return inferred.shape;
    for (std::size_t axis = 0; axis < shape->size(); ++axis)
        if (!(*shape)[axis].known()) (*shape)[axis] = (*inferred.shape)[axis];
    return shape;
}

void showUnlessTyping(QLineEdit& field, const QString& text) {
    if (field.isModified() || field.text() == text) return;
    field.setText(text);
    if (!field.hasFocus()) field.setCursorPosition(0);
}

}  // namespace

InputsView::InputsView(const Workspace& workspace, QWidget* parent)
    : Panel(workspace, parent), m_limit(inputsAtFirst), m_inputRows(new QWidget), m_symbolRows(new QWidget),
      m_error(messageLabel("error")), m_footer(new TextPane(workspace.cursor, tr("Input data"))) {
    column().addWidget(headingLabel(tr("Inputs")));
    for (QWidget* widget : std::initializer_list<QWidget*>{m_inputRows, m_symbolRows, m_error, m_footer})
        column().addWidget(widget);
    m_error->setAccessibleName(tr("Input error"));
    m_error->hide();
    refreshOn(workspace.cursor, &Cursor::moved);
    refreshOn(workspace.document, &Document::runChanged);
    connect(&workspace.document, &Document::analysisChanged, this, [this](bool another) {
        if (!another) return;
        m_limit = inputsAtFirst;
        m_error->hide();
        for (QLineEdit* field : findChildren<QLineEdit*>()) field->setModified(false);
    });
}

void InputsView::refresh() {
    const Analysis& analysis = m_workspace.document.analysis();
    const Revision end = analysis.inferred();
    std::vector<InputKey> inputs;
    std::set<std::string> symbols;
    for (const auto& [symbol, size] : analysis.options.infer.symbols) symbols.insert(symbol);
    for (const ValueId id : end.inputs()) {
        if (inputs.size() < m_limit) inputs.push_back({id, end.value(id).name, end.fact(id).rank().value_or(0)});
        for (const Dim& dim : end.fact(id).shape.value_or(Shape()))
            for (const std::string& symbol : dim.symbols())
                if (symbols.size() < 2 * m_limit) symbols.insert(symbol);
    }
    const bool hasNewInputs = std::exchange(m_inputs, inputs) != inputs;
    if (hasNewInputs) buildInputs();
    const bool hasNewSymbols = !std::ranges::equal(m_symbols, symbols);
    if (hasNewSymbols) {
        m_symbols.assign(symbols.begin(), symbols.end());
        buildSymbols();
    }
    if (hasNewInputs || hasNewSymbols) orderFields();
    showValues();
    showFooter();
}

void InputsView::buildInputs() {
    QGridLayout* grid = renewRows(m_inputRows, column());
    m_inputFields.clear();
    for (const InputKey& input : m_inputs) {
        const QString name = shortened(input.name);
        const auto setLayout = [this, input](const Layout& layout) {
            emit m_workspace.requests.changeOptions([&](PassOptions& options) {
                options.layout.inputs.erase(input.name);
                if (layout.defined()) options.layout.inputs[input.name] = layout;
            });
        };
        const InputFields fields{plainLabel({}, "muted"), new QLineEdit,
                                 layoutBox(tr("Layout of %1").arg(name), tr("as written"), input.rank, setLayout)};
        fields.shape->setAccessibleName(tr("Shape of %1").arg(name));
        fields.shape->setPlaceholderText(tr("such as 1 × 3 × 224 × 224"));
        fields.shape->setToolTip(tr("Numbers or symbols between ×, x or commas. Leave it empty for the file's shape."));
        applyLive(fields.shape, [this, input](const QString& text, bool finished) { setShape(input, text, finished); });
        fields.layout->setProperty("role", "small");
        const int row = grid->rowCount();
        grid->addWidget(nameLabel(input.name), row, 0);
        grid->addWidget(fields.type, row, 1, Qt::AlignRight);
        grid->addWidget(fields.shape, row + 1, 0, 1, 2);
        grid->addWidget(fields.layout, row + 2, 1);
        if (input.rank >= 3)
            grid->addWidget(plainLabel(tr("supplied"), "muted"), row + 2, 0);
        else
            fields.layout->hide();
        m_inputFields.push_back(fields);
    }
}

void InputsView::buildSymbols() {
    QGridLayout* grid = renewRows(m_symbolRows, column());
    m_symbolRows->setVisible(!m_symbols.empty());
    m_symbolFields.clear();
    for (const std::string& symbol : m_symbols) {
        const std::string shown = m_workspace.notation().renamed(symbol);
        auto* field = new QLineEdit;
        field->setAccessibleName(tr("Value of %1").arg(shortened(shown)));
        field->setPlaceholderText(tr("any"));
        field->setProperty("role", "small");
        field->setFixedWidth(72);
        field->setAlignment(Qt::AlignCenter);
        applyLive(field, [this, symbol](const QString& text, bool) { setSymbol(symbol, text); });
        const int row = grid->rowCount();
        grid->addWidget(nameLabel(shown, " ="), row, 0);
        grid->addWidget(field, row, 1);
        m_symbolFields.push_back(field);
    }
}

/// A new widget comes last in the whole window's tab order.
void InputsView::orderFields() {
    std::vector<QWidget*> order;
    for (const InputFields& fields : m_inputFields) order.insert(order.end(), {fields.shape, fields.layout});
    order.insert(order.end(), m_symbolFields.begin(), m_symbolFields.end());
    // Qt orders only widgets that can take the keys.
    setFocusPolicy(Qt::TabFocus);
    QWidget* earlier = this;
    for (QWidget* field : order) setTabOrder(std::exchange(earlier, field), field);
    setFocusPolicy(Qt::NoFocus);
}

void InputsView::showValues() {
    const Analysis& analysis = m_workspace.document.analysis();
    for (std::size_t index = 0; index < m_inputs.size(); ++index) {
        const InputKey& input = m_inputs[index];
        const InputFields& fields = m_inputFields[index];
        const std::optional<Shape> shape = declaredShape(analysis, input.value);
        const auto& layouts = analysis.options.layout.inputs;
        fields.type->setText(qtText(nameOf(analysis.inferred().fact(input.value).dtype)));
        showUnlessTyping(*fields.shape,
                         shape ? qtText(analysis.notation.renamed(typedShape(*shape).toStdString())) : QString());
        showLayout(*fields.layout, layouts.contains(input.name) ? layouts.at(input.name) : Layout());
    }
    const auto& sizes = analysis.options.infer.symbols;
    for (std::size_t index = 0; index < m_symbols.size(); ++index) {
        const auto size = sizes.find(m_symbols[index]);
        showUnlessTyping(*m_symbolFields[index], size == sizes.end() ? QString() : QString::number(size->second));
    }
}

void InputsView::showFooter() {
    const std::size_t count = m_workspace.document.analysis().model->graph->inputs.size();
    Page page = newPage();
    if (count == 0) page.paragraph().text(tr("The model takes none."), Tone::Muted);
    if (count > m_limit)
        page.paragraph().action(tr("Show more of the %1").arg(quantity(count, "input")), [this] {
            m_limit += inputsAtATime;
            invalidate();
        });
    for (const auto& [name, size] : m_workspace.notation().abbreviations())
        page.line().text(qtText(name) + " = ", Tone::Muted).text(shortened(size.display(), 200));
    if (const auto& run = m_workspace.document.run(); run && count > 0) {
        const std::size_t seeded = run->inputs.seeded.size();
        const auto isMissing = [&](ValueId input) { return !run->record.values[input.index()]; };
        if (const auto missing = std::ranges::count_if(run->executor->graph()->inputs, isMissing); missing > 0)
            page.paragraph().text(tr("Ran without %1.").arg(quantity(missing, "input")), Tone::Bad);
        else if (seeded == 0)
            page.paragraph().text(tr("Ran on the given inputs.  "), Tone::Muted);
        else if (seeded >= count)
            page.paragraph().text(tr("Ran on random inputs (fixed seed)."), Tone::Notice);
        else
            page.paragraph().text(tr("Ran with %1 generated from a fixed seed.").arg(quantity(seeded, "input")),
                                  Tone::Notice);
        if (!run->inputs.note.empty()) page.text(' ' + qtText(run->inputs.note), Tone::Notice);
        page.line().action(tr("Load inputs…"), [this] { emit m_workspace.requests.chooseInputs(); });
    }
    m_footer->setPage(page);
}

void InputsView::applyLive(QLineEdit* field, const std::function<void(const QString&, bool)>& apply) {
    auto* pause = new QTimer(field);
    pause->setSingleShot(true);
    pause->setInterval(300);
    const auto attempt = [this, field, pause, apply](bool finished) {
        pause->stop();
        if (!field->isModified()) return;
        try {
            apply(field->text().trimmed(), finished);
            m_error->hide();
            field->setModified(!finished);
        } catch (const Error& error) {
            m_error->setText(field->accessibleName() + ": " + shortened(error.what(), 400));
            m_error->setVisible(finished);
        }
    };
    connect(field, &QLineEdit::textEdited, pause, qOverload<>(&QTimer::start));
    connect(pause, &QTimer::timeout, field, [attempt] { attempt(false); });
    connect(field, &QLineEdit::editingFinished, pause, [attempt] { attempt(true); });
}

void InputsView::setShape(const InputKey& input, const QString& text, bool finished) {
    Shape shape = parseTypedShape(text);
    for (Dim& size : shape)
        size = size.substituted(
            [&](const std::string& name) { return Dim::symbol(m_workspace.notation().symbolShownAs(name)); });
    if (!finished && shape.size() != input.rank) return;  // Most likely half typed.
    emit m_workspace.requests.changeOptions([&](PassOptions& options) {
        options.infer.shapes.erase(input.name);
        if (!text.isEmpty()) options.infer.shapes[input.name] = shape;
        if (shape.size() != input.rank) options.layout.inputs.erase(input.name);
        forgetUnusedSymbols(options.infer, *m_workspace.document.analysis().model->graph);
    });
}

void InputsView::setSymbol(const std::string& symbol, const QString& text) {
    bool isNumber = false;
    const qlonglong size = text.toLongLong(&isNumber);
    if (!text.isEmpty() && (!isNumber || size < 0)) throw Error("expected a whole number, or nothing for any size");
    emit m_workspace.requests.changeOptions([&](PassOptions& options) {
        options.infer.symbols.erase(symbol);
        if (isNumber) options.infer.symbols[symbol] = size;
    });
}

}  // namespace graphstep
