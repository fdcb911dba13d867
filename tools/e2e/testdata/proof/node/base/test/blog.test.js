const assert = require('node:assert/strict');
const { test } = require('node:test');
const blog = require('../src');

test('slugify joins words with dashes', () => {
  assert.equal(blog.slugify('Hello Big World'), 'hello-big-world');
});

test('excerpt shortens only long text', () => {
  assert.equal(blog.excerpt('short', 10), 'short');
  assert.equal(blog.excerpt('a longer text', 8), 'a longer...');
});

test('retry returns the first success', async () => {
  assert.equal(await blog.retry(async () => 'ok', 3), 'ok');
});
