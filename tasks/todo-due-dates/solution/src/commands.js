import { parseDate } from './dates.js';
import { UsageError } from './errors.js';
import { load, save } from './storage.js';

function find(items, id) {
  const item = items.find((each) => String(each.id) === id);
  if (!item) throw new UsageError(`There is no item ${id}`);
  return item;
}

const CHANGES = {
  add(todos, words, today) {
    const flag = words.indexOf('--due');
    const due = flag < 0 ? null : parseDate(words.splice(flag, 2)[1], today);
    if (words.length === 0) throw new UsageError('Say what to add');
    const id = todos.nextId++;
    todos.items.push({ id, text: words.join(' '), done: false, due });
    return `Added ${id}`;
  },
  due({ items }, [id, date], today) {
    find(items, id).due = date === 'none' ? null : parseDate(date, today);
    return `Updated ${id}`;
  },
  done({ items }, [id]) {
    find(items, id).done = true;
    return `Done ${id}`;
  },
  remove({ items }, [id]) {
    items.splice(items.indexOf(find(items, id)), 1);
    return `Removed ${id}`;
  },
};

function list({ items }, args, today) {
  const overdue = ({ due, done }) => !done && due !== null && due < today;
  const suffix = (item) => (item.due ? ` (${overdue(item) ? 'overdue' : 'due'} ${item.due})` : '');
  return items
    .filter((item) => !args.includes('--overdue') || overdue(item))
    .sort((a, b) => (a.due ?? 'never').localeCompare(b.due ?? 'never') || a.id - b.id)
    .map((item) => `${item.id} [${item.done ? 'x' : ' '}] ${item.text}${suffix(item)}`)
    .join('\n');
}

/** Runs one command, and gives what it prints. `today` is a date as YYYY-MM-DD. */
export function run([command, ...args], { file, today }) {
  const todos = load(file);
  if (command === 'list') return list(todos, args, today);
  if (!Object.hasOwn(CHANGES, command)) throw new UsageError(`Unknown command ${command}`);
  const message = CHANGES[command](todos, args, today);
  save(file, todos);
  return message;
}
