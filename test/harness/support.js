import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { onTestFinished } from 'vitest';
import { openHarness } from '../../src/harness/harness.ts';
import { createKernel } from '../../src/kernel/kernel.ts';

export const never = new AbortController().signal;

/** `rlm.harness`, without a kernel in between. */
export const apiOf = (calls) =>
  Object.fromEntries(Object.entries(calls).map(([name, call]) => [name.split('.')[1], (...args) => call(args, never)]));

export const skillFile = (description, body = 'Do it.') => `---\ndescription: ${description}\n---\n${body}\n`;

/** A project and a home folder. Paths are relative to the project; the home folder is `../home`. */
export function world(files = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'ouro-harness-')));
  const [cwd, home] = [join(root, 'my project'), join(root, 'home')];
  const path = (file) => join(cwd, file);
  const prepared = (file) => {
    fs.mkdirSync(dirname(path(file)), { recursive: true });
    return path(file);
  };
  const write = (file, content) => fs.writeFileSync(prepared(file), content);
  const env = { PATH: process.env.PATH, HOME: root, OURO_HOME: home };
  const opened = [];
  fs.mkdirSync(cwd);
  for (const [file, content] of Object.entries(files)) write(file, content);
  onTestFinished(async () => {
    for (const each of opened.reverse()) await each.close();
    fs.rmSync(root, { recursive: true, force: true });
  });

  const optionsFor = (session) => ({
    cwd,
    home,
    sessionFolder: join(home, 'sessions', session),
    learn: 'project',
    skillFolders: [],
    kernel: { env },
  });

  function open({ session = `s${opened.length}`, ...options } = {}) {
    const notices = [];
    const harness = openHarness({ ...optionsFor(session), onNotice: (text) => notices.push(text), ...options });
    opened.push(harness);
    const calls = harness.calls('root');
    let kernel;
    async function cell(code) {
      if (!kernel) {
        kernel = createKernel({ cwd, env, folder: fs.mkdtempSync(join(root, 'kernel-')), calls });
        opened.push(kernel);
      }
      return (await kernel.run({ code }, never)).text;
    }
    return { harness, api: apiOf(calls), notices, cell };
  }

  return {
    root,
    cwd,
    home,
    env,
    path,
    write,
    open,
    optionsFor,
    link: (file, target) => fs.symlinkSync(path(target), prepared(file)),
    read: (file) => fs.readFileSync(path(file), 'utf8'),
    has: (file) => fs.existsSync(path(file)),
    /** What a new session would be told. */
    nextPrompt: (task = '') => open().harness.promptSection(task),
    /** Every file below a folder, with its text. */
    tree(folder = '.') {
      if (!fs.existsSync(path(folder))) return {};
      const all = fs.readdirSync(path(folder), { recursive: true }).map((file) => join(path(folder), file));
      const found = all.filter((file) => fs.lstatSync(file).isFile());
      return Object.fromEntries(found.map((file) => [relative(path(folder), file), fs.readFileSync(file, 'utf8')]));
    },
  };
}
