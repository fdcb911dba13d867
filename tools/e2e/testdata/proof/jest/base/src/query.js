function parse(text) {
  const params = {};
  for (const pair of text.split('&')) {
    const [key, value] = pair.split('=');
    params[key] = decodeURIComponent(value);
  }
  return params;
}

function stringify(params) {
  return Object.entries(params)
    .map(([key, value]) => `${key}=${encodeURIComponent(value)}`)
    .join('&');
}

module.exports = { parse, stringify };
