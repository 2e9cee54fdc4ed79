import { resolve } from 'node:path';
import { PROVIDERS } from '../model/providers.ts';
import { VERSION } from '../package.ts';
import { openSession } from '../sdk/session.ts';
import type { Session, SessionOptions } from '../sdk/types.ts';
import { SessionBusyError } from '../session/store.ts';
import { homeOf, resolveSettings } from '../settings/resolve.ts';
import { Chat, type Destination } from './chat.ts';
import { submit } from './commands/index.ts';
import { firstRun } from './first-run.ts';
import { Composer, createEditor } from './panels/composer.tsx';
import { choose } from './panels/dialogs.tsx';
import { dotted, fit, tilde } from './text/lines.ts';
import { theme } from './text/theme.ts';
import { askForTrust } from './trust.ts';
import { Ui } from './ui.ts';

/** Of a resumed session. Ctrl+O has the rest. */
const REPLAYED_LINES = 200;

/** Undefined if the session is open elsewhere and the person wants no fork of it. */
async function open(ui: Ui, options: SessionOptions): Promise<Session | undefined> {
  try {
    return await openSession(options);
  } catch (error) {
    if (!(error instanceof SessionBusyError)) throw error;
    const items = [{ key: 'f', label: 'Fork it, and go on in the copy', value: true }];
    const fork = await choose(ui, { title: 'That session is open in another process', items });
    return fork && openSession({ ...options, resume: undefined, fork: options.resume });
  }
}

function greet({ ui, session, feed }: Chat, { resume, fork }: Destination, first: boolean): void {
  const origin =
    resume === session.id.slice(0, resume?.length) ? 'Resumed' : resume || fork ? 'Forked into' : 'Started';
  if (!first || origin !== 'Started') ui.print(['', theme.dim(fit(`── ${origin} session ${session.id} ──`, ui.width))]);
  feed.replay(REPLAYED_LINES);
}

/** Goes from session to session until the person leaves. */
async function converse(ui: Ui, given: SessionOptions, firstPrompt: string | undefined): Promise<void> {
  let { resume, fork, ...options } = given;
  let destination: Destination | undefined = { resume, fork };
  let chat: Chat | undefined;
  while (destination && !ui.ended.aborted) {
    const previous = chat;
    const vet: SessionOptions['vet'] = (cell, signal) => chat?.approvals.vet(cell, signal) ?? false;
    const opening = open(ui, { ...options, ...destination, checkpoints: true, vet });
    const session: Session | undefined = await (previous?.logged
      ? opening.catch((error) => void ui.complain(error))
      : opening);
    if (!session) {
      // Back to where the person was, unless that is what failed.
      const back = previous?.logged ? previous.session.id : undefined;
      destination = back && back !== destination.resume ? { resume: back } : undefined;
      continue;
    }
    const present: Chat = new Chat(ui, session, options.session !== false, createEditor);
    chat = present;
    try {
      greet(present, destination, !previous);
      if (firstPrompt && !previous) {
        present.editor.set(firstPrompt);
        present.attempt(() => submit(present, firstPrompt, true));
      }
      destination = await ui.ask<Destination>((done) => {
        present.leave = done;
        return new Composer(present);
      });
    } finally {
      await present.close();
    }
    options = { ...options, ...present.changed };
  }
  if (chat?.logged && chat.session.entries().some(({ type }) => type === 'user')) {
    ui.print(['', `${theme.dim('Resume with')} ouro -r ${chat.session.id}`]);
  }
}

/** Gives the exit code, or "demo" if the person asked for that. Throws a `UsageError` if no session can be opened. */
export async function runInterface(options: SessionOptions, firstPrompt: string | undefined): Promise<number | 'demo'> {
  const { env = process.env } = options;
  const [cwd, home] = [resolve(options.cwd ?? '.'), homeOf(env)];
  const ui = new Ui();
  try {
    ui.print([fit(`${theme.accent('○')} ${theme.bold('ouro')} ${theme.dim(dotted(VERSION, tilde(cwd)))}`, ui.width)]);
    let settings = await resolveSettings(options, { cwd, env });
    if (!settings.trust) {
      await askForTrust(ui, cwd, home);
      settings = await resolveSettings(options, { cwd, env });
    }
    const hasModel = settings.model || PROVIDERS.some(({ key }) => key && env[key]?.trim());
    const chosen = hasModel || ui.ended.aborted ? {} : await firstRun(ui, home, settings);
    if (chosen === 'demo') return chosen;
    if (chosen) await converse(ui, { ...options, ...chosen }, firstPrompt);
  } finally {
    ui.close();
  }
  return ui.ended.reason;
}
