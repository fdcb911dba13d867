exports.divide = function (a, b) {
  return a / b;
};
