#include "app/window/comparing.h"

#include "app/session/session.h"
#include "app/window/notices.h"
#include "core/formats/format.h"
#include "views/common/controls.h"
#include "views/common/format.h"
#include "views/compare/compare_view.h"

namespace graphstep {

Comparing::Comparing(Session& session, Banner& banner, QWidget& window)
    : m_session(session), m_banner(banner), m_window(window),
      m_view(new CompareView(session.workspace(), [this] { chooseFile(); }, [&session] { return session.inputs(); })) {}

void Comparing::chooseFile() {
    askFileToOpen(&m_window, tr("Compare with"),
                  {tr("Models and saved tensors (%1 *.npz *.npy *.safetensors)").arg(qtText(modelFilePatterns()))},
                  [this](const QString& path) { compareWith(pathOf(path)); });
}

void Comparing::compareOnceOpen(const std::filesystem::path& model, const std::filesystem::path& other) {
    const auto compare = [this, model, other] {
        if (m_session.origin().model == model) compareWith(other);
    };
    // Queued, so that the docks are arranged first.
    connect(&m_session, &Session::opened, this, compare,
            Qt::ConnectionType(Qt::QueuedConnection | Qt::SingleShotConnection));
}

void Comparing::compareWith(const std::filesystem::path& other) {
    m_banner.hide();
    emit starting();
    m_view->compareWith(other, {.rules = m_session.origin().load.rules});
}

}  // namespace graphstep
