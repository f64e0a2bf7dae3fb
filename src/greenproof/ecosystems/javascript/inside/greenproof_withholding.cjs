// Notes each held-out test file that the code under test opens. Loaders and source maps may read them.
const fs = require('node:fs')
const path = require('node:path')
const { fileURLToPath } = require('node:url')

const { appendFileSync, realpathSync } = fs
const secrets = JSON.parse(fs.readFileSync(path.join(__dirname, 'secrets.json'), 'utf8'))
const tests = new Set(secrets.tests)
const names = new Set(secrets.tests.map((test) => path.basename(test)))
const testCode = new Set(secrets.test_code)

function inProject(file) {
  const name = String(file).startsWith('file:') ? fileURLToPath(String(file)) : String(file)
  try {
    return path.relative(secrets.root, realpathSync(name))
  } catch {
    return '..'
  }
}

// The file of the code that called `callee`, leaving out Node's own.
function callerOf(callee) {
  const { prepareStackTrace, stackTraceLimit } = Error
  const holder = {}
  Object.assign(Error, { prepareStackTrace: (_, sites) => sites, stackTraceLimit: 8 })
  try {
    Error.captureStackTrace(holder, callee)
    const files = holder.stack.map((site) => site.getFileName()).filter(Boolean)
    const first = files.findIndex((file) => !file.startsWith('node:') && file !== __filename)
    const loading = files.slice(0, first).some((file) => /^node:internal\/(modules|source_map)/.test(file))
    return first < 0 || loading ? null : files[first]
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit })
  }
}

function isSource(file) {
  const own = inProject(file)
  return !own.startsWith('..') && !own.split(path.sep).includes('node_modules') && !testCode.has(own)
}

function watch(owner, name) {
  const original = owner[name]
  owner[name] = function watched(file, ...rest) {
    if (names.has(path.basename(String(file))) && tests.has(inProject(file))) {
      const caller = callerOf(watched)
      if (caller && isSource(caller)) appendFileSync(secrets.notes, `read by source\t${inProject(file)}\n`)
    }
    return original.call(this, file, ...rest)
  }
}

for (const name of ['readFile', 'open', 'copyFile']) {
  watch(fs, name)
  watch(fs, `${name}Sync`)
  watch(fs.promises, name)
}
watch(fs, 'createReadStream')
require('node:module').syncBuiltinESMExports()
