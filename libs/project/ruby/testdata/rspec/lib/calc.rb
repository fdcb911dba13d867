def divide(a, b)
  a / b
end
