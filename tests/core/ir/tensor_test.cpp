#include "core/ir/error.h"
#include "core/ir/tensor.h"
#include "tests/support/suite.h"

#include <cstring>

using namespace graphstep;

class TensorTest : public QObject {
    Q_OBJECT
private slots:
    void readsMisalignedBytes() {
        const float value = 1.5F;
        std::string bytes(5, '\0');
        std::memcpy(&bytes[1], &value, sizeof value);
        const Tensor tensor = Tensor::over(DType::Float32, {1}, SharedBytes::holding(bytes).part(1, 4));
        QCOMPARE(tensor.reals(), Reals{1.5});
    }
    void tellsScalarFromEmpty() {
        QCOMPARE(Tensor::zeros(DType::Int64, {}).count(), 1);
        QCOMPARE(Tensor::zeros(DType::Int64, {2, 0}).count(), 0);
        QVERIFY(Tensor::zeros(DType::Int64, {2, 0}));
        QVERIFY(!Tensor());
    }
    void refusesImpossibleSizes() {
        QVERIFY_THROWS_EXCEPTION(Error, Tensor::allocate(DType::Float32, {1LL << 40, 1LL << 40}));
        QVERIFY_THROWS_EXCEPTION(Error, Tensor::allocate(DType::Float32, {-1}));
        QVERIFY_THROWS_EXCEPTION(Error, Tensor::over(DType::Float32, {2}, SharedBytes::holding("abc")));
    }
};

GRAPHSTEP_TEST(TensorTest)
#include "tensor_test.moc"
