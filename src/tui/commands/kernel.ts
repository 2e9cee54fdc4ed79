import { oneLine } from '../../common/text.ts';
import type { CellResult } from '../../kernel/types.ts';
import type { Chat } from '../chat.ts';
import { renderCell } from '../conversation/cell.ts';
import type { Command } from './command.ts';

/** The person asked for this output, so more of it is shown than of the agent's. */
const OUTPUT_ROWS = 60;

/** `shown` is the code to show, if any. */
function run(chat: Chat, code: string, label: string, shown: string): Promise<CellResult> {
  const { feed, session } = chat;
  return chat.task('Running', async (signal) => {
    const started = performance.now();
    feed.turn.startCell({ code: shown }, label);
    const result = await session.runCell(code, signal, (delta) => feed.turn.addOutput(delta));
    const end = { ...result, ms: performance.now() - started };
    feed.show((view) => ['', ...renderCell({ code: shown }, end, { ...view, outputRows: OUTPUT_ROWS }, label)]);
    return result;
  });
}

export const runJavaScript = (chat: Chat, code: string): Promise<CellResult> => run(chat, code, 'your js', code);

export async function runShell(chat: Chat, command: string): Promise<void> {
  const { text } = await run(chat, `await ouro.sh(${JSON.stringify(command)})`, `$ ${oneLine(command, 200)}`, '');
  chat.session.note(`The user ran a shell command:\n$ ${command}\n${text}`);
}

export const js: Command = {
  name: 'js',
  argument: '[code]',
  summary: "Type into the agent's own kernel",
  run(chat, code) {
    if (code) return runJavaScript(chat, code);
    chat.mode = chat.mode === 'js' ? 'prompt' : 'js';
  },
};

export const vars: Command = {
  name: 'vars',
  summary: "List the kernel's variables",
  run: (chat) => run(chat, 'ouro.vars()', 'Variables', ''),
};
