import type { IBufferCell, Terminal } from '@xterm/headless';

export interface Palette {
  background: string;
  foreground: string;
  /** By ANSI number. */
  colours: Record<number, string>;
}

const DARK: Palette = {
  background: '#14161b',
  foreground: '#d9dde4',
  colours: { 1: '#f07178', 2: '#8fd19e', 5: '#c9a0f5', 6: '#6fcfdf', 12: '#82aaff' },
};
const CELL = { width: 8.4, height: 18 };
const MARGIN = 18;

const escaped = (text: string): string => text.replace(/[&<>]/g, (char) => `&#${char.charCodeAt(0)};`);

function styleOf(cell: IBufferCell, { colours, foreground }: Palette): string {
  return [
    `fill="${(cell.isFgPalette() && colours[cell.getFgColor()]) || foreground}"`,
    cell.isDim() && 'opacity=".58"',
    cell.isBold() && 'font-weight="bold"',
    cell.isItalic() && 'font-style="italic"',
    cell.isUnderline() && 'text-decoration="underline"',
  ]
    .filter(Boolean)
    .join(' ');
}

/** The window of a terminal emulator as SVG. Each run of text is stretched to its cells, whatever the font. */
export function pictureOf({ buffer: { active }, cols, rows }: Terminal, palette = DARK): string {
  const x = (column: number): string => (MARGIN + column * CELL.width).toFixed(1);
  const texts = Array.from({ length: rows }, (_, row) => {
    const runs: { style: string; column: number; width: number; text: string }[] = [];
    for (let column = 0; column < cols; column++) {
      const cell = active.getLine(active.baseY + row)?.getCell(column);
      if (!cell?.getChars().trim()) continue;
      const [style, run] = [styleOf(cell, palette), runs.at(-1)];
      if (run?.style !== style || run.column + run.width < column)
        runs.push({ style, column, width: cell.getWidth(), text: cell.getChars() });
      else Object.assign(run, { width: run.width + cell.getWidth(), text: run.text + cell.getChars() });
    }
    const y = MARGIN + row * CELL.height + 14;
    return runs
      .map(
        ({ style, column, width, text }) =>
          `<text x="${x(column)}" y="${y}" textLength="${(width * CELL.width).toFixed(1)}" ${style}>${escaped(text)}</text>`,
      )
      .join('');
  });
  const [width, height] = [Math.ceil(cols * CELL.width) + 2 * MARGIN, rows * CELL.height + 2 * MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-size="14" font-family="Menlo,'DejaVu Sans Mono',Consolas,monospace">`,
    "<title>ouro's terminal interface</title>",
    `<rect width="${width}" height="${height}" rx="8" fill="${palette.background}"/>`,
    ...texts.filter(Boolean),
    `<rect x="${x(active.cursorX)}" y="${MARGIN + active.cursorY * CELL.height}" width="2" height="${CELL.height}" fill="${palette.foreground}"/>`,
    '</svg>\n',
  ].join('\n');
}
