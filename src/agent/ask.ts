import { type Model, ModelError, type ModelEvent, type ModelRequest, type Reply, type Spend } from '../model/types.ts';
import type { Agent } from './agent.ts';
import { LimitError, Tally } from './budget.ts';
import type { Tree } from './tree.ts';

/** The model that answers to `name` just now: the fallback, once it has taken over from the main one. */
export function modelIn({ models, settings, budget }: Tree, name: string): Model {
  const { fallback } = settings.modelFor;
  return models.named(fallback && budget.fallenBack && name === settings.model ? fallback : name);
}

/** Hands the rest of the run to the fallback model, if there is one. */
export function fallBack(agent: Agent, why: string): void {
  const { budget, settings } = agent.tree;
  if (!settings.modelFor.fallback || budget.fallenBack) return;
  budget.fallenBack = true;
  agent.emit({ type: 'notice', text: `${settings.modelFor.fallback} takes over from ${settings.model}: ${why}` });
}

/** Every model call of every agent goes through here, so one budget admits and counts them all. */
export async function ask(
  agent: Agent,
  name: string,
  request: ModelRequest,
  signal: AbortSignal,
  onEvent?: (event: ModelEvent) => void,
): Promise<Reply> {
  const { tree } = agent;
  const { budget } = tree;
  budget.admit(false);
  const model = modelIn(tree, name);
  const charge = (spend: Spend): void => {
    const spent = tree.spentBy.get(agent.path) ?? new Tally();
    tree.spentBy.set(agent.path, spent);
    for (const tally of [budget.tally, spent]) tally.add(spend);
  };
  try {
    const reply = await model.complete(request, signal, onEvent);
    charge(reply);
    return reply;
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    if (error.spend) charge(error.spend);
    if (error.kind === 'overflow') throw error;
    if (error.kind === 'stopped') budget.end(new LimitError(error.message));
    budget.signal.throwIfAborted();
    if (name === tree.settings.model) fallBack(agent, error.message);
    if (modelIn(tree, name) === model) throw error;
    onEvent?.({ type: 'retry', attempt: 1, delayMs: 0, reason: error.message });
    return ask(agent, name, request, signal, onEvent);
  }
}

/** One question outside the conversation, without tools. Its cost is logged. */
export async function askAside(
  agent: Agent,
  role: 'llm' | 'compact',
  request: Pick<ModelRequest, 'system' | 'messages'>,
  signal: AbortSignal,
  name = agent.tree.models.nameFor(role, agent.path),
): Promise<Reply> {
  const reply = await ask(agent, name, { ...request, tools: [] }, signal, (event) => {
    if (event.type === 'retry' && role === 'compact') agent.emit(event);
  });
  const { usage, cost, estimated, message } = reply;
  agent.record({ type: 'spend', role, model: message.model, usage, cost, estimated });
  return reply;
}
