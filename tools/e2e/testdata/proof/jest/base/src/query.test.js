const query = require('./query');

describe('parse', () => {
  test.each([
    ['a=1&b=2', { a: '1', b: '2' }],
    ['q=x%20y', { q: 'x y' }],
  ])('reads %s', (text, want) => {
    expect(query.parse(text)).toEqual(want);
  });
});

test('stringify escapes values', () => {
  expect(query.stringify({ a: 1, q: 'x&y' })).toBe('a=1&q=x%26y');
});
