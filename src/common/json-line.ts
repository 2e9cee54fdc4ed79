// JSON leaves these raw, but terminals obey some, and line readers such as Node 24's split on others.
const UNSAFE = /[\x7f-\x9f\u2028\u2029]/g;
const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line of JSON, with its newline, for a file or a pipe that other programs read. */
export const jsonLine = (value: object): string => `${JSON.stringify(value).replace(UNSAFE, escaped)}\n`;
