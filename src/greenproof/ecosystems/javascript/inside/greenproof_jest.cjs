// A Jest reporter that reports nothing. Tests that run in Jest's own process would otherwise find
// greenproof's options in `process.argv`; in a worker they find none.
process.argv.length = 2;

module.exports = class {};
