// ouro, pi and Codex CLI take turns at the same work, with bare Node as the floor.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import {
  COMMAND,
  type Contender,
  codex,
  folderOf,
  installPeers,
  ouro,
  ouroWith,
  pi,
  play,
  repeat,
  repository,
} from './contenders.ts';
import { atMost, interleave, mean, type Row, scratch } from './support.ts';

const ALL = [ouro, pi, codex];

function against(name: string, values: number[], peer: Contender, limit: number, unit: string): Row {
  const detail = ALL.map((who, index) => `${who.name} ${values[index]?.toFixed(1)}`).join(', ');
  const ratio = (values[0] ?? Number.NaN) / (values[ALL.indexOf(peer)] ?? Number.NaN);
  return atMost(name, ratio, limit, `× ${peer.name}`, `${detail} ${unit}`);
}

/** Each keeps its home from round to round, and has an unmeasured first run to fill it. */
async function race(
  rounds: number,
  trial: (who: Contender, where: ReturnType<typeof repository>) => Promise<number>,
): Promise<number[]> {
  const entrants = ALL.map((who) => ({ who, where: repository() }));
  for (const { who, where } of entrants) await repeat(who, where, who.shell(COMMAND), 1);
  return interleave(
    rounds,
    entrants.map(
      ({ who, where }) =>
        () =>
          trial(who, where),
    ),
  );
}

const wholeRun = (): Promise<number[]> =>
  race(15, async (who, where) => (await repeat(who, where, who.shell(COMMAND), 1)).ms);

const turn = (): Promise<number[]> =>
  race(3, async (who, where) => mean((await repeat(who, where, who.shell(COMMAND), 200)).gaps));

const memory = (): Promise<number[]> =>
  race(5, async (who, where) => {
    let megabytes = Number.NaN;
    await play(who, where, (held) => (turn) => {
      if (turn === 0) return who.shell(COMMAND);
      megabytes = held();
      return 'Done.';
    });
    return megabytes;
  });

/** With a gate, a sandbox and an MCP server, each of which adds to it. The gate's words come as a message. */
async function promptSize(): Promise<Row> {
  const where = repository({ 'mcp.json': JSON.stringify({ mcpServers: { tracker: { command: 'true' } } }) });
  const { lastBody } = await play(
    ouroWith('--gate=true', '--sandbox=workspace', '--mcp-config=mcp.json'),
    where,
    () => () => 'Done.',
  );
  const { messages, tools } = JSON.parse(lastBody) as { messages: { content: string }[]; tools: unknown };
  const size = messages.reduce((sum, { content }) => sum + content.length, JSON.stringify(tools).length);
  return {
    name: 'Prompt and tool schema, all features on',
    measured: `${size} characters`,
    target: '7000',
    met: size < 7000,
  };
}

function installedSize(): Row {
  const { dir } = scratch();
  const npm = (...args: string[]): string => execFileSync('npm', [...args, '--silent'], { cwd: dir, encoding: 'utf8' });
  const tarball = npm('pack', '--ignore-scripts', join(import.meta.dirname, '..'))
    .trim()
    .split('\n')
    .at(-1);
  npm('install', '--no-audit', '--prefix', 'ouro', `./${tarball}`);
  const [own = Number.NaN, ...others] = [join(dir, 'ouro'), folderOf('pi'), folderOf('codex')].map(
    (folder) => Number.parseInt(execFileSync('du', ['-sk', folder], { encoding: 'utf8' }), 10) / 1024,
  );
  return atMost('Installed size', own, 100, 'MB', `pi ${others[0]?.toFixed(0)}, Codex ${others[1]?.toFixed(0)}`);
}

export async function measure(): Promise<Row[]> {
  installPeers();
  return [
    against('A run with one shell command', await wholeRun(), codex, 0.5, 'ms'),
    against('A turn with one shell command, over 200', await turn(), pi, 0.33, 'ms'),
    against('Memory of all processes', await memory(), codex, 0.66, 'MB'),
    await promptSize(),
    installedSize(),
  ];
}
