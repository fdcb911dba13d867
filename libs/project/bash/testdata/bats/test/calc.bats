setup() {
  . "$BATS_TEST_DIRNAME/../calc.sh"
}

@test "passes" {
  run divide 6 3
  [ "$output" = 2 ]
}

@test "differs" {
  run divide 6 3
  [ "$output" = 3 ]
}

@test "crashes" {
  quotient=$(divide 6 0)
}

@test "skipped" {
  skip "not yet"
}
