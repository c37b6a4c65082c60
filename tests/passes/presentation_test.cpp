#include "core/formats/binding/binding.h"
#include "core/formats/dialects.h"
#include "core/formats/labels.h"
#include "core/ir/quantization.h"
#include "core/ops/description.h"
#include "passes/analysis/model_notation.h"
#include "passes/infer_shape.h"
#include "passes/inputs/image_input.h"
#include "tests/passes/network.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;

class PresentationTest : public QObject {
    Q_OBJECT

private slots:
    void sizesReadAsOneWord() {
        for (const auto& [python, shown] :
             std::initializer_list<std::pair<const char*, const char*>>{{"4 * ((height + 31) // 32)", "4·⌈height/32⌉"},
                                                                        {"n // 2 - 1", "⌊n/2⌋−1"},
                                                                        {"(a + b + 3) // 4", "⌈(a+b)/4⌉"},
                                                                        {"min(n, 512) - k", "min(n,512)−k"},
                                                                        {"n % 8", "n\u00a0mod\u00a08"}}) {
            const QString text = QString::fromStdString(Dim::parse(python).display());
            QVERIFY2(text == shown || text == QString(shown).replace("n,512", "512,n"), qPrintable(text));
        }
    }

    void aLongSizeThatRecursGetsAName() {
        test::Network net;
        const ValueId x = net.input("x", "21 * ((height + 31) // 32) * ((width + 31) // 32),2 * n");
        const Model model = net.model({net.add("Neg", {net.add("Neg", {x})})});
        const Revision inferred(inferShape(model.graph));
        QCOMPARE(notationOf(inferred).displayShape(inferred.fact(model.graph->outputs[0])), "s₁×(2·n)");
    }

    void everyOperatorHasADescription() {
        for (const std::string_view name : dialectNames())
            for (const auto& row : dialectNamed(name)->bindings())
                if (row->preset->family() != "Quantized")
                    QVERIFY2(descriptionOf(*row->preset).ends_with('.'), row->type.c_str());
    }

    void labelsAreReadAsPeopleSaveThem() {
        const test::ModelFolder folder;
        const ClassLabels expected{"", "tabby, cat", "o'clock"};
        for (const char* text : {"\xEF\xBB\xBF\r\ntabby, cat\r\no'clock\r\n\r\n", "[\"\", \"tabby, cat\", \"o'clock\"]",
                                 "{2: \"o'clock\", 1: 'tabby, cat'}", R"({"1": "tabby, cat", "2": "o\u0027clock"})"})
            QCOMPARE(readLabels(folder.write("labels.txt", text)), expected);
        QVERIFY_THROWS_EXCEPTION(Error, readLabels(folder.write("labels.txt", R"({"cat": 0})")));
    }

    void aPictureTakesAQuantizedInputsOwnScale() {
        Graph graph;
        const ValueId input = graph.addInput("x", Fact::of(DType::Int8, {1, 1, 1, 3}));
        graph.value(input).quantization = makeQuantization({1.0 / 64}, {10}, Axis(0));
        graph.value(input).storedLayout = Layout("NHWC");
        graph.outputs = {input};
        const ImageDecoder decode = [](const std::filesystem::path&, std::int64_t, std::int64_t, bool) {
            return Pixels{1, 1, {0xFF0080FF}};
        };
        const auto read = [&](const char* how) {
            return imageTensor({}, parsePreprocessing(how), decode, graph, input).integers();
        };
        QCOMPARE(read("auto"), (Ints{-128, 0, 127}));
        QCOMPARE(read("symmetric"), (Ints{-54, 10, 74}));
        QCOMPARE(read("raw,bgr"), (Ints{127, 127, 10}));
        for (const PreprocessingPreset& preset : preprocessingPresets())
            QVERIFY(parsePreprocessing(preprocessingText(preset.steps)) == preset.steps);
    }
};

GRAPHSTEP_TEST(PresentationTest)
#include "presentation_test.moc"
