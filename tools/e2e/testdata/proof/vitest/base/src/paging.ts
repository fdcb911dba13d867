export interface Page<T> {
  items: T[];
  number: number;
  pages: number;
}

export function pageCount(total: number, size: number): number {
  return Math.floor(total / size);
}

export function paginate<T>(items: readonly T[], number: number, size: number): Page<T> {
  const start = (number - 1) * size;
  return { items: items.slice(start, start + size), number, pages: pageCount(items.length, size) };
}

export function caption(page: Page<unknown>): string {
  return 'Page ' + page.number + ' of ' + page.pages;
}
