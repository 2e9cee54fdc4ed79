import { compare, parse } from './version.js';

const OPERATORS = {
  '>=': (order) => order >= 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '<': (order) => order < 0,
  '=': (order) => order === 0,
};

function parseCondition(text) {
  const [, operator = '=', bound] = /^(>=|<=|>|<|=)?(.*)$/.exec(text);
  parse(bound);
  return { holds: OPERATORS[operator], bound };
}

export function satisfies(version, range) {
  const conditions = range.trim().split(/\s+/).map(parseCondition);
  return conditions.every(({ holds, bound }) => holds(compare(version, bound)));
}
