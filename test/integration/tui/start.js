// Starts the built interface on a terminal, in a scratch project, against a scripted model.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { startEndpoint } from '../../support/endpoint.js';
import { ctrl, KEY, openTerminal } from '../../support/terminal.js';

export const OURO = [process.execPath, join(import.meta.dirname, '../../../bin/ouro.js')];

export async function project(script = [], files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'ouro-tui-')));
  const [cwd, home] = [join(root, 'project'), join(root, 'home')];
  for (const folder of [cwd, home]) mkdirSync(folder);
  const endpoint = await startEndpoint(script);
  const terminals = [];
  onTestFinished(async () => {
    await Promise.all(terminals.map((terminal) => terminal.close()));
    endpoint.close();
    rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    expect(endpoint.rejected).toEqual([]);
    for (const { raw } of terminals) expect(raw).not.toContain('\x1b[3J');
  });
  const env = { PATH: process.env.PATH, HOME: home, LANG: 'C.UTF-8' };
  const place = {
    cwd,
    home,
    endpoint,
    flags: ['--base-url', endpoint.url, '--model', 'main'],
    /** The text of the last message of the last request. */
    heard: () => endpoint.requests.at(-1).messages.at(-1).text,
    read: (path) => (existsSync(join(cwd, path)) ? readFileSync(join(cwd, path), 'utf8') : undefined),
    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
        cwd,
        env,
        encoding: 'utf8',
      }),
    write(path, content) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), content);
    },

    launch(argv, options = {}) {
      const terminal = openTerminal(argv, { cwd, ...options, env: { ...env, ...options.env } });
      terminals.push(terminal);
      return Object.assign(terminal, {
        ready: () => terminal.waitFor(/ · ready$/),
        /** Types a line, then waits for `wanted` and for the work to end. */
        async enter(line, wanted) {
          terminal.type(line, KEY.enter);
          await terminal.waitFor(wanted);
          await terminal.ready();
        },
        leave() {
          terminal.type(ctrl('c'), ctrl('c'));
          return terminal.exited;
        },
      });
    },

    async start(args = [], options = {}) {
      const terminal = place.launch([...OURO, ...place.flags, ...args], options);
      await terminal.ready();
      return terminal;
    },
  };
  for (const [path, content] of Object.entries(files)) place.write(path, content);
  return place;
}

/** Holds a stream or a reply back until it is opened. */
export function latch() {
  let open;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, wait: () => opened };
}

/** A reply whose stream stops short of its end until `wait` resolves. */
export const held = (reply, wait) => ({ ...reply, bend: (events) => events.toSpliced(-3, 0, wait) });

export const occurrences = (text, part) => text.split(part).length - 1;
