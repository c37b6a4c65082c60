#include "core/formats/tensors/tensor_files.h"
#include "tests/app/window/driver.h"
#include "tests/support/suite.h"
#include "views/common/format.h"
#include "views/tensor/saving.h"
#include "views/tensor/summary.h"

#include <cmath>
#include <numeric>

using namespace graphstep;
using test::Driver;

class InspectingTest : public QObject {
    Q_OBJECT

    static QByteArray contentsOf(const QString& path) {
        QFile file(path);
        return file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
    }

    /// Its quantized values are [[1, 2, 3], [14, 16, 12]], and stand for [[0, 0.5, 1], [8, 12, 4]].
    static void openQuantized(Driver& user) {
        const std::vector<NamedTensor> weights{{"stored", Tensor::of<std::int8_t>({2, 3}, {1, 2, 3, 14, 16, 12})},
                                               {"step", Tensor::list<float>({0.5, 2})},
                                               {"zero", Tensor::list<std::int8_t>({1, 10})},
                                               {"coarse", Tensor::scalar(4.0F)}};
        writeTensors(pathOf(user.path("q.safetensors")), weights);
        user.open(user.write("q.graph.json", R"({"graphstep": 1, "inputs": {},
            "nodes": [{"name": "reals", "op": "DequantizeLinear", "inputs": ["stored", "step", "zero"], "attrs": {"axis": 0}},
                      {"name": "again", "op": "QuantizeLinear", "inputs": ["reals", "coarse"]}], "outputs": ["again"]})"));
        user.type("Search", "stored");
    }

private slots:
    void valuesAreShownQuantizedAndReal() {
        Driver user;
        openQuantized(user);
        VERIFY_SAYS(user.textOf("Tensor"), "2 scales and 2 zero points, from reals");
        user.click("Table");
        QCOMPARE(user.column("Values", 1), QStringList({"2", "16"}));
        user.clickLink("Tensor", "Real values");
        QCOMPARE(user.column("Values", 1), QStringList({"0.5", "12"}));
        user.clickLink("Tensor", "Watch");

        user.click("Run");
        user.cursor().select({.value = user.graph().findValue("again")});
        user.settle();
        VERIFY_SAYS(user.textOf("Tensor"), "scale 4 and zero point 0, from again");
        QCOMPARE(user.column("Values", 1), QStringList({"0", "12"}));
        user.clickLink("Tensor", "Quantized values");
        QCOMPARE(user.column("Values", 1), QStringList({"0", "3"}));
    }

    void theLargestAreListedWithTheirIndices() {
        Driver user;
        openQuantized(user);
        VERIFY_SAYS(user.textOf("Statistics"), "[1, 1] 16 [1, 0] 14 [1, 2] 12 [0, 2] 3 [0, 1] 2 Save");
        user.clickLink("Statistics", "6");
        VERIFY_SAYS(user.textOf("Statistics"), "[0, 1] 2 [0, 0] 1 Save");
        user.clickLink("Statistics", "[1, 2]");
        QCOMPARE(user.column("Values", 2), QStringList({"3", "12"}));
    }

    void theLargestOfManyAreInOrderAndFinite() {
        std::vector<float> elements(50'000);
        std::iota(elements.begin(), elements.end(), 0.0F);
        elements[3] = elements[40'000] = 1e6;
        elements[4] = NAN;
        elements[5] = INFINITY;
        Ints expected{3, 40'000};
        for (int offset = 49'999; expected.size() < 100; --offset) expected.push_back(offset);
        QCOMPARE(TensorSummary(Tensor::list(elements), {}).largest, expected);
    }

    void theWatchListFollowsTheRun() {
        Driver user;
        openQuantized(user);
        QVERIFY(!user.find("Watch list"));
        user.clickLink("Tensor", "Watch");
        user.cursor().select({.value = user.graph().findValue("again")});
        user.settle();
        user.clickLink("Tensor", "Watch");
        VERIFY_SAYS(user.textOf("Watch list"), "1 to 16, mean 8");
        user.click("Run");
        VERIFY_SAYS(user.textOf("Watch list"), "0 to 3, mean 1");
        user.click("First step");
        VERIFY_SAYS(user.textOf("Watch list"), "Not computed at this step");

        user.clickLink("Watch list", "stored");
        user.clickLink("Tensor", "Stop watching");
        QVERIFY(!user.textOf("Watch list").contains("stored"));
        user.open(user.writeNetwork());
        QVERIFY(!user.find("Watch list"));
    }

    void aTensorIsSavedInThreeFormats() {
        Driver user;
        openQuantized(user);
        for (const auto& [link, file] : {std::pair{".npy", "t.npy"}, {"CSV", "t.csv"}, {"PNG", "t.png"}}) {
            user.clickLink("Statistics", link);
            user.answerFileDialog(user.path(file));
        }
        QCOMPARE(readTensors(pathOf(user.path("t.npy"))).front().tensor.integers(), Ints({1, 2, 3, 14, 16, 12}));
        QCOMPARE(contentsOf(user.path("t.csv")), "1,2,3\n14,16,12\n");
        const QImage picture(user.path("t.png"));
        QCOMPARE(picture.size(), QSize(510, 340));
        QCOMPARE(picture.pixel(0, 0), ColourScale::colourAt(0));
        QCOMPARE(picture.pixel(255, 339), ColourScale::colourAt(1));
    }

    void stringsStayTextInCsv() {
        const QTemporaryDir folder;
        const QString path = folder.filePath("words.csv");
        saveCsv(pathOf(path), Tensor::ofStrings({2, 2}, {"=1+1", "a,\"b\"", " @x", ""}), {});
        QCOMPARE(contentsOf(path), "\"'=1+1\",\"a,\"\"b\"\"\"\n\"' @x\",\"\"\n");
    }
};

GRAPHSTEP_TEST(InspectingTest)
#include "inspecting_test.moc"
