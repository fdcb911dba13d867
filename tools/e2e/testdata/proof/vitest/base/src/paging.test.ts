import { expect, test } from 'vitest';
import { pageCount, paginate } from './paging';

test('counts full pages', () => {
  expect(pageCount(20, 10)).toBe(2);
});

test('returns the page asked for', () => {
  expect(paginate(['a', 'b', 'c', 'd'], 2, 2)).toEqual({ items: ['c', 'd'], number: 2, pages: 2 });
});
