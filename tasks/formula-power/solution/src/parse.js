import { NEGATION, OPERATORS } from './operators.js';
import { tokenize } from './tokens.js';

export function parse(text) {
  const tokens = tokenize(text);
  let at = 0;

  function expect(type) {
    const token = tokens[at++];
    if (token.type !== type) throw new SyntaxError(`Unexpected ${token.value} at ${token.index}`);
    return token.value;
  }

  function operand() {
    if (tokens[at].type === 'number') return { type: 'number', value: Number(expect('number')) };
    if (tokens[at].type === 'name') return { type: 'name', name: expect('name') };
    if (tokens[at].type === '-') {
      at++;
      return { type: 'negate', operand: expression(NEGATION) };
    }
    expect('(');
    const inner = expression(0);
    expect(')');
    return inner;
  }

  /** Takes the operators that bind tighter than `floor`. */
  function expression(floor) {
    let left = operand();
    while (OPERATORS[tokens[at].type]?.precedence > floor) {
      const operator = tokens[at++].type;
      const right = expression(operator === '^' ? NEGATION : OPERATORS[operator].precedence);
      left = { type: 'binary', operator, left, right };
    }
    return left;
  }

  const tree = expression(0);
  expect('end');
  return tree;
}
