#include "core/ir/dim/parser.h"
#include "core/ir/dim/quantity_text.h"
#include "core/ir/error.h"
#include "tests/support/suite.h"

#include <array>
#include <cmath>
#include <random>

using namespace graphstep;

namespace {

constexpr int pointCount = 24;
const std::array<std::string, 3> dimSymbols{"a", "b", "c"};

/// A Dim beside the values that plain arithmetic gives for it at each point.
struct SampledDim {
    Dim dim;
    std::array<std::int64_t, pointCount> values{};
};

class RandomDims {
public:
    explicit RandomDims(unsigned seed) : m_random(seed) {
        for (std::size_t s = 0; s < m_symbols.size(); ++s) {
            m_symbols[s].dim = Dim::symbol(dimSymbols[s]);
            for (int p = 0; p < pointCount; ++p) m_symbols[s].values[p] = 1 + below(p < 8 ? 3 : 70);
        }
    }

    SampledDim next(int depth) {
        if (depth == 0 || below(8) == 0) return below(3) > 0 ? m_symbols[below(3)] : number(below(13) - 3);
        const int operation = below(8);
        const bool divides = operation >= 5;
        SampledDim x = next(depth - 1);
        const SampledDim y = divides && below(4) > 0 ? number(1 + below(8)) : next(depth - 1);
        if (divides && std::ranges::count(y.values, 0) > 0) return x;
        SampledDim result;
        result.dim = std::array{x.dim + y.dim,          x.dim - y.dim,        x.dim * y.dim,
                                min(x.dim, y.dim),      max(x.dim, y.dim),    floorDiv(x.dim, y.dim),
                                floorMod(x.dim, y.dim), ceilDiv(x.dim, y.dim)}[operation];
        for (int p = 0; p < pointCount; ++p) {
            const double u = x.values[p];
            const double v = y.values[p];
            const double value = std::array{u + v,
                                            u - v,
                                            u * v,
                                            std::min(u, v),
                                            std::max(u, v),
                                            std::floor(u / v),
                                            u - v * std::floor(u / v),
                                            std::ceil(u / v)}[operation];
            if (std::abs(value) > 1e7) return x;
            result.values[p] = static_cast<std::int64_t>(value);
        }
        return result.dim.known() ? result : x;
    }

    Dim valueAt(std::string_view name, int point) const { return m_symbols[name[0] - 'a'].values[point]; }

private:
    int below(int end) { return static_cast<int>(m_random() % end); }
    static SampledDim number(std::int64_t value) {
        SampledDim result{value};
        result.values.fill(value);
        return result;
    }

    std::mt19937 m_random;
    std::array<SampledDim, 3> m_symbols;
};

}  // namespace

class DimTest : public QObject {
    Q_OBJECT
private slots:
    void aNegativeQuantityIsUnknown() {
        QCOMPARE(bytesText(Dim(-1536)), "?");
        QCOMPARE(countText(Dim(-2)), "?");
        QCOMPARE(bytesText(Dim(1536)), "1.5 KiB");
    }

    void simplifies() {
        const std::vector<std::pair<std::string, std::string>> cases{
            {"(((((h - 1) // 2 + 1 - 1) // 2 + 1 - 1) // 2 + 1 - 1) // 2 + 1 - 1) // 2 + 1", "(h + 31) // 32"},
            {"(h - 3) // 2 + 1", "(h - 1) // 2"},
            {"w + (7 - w % 7) % 7", "7 * ((w + 6) // 7)"},
            {"(w // 4 + (7 - w // 4 % 7) % 7) // 7", "(w + 24) // 28"},
            {"(h // 4 + h // 4 % 2) // 2", "(h + 4) // 8"},
            {"h // 2 + (h + 1) // 2", "h"},
            {"h // 4 % 7", "h // 4 % 7"},
            {"a % b", "a % b"},
            {"(n * 6 * s) // (n * 2)", "3 * s"},
            {"(n * s * 3) // (n * 6)", "s // 2"},
            {"(h // 2 + 1) * (w // 2 + 1) * n", "n * (h // 2 + 1) * (w // 2 + 1)"},
            {"(h // 2 + 1) * (w // 2 + 1) * n * 8 // (n * (w // 2 + 1) * 4)", "2 * (h // 2 + 1)"},
            {"(h + 1) * a // ((h + 1) * b)", "a // b"},
            {"(2 * n + 1) // (n + 1)", "1"},
            {"min(s, 9223372036854775807)", "s"},
            {"min(n * s * h - 5, 9223372036854775807)", "h * n * s - 5"},
            {"max(s - 9223372036854775807, 0)", "0"},
            {"max(h, 0)", "h"},
            {"min(h // 2, h)", "h // 2"},
            {"min(min(s, 512) - 1, 7)", "min(s - 1, 7)"},
            {"min(p + s, s)", "s"},
            {"h % 4 // 4", "0"},
            {"-(h // 2)", "-(h // 2)"},
            {"-7 // 2 + -7 % 2", "-3"},
        };
        for (const auto& [written, simplified] : cases)
            QCOMPARE(QString::fromStdString(Dim::parse(written).text()), QString::fromStdString(simplified));
    }
    void proves() {
        for (const auto& [small, large] : std::vector<std::pair<std::string, std::string>>{{"h // 2", "h"},
                                                                                           {"h", "7 * ((h + 6) // 7)"},
                                                                                           {"h % 7", "6"},
                                                                                           {"a % b", "b - 1"},
                                                                                           {"a // b", "a"},
                                                                                           {"s", "n * s"},
                                                                                           {"min(a, b)", "max(a, c)"},
                                                                                           {"n * (h // 2)", "n * h"},
                                                                                           {"h // 8", "h // 4"}})
            QVERIFY2(isAtMost(Dim::parse(small), Dim::parse(large)) == true, small.c_str());
        QCOMPARE(compare(Dim::parse("3 * h // 2"), Dim::parse("h + h // 2")), Comparison::Equal);
        QCOMPARE(compare(Dim::parse("2 * a"), Dim::parse("2 * b + 1")), Comparison::Different);
        QCOMPARE(compare(Dim::parse("a"), Dim::parse("b")), Comparison::Undecided);
        QCOMPARE(compare(Dim::symbol("a"), 0), Comparison::Different);
        QCOMPARE(compare(Dim::symbol("found", 0), 0), Comparison::Undecided);
        QCOMPARE(compare(Dim(), Dim()), Comparison::Undecided);
        QVERIFY(!Dim::symbol("a").upperBound());
    }
    void givesUpInsteadOfOverflowing() {
        const Dim most = std::numeric_limits<std::int64_t>::max();
        const Dim least = std::numeric_limits<std::int64_t>::min();
        for (const Dim& dim : {most + 1, -least, floorDiv(least, -1), floorDiv(Dim(1), 0), floorMod(Dim(1), 0),
                               Dim() * 0, most * Dim::symbol("a") * 2})
            QVERIFY(!dim.known());
        QCOMPARE(max(Dim::symbol("a"), least), Dim::symbol("a"));
        Dim growing = Dim::symbol("a");
        for (int i = 0; i < 200; ++i) growing = floorDiv(growing * growing + Dim::symbol("b"), 3);
        QVERIFY(!growing.known());
    }
    void keepsValuesUnderRandomSubstitution() {
        RandomDims random(1);
        for (int trial = 0; trial < 500; ++trial) {
            const SampledDim x = random.next(4);
            const std::string text = x.dim.text();
            const auto low = x.dim.lowerBound();
            const auto high = x.dim.upperBound();
            QVERIFY2(compare(Dim::parse(text), x.dim) != Comparison::Different, text.c_str());
            for (int p = 0; p < pointCount; ++p) {
                const auto lookup = [&](std::string_view name, auto...) { return random.valueAt(name, p); };
                QVERIFY2(x.dim.substituted(lookup) == x.values[p], text.c_str());
                QVERIFY2(evaluateDim(text, lookup) == x.values[p], text.c_str());
                QVERIFY2((!low || *low <= x.values[p]) && (!high || x.values[p] <= *high), text.c_str());
            }
        }
    }
    void readsBackWhatItWrites() {
        RandomDims random(2);
        for (int trial = 0; trial < 500; ++trial) {
            const Dim dim = random.next(3).dim;
            QVERIFY2(compare(Dim::parse(dim.text()), dim) == Comparison::Equal, dim.text().c_str());
        }
    }
    void neverComparesWrongly() {
        RandomDims random(3);
        int decided = 0;
        for (int trial = 0; trial < 1000; ++trial) {
            const SampledDim x = random.next(3);
            const SampledDim y = random.next(2);
            const Comparison comparison = compare(x.dim, y.dim);
            const auto atMost = isAtMost(x.dim, y.dim);
            decided += atMost ? 1 : 0;
            const std::string text = x.dim.text() + " against " + y.dim.text();
            for (int p = 0; p < pointCount; ++p) {
                QVERIFY2(comparison != (x.values[p] == y.values[p] ? Comparison::Different : Comparison::Equal),
                         text.c_str());
                QVERIFY2(atMost != (x.values[p] > y.values[p]), text.c_str());
            }
        }
        QVERIFY(decided > 200);
    }
    void looksUpNamesAndSubscripts() {
        const auto lookup = [](std::string_view name, std::optional<std::int64_t> subscript) {
            return name == "X" ? Dim::symbol("x" + std::to_string(*subscript)) : name == "stride" ? Dim(2) : Dim();
        };
        QCOMPARE(evaluateDim("X[3 - 2] // stride[0]", lookup).text(), "x1 // 2");
        QVERIFY(!evaluateDim("X[other] + 1", lookup).known());
        QCOMPARE(symbolNameFor("batch size"), "batch_size");
        QCOMPARE(symbolNameFor("2d"), "_2d");
        QCOMPARE(symbolNameFor("None"), "None_");
    }
    void refusesBadText() {
        for (const std::string& text : std::vector<std::string>{
                 "", "a +", "a b", "(a", "a / 2", "a ** 2", "1.5", "a // 0", "f(a)", "min(a)", "a[0]",
                 "99999999999999999999", "9223372036854775807 + 1", std::string(100000, '(')})
            QVERIFY_THROWS_EXCEPTION(Error, Dim::parse(text));
    }
};

GRAPHSTEP_TEST(DimTest)
#include "dim_test.moc"
