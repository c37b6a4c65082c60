#include "app/session/session.h"
#include "app/window/main_window.h"
#include "app/window/notices.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/compare/compare_view.h"

#include "core/formats/format_names.h"
#include <QDockWidget>
#include <QTabWidget>

namespace graphstep {

void MainWindow::chooseComparison() {
    askFileToOpen(this, tr("Compare with"),
                  {tr("Models and saved tensors (%1 *.npz *.npy *.safetensors)").arg(modelFilePatterns)},
                  [this](const QString& path) { compareWith(pathOf(path)); });
}

void MainWindow::compareWith(const std::filesystem::path& other) {
    m_banner->hide();
    m_docks.back()->show();
    m_lists->setCurrentWidget(m_compare);
    m_compare->compareWith(other, {.rules = m_session.origin().load.rules});
}

void MainWindow::compareOnceOpen(const std::filesystem::path& model, const std::filesystem::path& other) {
    const auto compare = [this, model, other] {
        if (m_session.origin().model == model) compareWith(other);
    };
    // Queued, so that it follows the arranging of the docks.
    connect(&m_session, &Session::opened, this, compare,
            Qt::ConnectionType(Qt::QueuedConnection | Qt::SingleShotConnection));
}

}  // namespace graphstep
