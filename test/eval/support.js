import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { byModel, cell } from '../support/endpoint.js';
import { makeProject, parseLines, scriptedModel, spawnOuro } from '../support/ouro.js';

export const ADD_ONE = cell("write('n.txt', String(Number(read('n.txt')) + 1)); rlm.finish('Added.')");

/** The files of a task whose answer is a 2 in n.txt. A null in `changes` removes a file. */
export function task(name, changes = {}) {
  const files = {
    'task.toml': 'version = "1.0"\n',
    'instruction.md': `Add one to the number in n.txt. (${name})`,
    'environment/n.txt': '1',
    'tests/test.sh': 'echo grading; test "$(cat n.txt)" = 2\n',
    'solution/solve.sh': 'printf 2 > n.txt\n',
    ...changes,
  };
  const present = Object.entries(files).filter(([, content]) => content !== null);
  return Object.fromEntries(present.map(([path, content]) => [`tasks/${name}/${path}`, content]));
}

/** A project with a temporary folder of its own, in which `ouro eval` can be run. */
export function bench(files = {}, variables = {}) {
  const project = makeProject(files);
  const temporary = join(project.root, 'tmp');
  mkdirSync(temporary);
  const env = { TMPDIR: temporary, ...variables };
  const start = (args, binary) => spawnOuro(['eval', ...args], { project, env, binary });
  return {
    ...project,
    temporary,
    start,
    run: (...args) => start(args).ended,
    rows: () => parseLines(project.read('out/results.jsonl')),
    write: (more) => Object.entries(more).map(([path, content]) => project.write(path, content)),
  };
}

/** A scripted model called "main", and the flags of an eval that uses it. */
export async function scripted(script, runtime = 'local') {
  const endpoint = await scriptedModel(byModel({ main: script }));
  return { ...endpoint, flags: ['--out', 'out', '--runtime', runtime, '--model', 'main', '--base-url', endpoint.url] };
}

/** A stdio MCP server that counts calls of `bump`, and saves the count only when its stdin closes. */
export const COUNTER = {
  'task.toml': `[ouro.mcp]\ncounter = '"$OURO_NODE" "$TASK_DIR/counter.cjs"'\n`,
  'counter.cjs': `
    let count = 0;
    const results = {
      initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'c', version: '1' } }),
      'tools/list': () => ({ tools: ['bump', 'crash'].map((name) => ({ name, inputSchema: { type: 'object' } })) }),
      'tools/call': ({ name }) => name === 'crash' ? process.exit(9) : { content: [{ type: 'text', text: 'count ' + ++count }] },
    };
    console.log('starting');
    require('node:readline').createInterface({ input: process.stdin })
      .on('line', (line) => {
        const { id, method, params } = JSON.parse(line);
        if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method](params) }));
      })
      .on('close', () => require('node:fs').writeFileSync(process.env.STATE_DIR + '/count', String(count)));`,
  'tests/test.sh': 'cp "$STATE_DIR/count" "$LOGS_DIR/verifier/reward.txt"\n',
  'solution/solve.sh': `"$OURO_NODE" -e 'fetch(process.env.MCP_URL_COUNTER, { method: "POST", body: JSON.stringify({ id: 1, method: "tools/call", params: { name: "bump" } }) })'\n`,
};
