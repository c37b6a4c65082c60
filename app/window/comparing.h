#pragma once

#include <QObject>
#include <filesystem>

namespace graphstep {

class Banner;
class CompareView;
class Session;

/// The commands that compare the open model with another model or with saved tensors.
class Comparing final : public QObject {
    Q_OBJECT
public:
    /// The window is to place view().
    Comparing(Session& session, Banner& banner, QWidget& window);

    CompareView& view() const { return *m_view; }
    void chooseFile();
    /// Compares with `other` if `model` is the next to be opened.
    void compareOnceOpen(const std::filesystem::path& model, const std::filesystem::path& other);

signals:
    /// The view should be shown.
    void starting();

private:
    void compareWith(const std::filesystem::path& other);

    Session& m_session;
    Banner& m_banner;
    QWidget& m_window;
    CompareView* m_view;
};

}  // namespace graphstep
