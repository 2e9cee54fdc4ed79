// Decides which variables to save after a cell, and brings them back in a new kernel.
import { messageOf } from '../../common/errors.ts';
import { oneLine } from '../../common/text.ts';
import type { Change } from '../../kernel/protocol.ts';
import { notify } from '../channel.ts';
import type { Compiled } from '../compile/rewrite.ts';
import { getVariable, setVariable, variableNames } from '../scope.ts';
import { Journal } from './journal.ts';
import { Unsavable } from './kinds.ts';
import { isObject } from './origins.ts';
import { Packer, TooLarge } from './pack.ts';
import { unpack } from './unpack.ts';

/** A variable of more values than this is saved after the cell's result has been sent. */
const QUICK_WEIGHT = 10_000;
const GREATEST_WEIGHT = 10_000_000;
/** Variables that a function mentions are saved after every cell if they are this small, for it may be a callback. */
const TINY_WEIGHT = 100;
const MOST_NAMES_SHOWN = 100;

/** What is known of a variable since it was last looked at. */
interface Known {
  value: unknown;
  weight: number;
  /** The variables that code can change by way of this one. */
  reach: Set<string>;
}

export class Store {
  readonly #journal: Journal;
  readonly #known = new Map<string, Known>();
  readonly #captured = new Set<string>();
  #restoring: 'not yet' | 'under way' | 'done' = 'not yet';
  #postponed: string[] = [];
  #mentions = new Set<string>();
  #failing = false;

  constructor(folder: string) {
    this.#journal = new Journal(folder);
  }

  /** Restores the variables if this is the first cell. `beforeCode` is called if any of them can run. */
  async restore(beforeCode: () => void): Promise<void> {
    if (this.#restoring === 'done') return;
    this.#restoring = 'under way';
    const { latest } = this.#journal;
    const lost = new Map<string, string>();
    for (const change of new Set(latest.values())) {
      const names = change.names.filter((name) => latest.get(name) === change);
      try {
        if (change.state === 'saved') await this.#restoreGroup({ ...change, names }, beforeCode);
        else if (change.state === 'lost') throw new Error(change.why);
      } catch (error) {
        for (const name of names) lost.set(name, oneLine(messageOf(error), 120));
      }
    }
    this.#restoring = 'done';
    const restored = [...this.#known.keys()];
    const losses = [...lost].map(([name, why]) => `${name} (${why})`);
    if (restored.length || lost.size) {
      notify(`This is a new kernel.${list(' Restored', restored)}${list(' Lost, so define again if needed', losses)}`);
    }
    if (lost.size) this.#record([{ names: [...lost.keys()], state: 'deleted' }]);
  }

  /** A cell must not see half of the variables, so an interrupt during a restore ends the kernel. */
  abandonRestore(): void {
    if (this.#restoring === 'under way') process.kill(process.pid, 'SIGKILL');
  }

  /** Saves what the cell may have changed. True if large variables remain for `saveLarge`. */
  afterCell(cell?: Compiled): boolean {
    if (this.#restoring !== 'done') return false;
    this.#mentions = cell?.mentions ?? new Set();
    for (const name of cell?.captured ?? []) this.#captured.add(name);
    const inBackground = [...this.#captured].filter(
      (name) => (this.#known.get(name)?.weight ?? Infinity) <= TINY_WEIGHT,
    );
    const suspects = this.#suspects(this.#mentions, inBackground);
    this.#postponed = this.#save(suspects, QUICK_WEIGHT) ? [] : suspects;
    return this.#postponed.length > 0;
  }

  saveLarge(): void {
    this.#save(this.#postponed, GREATEST_WEIGHT);
  }

  /** Catches what background work has changed since the last cell. */
  beforeClose(): void {
    if (this.#restoring !== 'done') return;
    this.#mentions = new Set();
    const small = [...this.#known].flatMap(([name, { weight }]) => (weight <= QUICK_WEIGHT ? [name] : []));
    this.#save(this.#suspects([], [...small, ...this.#captured]), GREATEST_WEIGHT);
  }

  /** The variables that hold another value than before, and the objects within reach of `mentioned`. */
  #suspects(mentioned: Iterable<string>, others: string[]): string[] {
    const names = variableNames();
    const reached = new Set(mentioned);
    for (const name of reached) for (const other of this.#known.get(name)?.reach ?? []) reached.add(other);
    const everything = ['globalThis', 'global', 'eval', 'Function'].some((name) => reached.has(name));
    for (const name of others) for (const mate of this.#journal.latest.get(name)?.names ?? []) reached.add(mate);
    return names.filter((name) => {
      const [known, value] = [this.#known.get(name), getVariable(name)];
      return !known || !Object.is(known.value, value) || (isObject(value) && (everything || reached.has(name)));
    });
  }

  /** False if a variable weighs more than `limit`. Until it is saved it counts as lost, never as unchanged. */
  #save(names: string[], limit: number): boolean {
    const present = new Set(variableNames());
    const deleted = [...this.#known.keys()].filter((name) => !present.has(name));
    const changes: Change[] = deleted.length ? [{ names: deleted, state: 'deleted' }] : [];
    for (const name of deleted) this.#known.delete(name);
    let complete = true;

    const lose = (name: string, error: unknown): void => {
      const postponed = error instanceof TooLarge && limit < GREATEST_WEIGHT;
      const why = error instanceof Unsavable ? error.message : `it could not be saved: ${messageOf(error)}`;
      changes.push({ names: [name], state: 'lost', why: postponed ? 'it was still being saved' : why });
      complete &&= !postponed;
      // What it holds is out of sight. It can only have been given what was mentioned along with it.
      const reach = new Set([...(this.#known.get(name)?.reach ?? []), ...this.#mentions]);
      this.#known.set(name, { value: getVariable(name), weight: Infinity, reach });
    };

    const packer = new Packer(limit);
    for (const name of names) {
      try {
        packer.add(name, getVariable(name));
      } catch (error) {
        lose(name, error);
      }
    }
    for (const group of packer.groups) {
      const members = [...group.values.keys()];
      try {
        changes.push(this.#journal.encode(group));
        this.#remember(members, group.weight, group.reach);
      } catch (error) {
        for (const name of members) lose(name, error);
      }
    }
    this.#record(changes);
    return complete;
  }

  #remember(names: string[], weight: number, mentions: Iterable<string>): void {
    const reach = new Set([...names, ...mentions]);
    for (const name of names) this.#known.set(name, { value: getVariable(name), weight, reach });
  }

  async #restoreGroup(change: Extract<Change, { state: 'saved' }>, beforeCode: () => void): Promise<void> {
    const packed = this.#journal.decode(change);
    const standIns = [...packed.standIns.values()];
    if (standIns.some(({ kind }) => kind === 'code' || kind === 'import')) beforeCode();
    const values = await unpack(packed, async (load) => {
      // A module that hangs or crashes as it loads must not do so to every later kernel.
      this.#record([{ names: change.names, state: 'lost', why: 'importing it did not finish' }]);
      const loaded = await load();
      this.#record([change]);
      return loaded;
    });
    for (const name of change.names) setVariable(name, values.get(name));
    const mentions = standIns.flatMap((standIn) => (standIn.kind === 'code' ? standIn.definition.mentions : []));
    this.#remember(change.names, 'file' in change ? Infinity : QUICK_WEIGHT, mentions);
  }

  #record(changes: Change[]): void {
    try {
      this.#journal.record(changes);
      this.#failing = false;
    } catch (error) {
      if (!this.#failing) notify(`Variables could not be saved, and will not survive a restart: ${messageOf(error)}`);
      this.#failing = true;
      this.#journal.discard();
    }
  }
}

function list(label: string, items: string[]): string {
  const more = items.length > MOST_NAMES_SHOWN ? ` and ${items.length - MOST_NAMES_SHOWN} more` : '';
  return items.length ? `${label}: ${items.slice(0, MOST_NAMES_SHOWN).join(', ')}${more}.` : '';
}
