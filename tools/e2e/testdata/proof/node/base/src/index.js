module.exports = { ...require('./text'), ...require('./retry') };
