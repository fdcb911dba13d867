#include <gtest/gtest.h>

int divide(int a, int b);

TEST(Calc, Passes) {
  EXPECT_EQ(divide(4, 2), 2);
}

TEST(Calc, Differs) {
  EXPECT_EQ(divide(4, 2), 3);
}

TEST(Calc, Crashes) {
  divide(1, 0);
}

TEST(Calc, Skipped) {
  GTEST_SKIP();
}
