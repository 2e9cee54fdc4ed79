import { compare, parse } from './version.js';

const OPERATORS = {
  '>=': (order) => order >= 0,
  '<=': (order) => order <= 0,
  '>': (order) => order > 0,
  '<': (order) => order < 0,
  '=': (order) => order === 0,
};

function parseCondition(text) {
  const [, operator = '=', bound] = /^(>=|<=|[><=~^])?(.*)$/.exec(text);
  const { numbers, tags } = parse(bound);
  const kept = { '~': 2, '^': numbers.findIndex(Boolean) + 1 || 3 }[operator] ?? 0;
  return { holds: OPERATORS[kept ? '>=' : operator], bound, numbers, tags, kept };
}

export function satisfies(version, range) {
  const sides = range.split('||').map((side) => side.trim().split(/\s+/).map(parseCondition));
  const given = parse(version);
  const shares = (numbers, count) => numbers.slice(0, count).every((number, at) => number === given.numbers[at]);
  const met = ({ holds, bound, numbers, kept }) => holds(compare(version, bound)) && shares(numbers, kept);
  const invites = ({ numbers, tags }) => tags.length > 0 && shares(numbers, 3);
  return sides.some((side) => side.every(met) && (given.tags.length === 0 || side.some(invites)));
}
