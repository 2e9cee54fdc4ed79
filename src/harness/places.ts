import { realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ifPresent } from '../common/files.ts';
import { packagePath } from '../package.ts';
import { FOLDERS, hashOf } from './entry.ts';
import type { HarnessOptions, Kind, Scope } from './types.ts';

export type PlaceOptions = Pick<HarnessOptions, 'cwd' | 'home' | 'sessionFolder' | 'skillFolders'>;
export type WritableScope = Exclude<Scope, 'builtin'>;

/** A folder of entries of one kind. */
export interface Shelf {
  scope: Scope;
  folder: string;
  /** `store`: ouro writes here. `team` and `given`: Agent Skills folders, in the project or from `--skill`. */
  origin: 'store' | 'team' | 'given';
}

const real = (path: string): string => ifPresent(() => realpathSync(path)) ?? resolve(path);

/** Where the harness keeps things. Nothing is created until it is written to. */
export class Places {
  readonly cwd: string;
  readonly roots: { session?: string; project?: string; user: string; builtin: string };
  /** What ouro knows about this project's entries. It is in the home folder, out of a sandboxed cell's reach. */
  readonly state: string;
  readonly lock: string;
  private readonly given: string[];

  constructor({ cwd, home, sessionFolder, skillFolders }: PlaceOptions) {
    this.cwd = real(cwd);
    const [project, user] = [join(this.cwd, '.ouro'), real(home)];
    this.roots = {
      session: sessionFolder && join(sessionFolder, 'harness'),
      // In the home folder, .ouro is the user's scope, which a run must not write.
      project: project === user ? undefined : project,
      user,
      builtin: packagePath(),
    };
    this.state = join(user, 'harness', hashOf(this.cwd));
    this.lock = join(user, 'harness', 'lock');
    this.given = skillFolders.map((folder) => resolve(cwd, folder));
  }

  /** Nearest first. */
  shelves(kind: Kind): Shelf[] {
    const store = (scope: Scope): Shelf[] => {
      const root = this.roots[scope];
      return root ? [{ scope, folder: join(root, FOLDERS[kind]), origin: 'store' }] : [];
    };
    const team = ['skills', '.agents/skills', '.claude/skills'].map((folder) => join(this.cwd, folder));
    const skills: Shelf[] = [
      ...this.given.map((folder): Shelf => ({ scope: 'project', folder, origin: 'given' })),
      ...team.map((folder): Shelf => ({ scope: 'project', folder, origin: 'team' })),
    ];
    return [
      ...store('session'),
      ...store('project'),
      ...(kind === 'skill' ? skills : []),
      ...store('user'),
      ...store('builtin'),
    ];
  }
}
