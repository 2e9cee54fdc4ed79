const revivers = new Map<string, (state: never) => object>();
const marks = new WeakMap<object, Recipe>();

/** How to make an object again: `state` is plain data for the reviver named by `tag`. */
export interface Recipe {
  tag: string;
  state: unknown;
}

/**
 * Lets a kind of object survive a restart. Call it as the module loads, and pass each object to the function it gives:
 *
 *     const durable = revivable('subagent', (name: string) => handleFor(name));
 *     const handleFor = (name: string): Handle => durable(new Handle(name), name);
 *
 * For an object that can change, pass a function that gives its state at the time of saving.
 */
export function revivable<State>(
  tag: string,
  revive: (state: State) => object,
): <T extends object>(value: T, state: State | (() => State)) => T {
  revivers.set(tag, revive);
  return (value, state) => {
    marks.set(value, { tag, state });
    return value;
  };
}

export const recipeOf = (value: object): Recipe | undefined => marks.get(value);

export function revive({ tag, state }: Recipe): object {
  const reviver = revivers.get(tag);
  if (!reviver) throw new Error(`This version cannot restore a ${tag}.`);
  return reviver(state as never);
}
