// An interrupted cell must not carry on when what it awaited arrives. Each async call notes the cell it began in,
// and checks on it after each `await`. Loops check as well, because their bodies may catch the error.
import type { AnyNode, AwaitExpression, ForOfStatement, Function as FunctionNode, Node } from 'acorn';
import type { Edits } from './edits.ts';

/** Works without ouro too, for a function may be sent to a browser or a worker as text. */
const PROLOGUE = 'const $live=globalThis.$live?.()??(v=>v);';

export const isFunction = (node: Node): node is FunctionNode => node.type.includes('Function');

export const isLoop = (node: Node): boolean => /^(For|While|DoWhile)/.test(node.type);

/** Gives the visitor for a walk that reaches each node after its children. */
export function cancellation(edits: Edits, lineOf: (node: Node) => number): (node: AnyNode, ancestors: Node[]) => void {
  const awaiting = new Set<Node>();

  function noteAwait(node: AwaitExpression | ForOfStatement, ancestors: Node[]): void {
    const owner = ancestors.findLastIndex(isFunction);
    for (const ancestor of ancestors.slice(Math.max(owner, 0))) awaiting.add(ancestor);
    if (node.type !== 'AwaitExpression') return;
    // An error from a callback has no frame in the cell, so the cell remembers where it waits.
    if (owner < 0) edits.wrap(node.argument, ` $cell.at(${lineOf(node)},`, ')');
    edits.wrap(node, '$live(', ')');
  }

  return (node, ancestors) => {
    if (node.type === 'AwaitExpression' || (node.type === 'ForOfStatement' && node.await)) noteAwait(node, ancestors);
    if (!awaiting.has(node)) return;
    if (isLoop(node)) edits.wrap((node as ForOfStatement).body, '{$live();', '}');
    if (!isFunction(node)) return;
    const { body } = node;
    const first = body.type === 'BlockStatement' && body.body.find((statement) => !('directive' in statement));
    if (first) edits.wrap(first, `;${PROLOGUE}`, '');
    else edits.wrap(body, `{${PROLOGUE}return `, '}');
  };
}
