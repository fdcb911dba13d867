#!/usr/bin/env node
'use strict'
function multiply (a, b) { return a * b }
const square = n => n * n
const unused = () => ({ never: true }) // unrun
function process (text) {
  return text.replace(/[/'"]/g, `${'}'}`)
}
class Base { constructor (n) { this.n = n } }
class Child extends Base {
  #scale = 2
  constructor (n) {
    super(n)
  }

  get scaled () { return this.n * this.#scale }
}
const signs = {
  async of (n) {
    if (n > 1000) throw new Error('too large')
    if (n > 0) return { name: 'positive' }
    else if (n < 0) return 'negative' // unrun
    else return 'zero' // unrun
  }
}
let total = 0
outer: for (const n of [1, 2, 3]) {
  switch (n) {
    case 1:
    case 2: total += n; break
    default: break outer
  }
}
;[total].forEach(n => {
  console.log(n, multiply(3, 4), square(3), process('a/b'), new Child(2).scaled)
})
console.log('strict', (function () { return this === undefined })())
signs.of(1).then(console.log)
console.log('line', new Error().stack.split('\n')[1].split(':').at(-2))
