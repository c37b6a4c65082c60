#pragma once

#include <QTest>

namespace graphstep::test {

bool addSuite(const char* file, QObject* (*make)());

}  // namespace graphstep::test

/// Offers a Qt Test class under its file's name: `core_tests tensor_test [function]`.
#define GRAPHSTEP_TEST(Suite)                                                                                          \
    [[maybe_unused]] const bool added##Suite =                                                                         \
        graphstep::test::addSuite(__FILE__, []() -> QObject* { return new (Suite); });
