#include "tests/fuzz/exercise.h"
#include "tests/fuzz/generator.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/targets.h"
#include "tests/support/model_folder.h"
#include "tests/support/suite.h"

using namespace graphstep;
using namespace graphstep::fuzz;

/// Keeps the fuzzers in working order between their runs, in any build.
class SeedsTest : public QObject {
    Q_OBJECT
    test::ModelFolder m_folder;
    static constexpr int attempts = 6;

private slots:
    void mostRecipesReachAKernel() {
        const Strings& recipes = recipeForEachRow(attempts);
        const auto runs = [](const std::string& recipe) { return inferAndRun(modelOfRecipe(recipe)) == Reach::Ran; };
        QCOMPARE_GT(std::ranges::count_if(recipes, runs), std::ssize(recipes) / 2);
    }

    void describedSeedsHaveNoConflict() {
        for (const std::string& text : describedSeeds())
            QVERIFY2(inferAndRun(loadModel(m_folder.write("seed.graph.json", text))) >= Reach::Inferred, text.c_str());
    }

    void everyTargetSurvivesItsSeedsAndAChangeToEach() {
        constexpr std::size_t mostSeedsTried = 60;
        Random random;
        for (const Target& target : targets()) {
            const Strings seeds = target.seeds(attempts, m_folder / "");
            QVERIFY2(!seeds.empty(), target.name.data());
            for (const std::string& seed : std::span(seeds).first(std::min(seeds.size(), mostSeedsTried))) {
                QVERIFY_THROWS_NO_EXCEPTION(target.run(seed, m_folder / ""));
                if (target.mutate) QVERIFY_THROWS_NO_EXCEPTION(target.run(target.mutate(seed, random), m_folder / ""));
            }
        }
    }
};

GRAPHSTEP_TEST(SeedsTest)
#include "seeds_test.moc"
