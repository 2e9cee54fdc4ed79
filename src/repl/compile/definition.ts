import type { AnyNode, Class, Node } from 'acorn';
import { full } from 'acorn-walk';
import { Edits } from './edits.ts';

/** The name by which a restored class finds the class that it extends. */
export const PARENT = '$parent';

/** A top-level function or class, as an expression that can be evaluated again without doing anything else. */
export interface Definition {
  source: string;
  /** The identifiers in it: a bound on the variables that it can reach. */
  mentions: string[];
  /** Its instances have fields that nothing outside can read or write. */
  hasPrivateState: boolean;
}

export function definitionOf(node: AnyNode, source: string): Definition | undefined {
  const mentions = new Set<string>();
  const { id } = node as Class;
  full(node, (child) => child.type === 'Identifier' && child !== id && mentions.add(child.name));
  const edits = new Edits(source);
  let hasPrivateState = false;

  // Its calls to itself go through the variable.
  if (node.type === 'FunctionDeclaration' && id && mentions.has(id.name)) edits.replace(id.start, id.end, '');
  if (node.type === 'ClassDeclaration' || node.type === 'ClassExpression') {
    const members = (node as Class).body.body;
    for (const member of members) {
      if (member.type === 'StaticBlock' || (member.computed && !isWellKnownSymbol(member.key, source)))
        return undefined;
      const isPrivate = member.key.type === 'PrivateIdentifier';
      hasPrivateState ||= isPrivate;
      if (member.type !== 'PropertyDefinition' || !member.static) continue;
      if (isPrivate) return undefined;
      // Static fields are saved as data, with their latest values.
      edits.replace(member.start, member.end, ';');
    }
    if (node.superClass) edits.replace(node.superClass.start, node.superClass.end, ` ${PARENT} `);
  }
  return { source: edits.apply(node.start, node.end), mentions: [...mentions], hasPrivateState };
}

const isWellKnownSymbol = ({ start, end }: Node, source: string): boolean =>
  /^Symbol\.\w+$/.test(source.slice(start, end));
