// A Stryker reporter that narrows the plan to the wanted lines, orders it fairly, and writes each verdict at once.
import { createHash } from 'node:crypto'
import { appendFileSync, readFileSync } from 'node:fs'
import { relative } from 'node:path'

const { GREENPROOF_COPY, GREENPROOF_LINES, GREENPROOF_MUTANTS } = process.env
const pathOf = (mutant) => relative(GREENPROOF_COPY, mutant.fileName)
const lot = (...content) => createHash('sha1').update(JSON.stringify(content)).digest('hex')

class Reporter {
  names = new Map()
  wanted = new Map(
    readFileSync(GREENPROOF_LINES, 'utf8')
      .split('\n')
      .map((row) => row.split('\t'))
      .map(([turn, lines, path]) => [path, { turn: Number(turn), lines: new Set(lines.split(',').map(Number)) }]),
  )

  onDryRunCompleted({ result }) {
    for (const test of result.tests) this.names.set(test.id, test.name)
  }

  // Stryker goes on with this very array. Its places count from 0, and those of a result from 1.
  onMutationTestingPlanReady({ mutantPlans }) {
    const taken = new Map()
    const ranked = mutantPlans
      .map((plan) => ({ plan, path: pathOf(plan.mutant), line: plan.mutant.location.start.line + 1 }))
      .filter(({ path, line }) => this.wanted.get(path)?.lines.has(line))
      .map((entry) => ({ ...entry, lot: lot(entry.path, entry.plan.mutant.location, entry.plan.mutant.replacement) }))
      .sort((one, other) => (one.lot < other.lot ? -1 : 1))
    for (const entry of ranked) {
      const place = `${entry.path}:${entry.line}`
      entry.round = taken.get(place) ?? 0
      taken.set(place, entry.round + 1)
    }
    const turn = (entry) => this.wanted.get(entry.path).turn
    ranked.sort((one, other) => turn(one) - turn(other) || one.round - other.round)
    mutantPlans.length = 0
    for (const { plan } of ranked) mutantPlans.push(plan)
    const shifted = ({ line, column }) => ({ line: line + 1, column: column + 1 })
    this.write(
      mutantPlans.map(({ mutant }) => ({
        ...mutant,
        location: { start: shifted(mutant.location.start), end: shifted(mutant.location.end) },
        status: 'Pending',
      })),
    )
  }

  onMutantTested(mutant) {
    this.write([mutant])
  }

  write(mutants) {
    const named = (tests) => (tests ?? []).slice(0, 2).map((id) => this.names.get(id) ?? id)
    const entries = mutants.map((mutant) => {
      const { id, mutatorName, location, replacement, status } = mutant
      const tests = { killedBy: named(mutant.killedBy), coveredBy: named(mutant.coveredBy) }
      return `${JSON.stringify({ id, mutatorName, location, replacement, status, path: pathOf(mutant), ...tests })}\n`
    })
    appendFileSync(GREENPROOF_MUTANTS, entries.join(''))
  }
}

export const strykerPlugins = [{ kind: 'Reporter', name: 'greenproof', injectableClass: Reporter }]
