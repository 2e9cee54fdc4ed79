import { UsageError } from './errors.js';
import { load, save } from './storage.js';

function find(items, id) {
  const item = items.find((each) => String(each.id) === id);
  if (!item) throw new UsageError(`There is no item ${id}`);
  return item;
}

const CHANGES = {
  add(items, words) {
    if (words.length === 0) throw new UsageError('Say what to add');
    const id = Math.max(0, ...items.map((item) => item.id)) + 1;
    items.push({ id, text: words.join(' '), done: false });
    return `Added ${id}`;
  },
  done(items, [id]) {
    find(items, id).done = true;
    return `Done ${id}`;
  },
  remove(items, [id]) {
    items.splice(items.indexOf(find(items, id)), 1);
    return `Removed ${id}`;
  },
};

const list = (items) => items.map(({ id, text, done }) => `${id} [${done ? 'x' : ' '}] ${text}`).join('\n');

/** Runs one command, and gives what it prints. `today` is a date as YYYY-MM-DD. */
export function run([command, ...args], { file }) {
  const items = load(file);
  if (command === 'list') return list(items);
  if (!Object.hasOwn(CHANGES, command)) throw new UsageError(`Unknown command ${command}`);
  const message = CHANGES[command](items, args);
  save(file, items);
  return message;
}
