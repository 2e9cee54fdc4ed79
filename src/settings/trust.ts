import { existsSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { ifPresent, readText, writeAtomic } from '../common/files.ts';

export const PROJECT_SETTINGS = join('.ouro', 'settings.toml');
export const PROJECT_SERVERS = '.mcp.json';

const sha256 = (data: string | Buffer): string =>
  process.getBuiltinModule('node:crypto').createHash('sha256').update(data).digest('hex');

/** In the home folder, `.ouro/settings.toml` is the user's own. */
const filesOf = (cwd: string, home: string): string[] =>
  [PROJECT_SETTINGS, PROJECT_SERVERS].filter(
    (file) => existsSync(join(cwd, file)) && relative(home, join(cwd, file)) !== 'settings.toml',
  );

// Trust covers the files' content, so an edit by an agent or a pull does not inherit it.
const contentOf = (cwd: string, files: string[]): string =>
  files.map((file) => `${sha256(readFileSync(join(cwd, file)))} ${file}\n`).join('');

const recordOf = (cwd: string, home: string): string => join(home, 'trusted', sha256(cwd));

/** The project's files that can name endpoints and commands, unless the user has trusted them as they are. */
export function needsTrust(cwd: string, home: string): string[] {
  const files = filesOf(cwd, home);
  if (files.length === 0) return [];
  return ifPresent(() => readText(recordOf(cwd, home))) === contentOf(cwd, files) ? [] : files;
}

export function rememberTrust(cwd: string, home: string): void {
  writeAtomic(recordOf(cwd, home), contentOf(cwd, filesOf(cwd, home)), 0o600);
}
