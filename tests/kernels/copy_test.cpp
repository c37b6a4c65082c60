#include "core/kernels/copy.h"
#include "tests/support/suite.h"

#include <numeric>
#include <random>

using namespace graphstep;

class CopyTest : public QObject {
    Q_OBJECT
private slots:
    /// Random boxes, permuted, stepped, reversed and repeated, against a copy made one element at a time.
    void copiesAnyBox() {
        std::mt19937 random(7);
        for (int trial = 0; trial < 300; ++trial) {
            const DType dtype =
                std::array{DType::UInt8, DType::Float16, DType::Float32, DType::Int64, DType::Complex128}[trial % 5];
            const int width = byteSize(dtype);
            const int rank = random() % 5;
            std::vector<std::int64_t> extents(rank);
            for (auto& extent : extents) extent = 1 + random() % (rank < 3 ? 150 : rank == 3 ? 40 : 7);
            std::vector<int> order(rank);
            std::iota(order.begin(), order.end(), 0);
            if (trial % 2 == 0) std::shuffle(order.begin(), order.end(), random);

            std::vector<std::int64_t> from(rank);
            std::vector<std::int64_t> to(rank);
            std::int64_t offset = 0;
            std::int64_t inputCount = 1;
            std::int64_t count = 1;
            for (int i = rank - 1; i >= 0; --i) {
                const int axis = order[i];
                const int step = std::array{1, 1, 1, 1, 2, -1, 0}[random() % 7];
                from[axis] = step * inputCount;
                if (step < 0) offset += inputCount * (extents[axis] - 1);
                inputCount *= extents[axis] * std::max(step, 1);
                to[i] = count;
                count *= extents[i];
            }
            std::string input(inputCount * width, '\0');
            for (std::size_t i = 0; i < input.size(); ++i) input[i] = static_cast<char>(i * 2654435761U >> 13);
            std::string expected;
            for (std::int64_t i = 0; i < count; ++i) {
                std::int64_t source = offset;
                for (int axis = 0; axis < rank; ++axis) source += i / to[axis] % extents[axis] * from[axis];
                expected.append(input, source * width, width);
            }
            std::string output(count * width, '\0');
            kernels::stridedCopy(extents, {dtype, {}, input.data()}, {offset, from}, {{dtype, extents, output.data()}},
                                 {0, to});
            QVERIFY2(output == expected, qPrintable(QString::number(trial)));
        }
    }
    void transposesAndJoins() {
        using Numbers = std::vector<std::int64_t>;
        const Numbers values{1, 2, 3, 4, 5, 6};
        const Numbers wide{2, 3};
        const Numbers tall{3, 2};
        Numbers result(6);
        kernels::transpose({DType::Int64, wide, values.data()}, std::array{1, 0},
                           {{DType::Int64, tall, result.data()}});
        QCOMPARE(result, (Numbers{1, 4, 2, 5, 3, 6}));

        const std::array<Numbers, 3> parts{Numbers{2, 1}, Numbers{2, 0}, Numbers{2, 2}};
        const std::array<kernels::View, 3> inputs{{{DType::Int64, parts[0], values.data()},
                                                   {DType::Int64, parts[1], nullptr},
                                                   {DType::Int64, parts[2], &values[2]}}};
        kernels::concat(inputs, 1, {{DType::Int64, wide, result.data()}});
        QCOMPARE(result, (Numbers{1, 3, 4, 2, 5, 6}));
    }
};

GRAPHSTEP_TEST(CopyTest)
#include "copy_test.moc"
