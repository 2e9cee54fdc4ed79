import { homedir } from 'node:os';
import { run } from './src/commands.js';
import { UsageError } from './src/errors.js';

try {
  const today = new Date().toLocaleDateString('sv');
  console.log(run(process.argv.slice(2), { file: process.env.TODO_FILE ?? `${homedir()}/.todo.json`, today }));
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
