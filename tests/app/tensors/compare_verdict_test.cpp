#include "app/commands/commands.h"
#include "core/formats/tensors/tensor_files.h"
#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/common/format.h"

#include <sstream>

using namespace graphstep;
using test::Driver;

class CompareVerdictTest : public QObject {
    Q_OBJECT

    static QByteArray twoHeads(const char* boxes, const char* scores, const char* outputs = R"("boxes", "scores")") {
        return QString(R"({"graphstep": 1, "inputs": {"x": {"dtype": "float32", "shape": [4]}}, "outputs": [%3],
            "nodes": [{"name": "boxes", "op": "%1", "inputs": ["x"]}, {"name": "scores", "op": "%2", "inputs": ["x"]}]})")
            .arg(boxes, scores, outputs)
            .toUtf8();
    }

    static std::pair<int, QString> command(const QStringList& words) {
        Strings arguments;
        for (const QString& word : words) arguments.push_back(word.toStdString());
        std::ostringstream out;
        std::ostringstream errors;
        const int status = runCommandLine(arguments, out, errors, [](const Invocation&) { return 0; });
        return {status, qtText(out.str())};
    }

    static QString compareWith(Driver& user, const QString& path) {
        user.press(Qt::CTRL | Qt::Key_D);
        user.answerFileDialog(path);
        return user.textOf("Comparison");
    }

private slots:
    void thePanelSaysWhatTheCommandSays() {
        Driver user;
        const QString ours = user.write("ours.graph.json", twoHeads("Exp", "Tanh"));
        user.open(ours);
        const std::tuple<QByteArray, int, const char*> cases[] = {
            {twoHeads("Exp", "Tanh"), 0, "Compared 2 tensors: they agree exactly."},
            {twoHeads("Tanh", "Exp"), 1, "The first divergence is boxes (Exp): 4 of 4 elements differ"},
            {twoHeads("Exp", "Tanh", R"("boxes")"), 1, "The second model lacks the output 'scores'."},
            {twoHeads("Exp", "Mystery"), 2, "Not everything was compared: in the second model, scores (Mystery)"},
        };
        for (const auto& [contents, expectedStatus, sentence] : cases) {
            const QString theirs = user.write("theirs.graph.json", contents);
            const auto [status, printed] = command({"diff", ours, theirs});
            const QString shown = compareWith(user, theirs);
            QCOMPARE(status, expectedStatus);
            VERIFY_SAYS(printed, sentence);
            VERIFY_SAYS(shown, sentence);
            QCOMPARE(shown.contains("✓"), status == 0);
        }
    }

    void givenInputsComeBeforeSavedOnes() {
        Driver user;
        const QString model = user.write("ours.graph.json", twoHeads("Neg", "Abs"));
        const Tensor ones = Tensor::list<float>({1, 1, 1, 1});
        const Tensor twos = Tensor::list<float>({2, 2, 2, 2});
        writeTensors(pathOf(user.path("saved.npz")), std::vector<NamedTensor>{{"x", ones}, {"scores", ones}});
        writeTensors(pathOf(user.path("given.npz")), std::vector<NamedTensor>{{"x", twos}});
        user.open(model);
        VERIFY_SAYS(compareWith(user, user.path("saved.npz")), "they agree");
        QCOMPARE(command({"diff", model, user.path("saved.npz")}).first, 0);

        user.session().runOn({pathOf(user.path("given.npz"))});
        user.settle();
        const QString printed =
            command({"diff", model, user.path("saved.npz"), "--inputs", user.path("given.npz")}).second;
        for (const QString& text : {user.textOf("Comparison"), printed}) {
            VERIFY_SAYS(text, "1 instead of 2");
            VERIFY_SAYS(text, "The file holds other values for the input 'x'");
        }
    }

    void verificationUsesTheGivenInputsAndNanProvesNothing() {
        Driver user;
        const QString network = user.writeNetwork();
        user.open(network);
        user.pick("Layout", "NHWC");
        QCOMPARE(user.document().verdict().state, Verdict::State::Equal);

        const Extents extents{1, 3, 14, 10};
        writeTensors(
            pathOf(user.path("nan.npz")),
            std::vector<NamedTensor>{{"image", Tensor::of(extents, std::vector<float>(elementCount(extents), NAN))}});
        user.session().runOn({pathOf(user.path("nan.npz"))});
        user.settle();
        QCOMPARE(user.document().verdict().state, Verdict::State::Unverified);
        VERIFY_SAYS(command({"layout", network, "--to", "NHWC", "--verify", "--inputs", user.path("nan.npz")}).second,
                    qtText(user.document().verdict().message));
    }
};

GRAPHSTEP_TEST(CompareVerdictTest)
#include "compare_verdict_test.moc"
