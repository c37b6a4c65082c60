#pragma once

#include "app/window/examples.h"

#include <QObject>
#include <functional>

namespace graphstep {

class Banner;
class Canvas;
class Session;
class UnsavedEdits;

/// The commands that open models and inputs, and export models and pictures.
class FileCommands final : public QObject {
    Q_OBJECT
public:
    FileCommands(Session& session, UnsavedEdits& edits, const Canvas& canvas, Banner& banner, QWidget& window);

    void browse();
    void browseInNewWindow();
    /// These ask first if there are edits that would be lost.
    void open(const QString& path);
    /// Another member, signature or program of the open file.
    void openPart(const std::string& name);
    void openExample(const Example& example);
    /// Loads tensors and images as inputs, and opens anything else as a model.
    void openDropped(const QString& path);
    /// Asks for a file of weights or rules, and reads the model again with it.
    void reloadWith(std::filesystem::path LoadOptions::* file, const QString& title, const QString& filter);
    void chooseInputs();
    void chooseLabels();
    /// `then` follows an export that holds all the edits.
    void exportModel(const std::function<void()>& then = {});
    void exportPicture(bool wholeGraph);

signals:
    /// An empty `path` is for the start page.
    void newWindowRequested(const QString& path);
    /// The example that is about to open comes with something to compare it with.
    void comparisonRequested(const std::filesystem::path& model, const std::filesystem::path& other);
    /// An image needs scaling before it can be an input.
    void imageChosen(const std::string& input, const QString& path);

private:
    void loadInputs(const QString& path);

    Session& m_session;
    UnsavedEdits& m_edits;
    const Canvas& m_canvas;
    Banner& m_banner;
    QWidget& m_window;
};

}  // namespace graphstep
