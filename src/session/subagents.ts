import { join } from 'node:path';
import type { Assignment, Entry } from './entries.ts';

export interface SubagentRecord {
  name: string;
  role: Assignment['role'];
  /** The first one. */
  task: string;
  state: 'working' | 'done' | 'failed' | 'stopped';
}

export const subagentFolder = (parentFolder: string, name: string): string => join(parentFolder, 'agents', name);

/** The subagents that a branch has started, as its log last saw them. */
export function subagentsIn(branch: readonly Entry[]): Map<string, SubagentRecord> {
  const records = new Map<string, SubagentRecord>();
  for (const entry of branch) {
    if (entry.type === 'assigned') {
      const { name, role, task } = entry;
      records.set(name, { name, role, task: records.get(name)?.task ?? task, state: 'working' });
    } else if (entry.type === 'mail' && entry.result) {
      const record = records.get(entry.from.slice(entry.from.lastIndexOf('/') + 1));
      if (record) record.state = entry.result;
    }
  }
  return records;
}
