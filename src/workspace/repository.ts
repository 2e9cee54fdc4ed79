import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { ifPresent, readText } from '../common/files.ts';
import { type Git, gitOn, itemsOf, lineOf } from './git.ts';

/** The user's own repository, which is only ever read. */
export interface Repository {
  top: string;
  /** From `top` to the folder in question: empty, or ending in a slash. */
  prefix: string;
  git: Git;
  /** Holds `objects`, `info` and `shallow`. */
  common: string;
  index: string;
  /** Its objects are of use to the store only if they have the same kind of id. */
  sha1: boolean;
  /** The tracked files below the folder, relative to it. */
  tracked: string[];
}

/** The repository that `dir` belongs to. One that ignores `dir`, as one in a home folder may, does not count. */
export async function repositoryOf(dir: string, env: NodeJS.ProcessEnv): Promise<Repository | undefined> {
  let top = dir;
  for (; !existsSync(join(top, '.git')); top = dirname(top)) if (top === '/') return undefined;
  const inRepository = gitOn(join(top, '.git'), env);
  const git: Git = (args, options) => inRepository(args, { cwd: dir, env: { GIT_WORK_TREE: top }, ...options });
  const answers = await Promise.all([
    git(['rev-parse', '--git-common-dir', '--git-path', 'index', '--show-object-format']),
    git(['ls-files', '-z']),
  ]).catch(() => undefined);
  if (!answers) return undefined;
  const [common = '', index = '', format] = lineOf(answers[0]).split('\n');
  const tracked = itemsOf(answers[1]);
  const prefix = top === dir ? '' : `${relative(top, dir)}/`;
  if (prefix && tracked.length === 0 && (await git(['check-ignore', dir]).catch(() => false))) return undefined;
  const sha1 = format === 'sha1';
  return { top, prefix, git, common: resolve(dir, common), index: resolve(dir, index), sha1, tracked };
}

/** The user's ignore rules for every repository. */
export async function globalIgnores(env: NodeJS.ProcessEnv): Promise<string> {
  const { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = env;
  const named = await gitOn('/dev/null', env)(['config', '--global', '--includes', '--path', 'core.excludesFile'], {
    env: { HOME, XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL },
  }).then(lineOf, () => '');
  return ifPresent(() => readText(named || join(XDG_CONFIG_HOME || `${HOME}/.config`, 'git/ignore'))) ?? '';
}
