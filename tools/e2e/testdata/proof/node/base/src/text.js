function slugify(title) {
  const lower = title.toLowerCase();
  return lower.replace(/[^a-z0-9]+/g, '-');
}

function excerpt(text, limit) {
  if (text.length <= limit) {
    return text;
  }
  return text.slice(0, limit) + '...';
}

module.exports = { slugify, excerpt };
