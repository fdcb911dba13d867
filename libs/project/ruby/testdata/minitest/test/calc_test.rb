require "minitest/autorun"
require "calc"

class CalcTest < Minitest::Test
  def test_passes
    assert_equal 2, divide(6, 3)
  end

  def test_differs
    assert_equal 3, divide(6, 3)
  end

  def test_crashes
    divide(6, 0)
  end

  def test_skipped
    skip "not yet"
  end
end
