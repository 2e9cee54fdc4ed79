// Draws docs/interface.svg: the built interface on a real terminal, with a scripted model. Build first.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../src/package.ts';
import { byModel, cell, HANG, startEndpoint } from '../test/support/endpoint.js';
import { KEY, openTerminal } from '../test/support/terminal.js';
import { pictureOf } from './terminal-picture.ts';

const FILES = {
  'price.js': `export function total(items, discount) {
  const sum = items.reduce((sum, item) => sum + item.cents, 0);
  return sum * (1 - discount);
}
`,
  'check.js': `import { total } from './price.js';
const got = total([{ cents: 999 }], 0.15);
console.log(got === 849 ? 'ok: 849 cents' : \`expected 849, got \${got}\`);
`,
};

const FIX = `edit('price.js', 'sum * (1 - discount)', 'Math.round(sum * (1 - discount))');
await sh('node check.js')`;
const FAN_OUT = `const reviews = await Promise.all(['cart', 'invoice', 'refund'].map((name) =>
  rlm(\`Does \${name}.js round twice?\`, { name, model: name }).result()));`;

const speaking = (text: string): object[] => [{ text, bend: (events: unknown[]) => [...events.slice(0, -3), HANG] }];

const endpoint = await startEndpoint(
  byModel({
    scripted: [
      { ...cell(FIX, {}), thinking: 'A discount can leave a fraction of a cent.' },
      {
        ...cell(FAN_OUT, {}),
        text: 'That fixes `total()`. Three modules call it, so I will have **each one** checked.',
      },
    ],
    cart: [{ text: 'No: it passes the total on as it is.' }],
    invoice: speaking('The tax is rounded per line, and then again on'),
    refund: speaking('A partial refund divides the total by'),
  }) as never,
);

const home = realpathSync(mkdtempSync(join(tmpdir(), 'ouro-picture-')));
const cwd = join(home, 'shop');
mkdirSync(cwd);
for (const [path, text] of Object.entries({ ...FILES, 'package.json': '{"type": "module"}' }))
  writeFileSync(join(cwd, path), text);

const command = [process.execPath, packagePath('bin/ouro.js'), '--base-url', endpoint.url, '--model', 'scripted'];
const terminal = openTerminal(command, { cwd, env: { PATH: process.env.PATH, HOME: home }, columns: 96, rows: 35 });
try {
  await terminal.waitFor('ready');
  terminal.type('Totals are off by a fraction of a cent. Fix it, and check the callers.', KEY.enter);
  await terminal.waitFor(/✓ cart[\s\S]*again on[\s\S]*total by[\s\S]*[1-9]% context/);
  terminal.type('Add a test for refunds too');
  await terminal.waitFor('refunds too');
  writeFileSync(packagePath('docs/interface.svg'), pictureOf(terminal.emulator));
} finally {
  terminal.child.kill('SIGTERM');
  await terminal.exited;
  endpoint.close();
  rmSync(home, { recursive: true });
}
