# frozen_string_literal: true

module Shapes
  def self.multiply(a, b) = a * b

  def self.sign(n)
    raise ArgumentError, "too large" if n > 1000

    if n > 0 then ["positive"]
    elsif n < 0 # unrun
      ["negative"] # unrun
    end
  end

  def self.report(items)
    size = case items.size
           when 0 then "none" # unrun
           else "some"
           end
    <<~TEXT
      #{size} of #{items.map { |item| item * 2 }.join(", ")}
    TEXT
  end
end

begin
  puts "once"
end while Shapes.multiply(0, 1) == 9
[3].each { |n| puts Shapes.multiply(n, 4) }
puts Shapes.sign(1), Shapes.report([1, 2])
puts "line #{__LINE__}"
