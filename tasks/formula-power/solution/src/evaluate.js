import { OPERATORS } from './operators.js';

export function evaluate(node, variables = {}) {
  if (node.type === 'number') return node.value;
  if (node.type === 'negate') return -evaluate(node.operand, variables);
  if (node.type === 'name') {
    if (!Object.hasOwn(variables, node.name)) throw new ReferenceError(`${node.name} has no value`);
    return variables[node.name];
  }
  return OPERATORS[node.operator].apply(evaluate(node.left, variables), evaluate(node.right, variables));
}
