#pragma once

#include "app/session/jobs.h"
#include "app/window/edit_command.h"
#include "views/state/latest_job.h"
#include "views/state/workspace.h"

#include <QUndoStack>

namespace graphstep {

/// Owns the open model. Loads, edits, analyzes, runs and verifies it in background jobs, and publishes what they make.
/// A job that fails or is cancelled leaves the document as it was.
class Session final : public QObject {
    Q_OBJECT
public:
    /// The job that the user is most likely waiting for. `text` is empty if there is none.
    struct Activity {
        QString text;
        double share = -1;
    };

    /// How a model came to be open.
    enum class Arrival {
        Opened,
        AsLeft,  ///< With remembered sizes or layouts.
        Reloaded,
    };

    explicit Session(QObject* parent = nullptr);

    Workspace workspace() { return {m_document, m_cursor, m_requests}; }
    const Document& document() const { return m_document; }
    QUndoStack& undoStack() { return m_undoStack; }
    /// What the open model was opened with.
    const WindowOptions& origin() const { return m_origin; }
    Activity activity() const;
    bool isOpeningOrWriting() const { return m_opening.isRunning() || m_writing.isRunning(); }
    Draft draft() const;
    /// Whether closing would lose edits, made or under way.
    bool hasUnsavedEdits() const;
    /// The edits are in a file now.
    void markSaved();

    /// From now on, a model that is opened with no sizes or layouts gets those that it was last left with.
    void recallOptions() { m_recallsOptions = true; }
    /// `sampleInputs` are used for as long as they fit the model and the user supplies none.
    void open(const WindowOptions& options, const std::filesystem::path& sampleInputs = {});
    /// Reads the file again and carries out the draft, keeping the stage and the selection. `then` follows a success.
    void reload(const Draft& draft, const std::function<void()>& then = {});
    /// Goes to the Run stage and runs afresh.
    void run();
    /// Later runs use these files too, unless this one fails. With none, inputs are drawn from a fixed seed.
    void runOn(const InputFiles& inputs);
    const InputFiles& inputs() const { return m_inputs; }
    void loadLabels(const std::filesystem::path& path);
    /// Runs again on the same files. Overrides last until the inputs or the model change.
    void runWith(const RunSetup& setup);
    const RunSetup& setup() const { return m_setup; }
    /// Writes a file as a job that can be cancelled. `done` gets what `work` has to remark.
    void write(const QString& attempt, std::function<std::string(const Progress&)> work,
               std::function<void(const std::string&)> done);
    void cancel();

signals:
    void activityChanged();
    /// Another model may be about to take the place of the open one.
    void leaving();
    void opened();
    /// Follows opened(), once the cursor is where the options put it.
    void arrived(graphstep::Session::Arrival arrival);
    /// The edits or the options, or whether they are saved.
    void draftChanged();
    /// A reload has stopped short, since these edits cannot be made in the file as it is now. `goOn` leaves them out.
    void editsDoNotFit(const QStringList& failedEdits, const std::function<void()>& goOn);
    /// `attempt` is what could not be done, and `cause` is plain text.
    void failed(const QString& attempt, const QString& cause);
    /// The user has asked for something new, so an earlier failure is no longer news.
    void movedOn();

private:
    void adopt(const AppliedDraft& reading, const WindowOptions& options, Arrival arrival);
    void adoptAgain(const AppliedDraft& reading, const LoadOptions& load);
    void pushEdits(std::vector<Edit> edits, EditCommand::Snapshot before, EditCommand::Snapshot after);
    void dropStaleMarks(const Analysis& next);
    void changeOptions(const std::function<void(PassOptions&)>& change);
    void analyze();
    void withdraw();
    void publish(const Analysis& analysis);
    void followUp();
    Selection firstConflict() const;
    void startRun(const InputFiles& inputs, const std::filesystem::path& sampleInputs, const RunSetup& setup);
    void runSubgraphAtCursor();
    void verifyAfresh();
    void verifyIfShown();
    LatestJob::Failed reportAs(const QString& attempt);

    Document m_document;
    Cursor m_cursor;
    Requests m_requests;
    QUndoStack m_undoStack;
    WindowOptions m_origin;
    InputFiles m_inputs;
    std::filesystem::path m_sampleInputs;
    RunSetup m_setup;
    bool m_recallsOptions = false;

    // What the next analysis is to be made of, which is ahead of the document while one is under way.
    std::shared_ptr<const Model> m_model;
    PassOptions m_options;
    std::optional<PassOptions> m_fallbackOptions;  ///< After an undo, those that are known to fit `m_model`.
    std::vector<Edit> m_edits;

    Stage m_stage = m_cursor.stage();
    LatestJob m_opening;
    LatestJob m_analyzing;
    LatestJob m_running;
    LatestJob m_entering;
    LatestJob m_verifying;
    LatestJob m_writing;
    LatestJob m_labelling;
};

}  // namespace graphstep
