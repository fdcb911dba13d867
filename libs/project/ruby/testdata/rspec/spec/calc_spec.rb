require "calc"

RSpec.describe "divide" do
  it "passes" do
    expect(divide(6, 3)).to eq(2)
  end

  it "differs" do
    expect(divide(6, 3)).to eq(3)
  end

  it "crashes" do
    divide(6, 0)
  end

  it "skipped" do
    skip "not yet"
  end
end
