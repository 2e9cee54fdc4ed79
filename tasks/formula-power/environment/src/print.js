import { OPERATORS } from './operators.js';

const precedenceOf = (node) => (node.type === 'binary' ? OPERATORS[node.operator].precedence : Infinity);

const wrapped = (node, needed) => (needed ? `(${print(node)})` : print(node));

export function print(node) {
  if (node.type === 'number') return String(node.value);
  if (node.type === 'name') return node.name;
  const own = precedenceOf(node);
  const left = wrapped(node.left, precedenceOf(node.left) < own);
  const right = wrapped(node.right, precedenceOf(node.right) <= own);
  return `${left} ${node.operator} ${right}`;
}
