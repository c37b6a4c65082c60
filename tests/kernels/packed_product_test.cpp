#include "core/kernels/packed_product.h"
#include "tests/support/suite.h"

#include <random>

using namespace graphstep::kernels;

class PackedProductTest : public QObject {
    Q_OBJECT

private slots:
    void bothKernelsFollowTheDefinition() {
        constexpr int units = 5;
        constexpr int rows = 2;
        std::minstd_rand random;
        const auto drawn = [&](std::size_t count, int limit) {
            std::vector<float> numbers(count);
            for (float& number : numbers) number = static_cast<float>(random() % limit);
            return numbers;
        };
        for (const auto& [features, blockSize] : {std::pair(32, 32), {96, 32}, {576, 64}, {512, 256}})
            for (const bool hasZeroPoints : {false, true}) {
                std::vector<std::uint8_t> codes(units * features / 2);
                for (std::uint8_t& byte : codes) byte = random() % 256;
                const std::vector<float> scales = drawn(units * features / blockSize, 5);
                const std::vector<float> zeros = drawn(scales.size(), 16);
                const std::vector<float> data = drawn(std::size_t{rows} * features, 9);
                const PackedMatrix matrix{
                    codes.data(), scales.data(), hasZeroPoints ? zeros.data() : nullptr, units, features, 4, blockSize};
                std::vector<float> weights;
                std::vector<float> products(std::size_t{rows} * units);
                for (int index = 0; index < units * features; ++index) {
                    const auto code = static_cast<float>(codes[index / 2] >> (index % 2 * 4) & 15);
                    weights.push_back((code - (hasZeroPoints ? zeros[index / blockSize] : 8)) *
                                      scales[index / blockSize]);
                    for (int row = 0; row < rows; ++row)
                        products[row * units + index / features] +=
                            weights.back() * data[row * features + index % features];
                }
                std::vector<float> got(weights.size());
                unpackMatrix(matrix, got.data());
                QCOMPARE(got, weights);
                QVERIFY(canMultiplyPacked(matrix));
                got.resize(products.size());
                multiplyPacked(data.data(), rows, matrix, got.data());
                QCOMPARE(got, products);
            }
    }
};

GRAPHSTEP_TEST(PackedProductTest)
#include "packed_product_test.moc"
