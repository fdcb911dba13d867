// Calls an async task until it succeeds, at most `attempts` times.
async function retry(task, attempts) {
  let last;
  for (let i = 0; i < attempts; i++) {
    try {
      return task();
    } catch (error) {
      last = error;
    }
  }
  throw last;
}

module.exports = { retry };
