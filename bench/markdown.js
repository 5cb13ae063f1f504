// Prints timings as Markdown tables.

export const formatMilliseconds = (/** @type {number} */ milliseconds) => `${milliseconds < 20 ? milliseconds.toFixed(1) : Math.round(milliseconds).toLocaleString('en')} ms`;
export const printRow = (/** @type {string[]} */ ...cells) => console.log(`| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`);

/** @param {string[]} headings */
export function printTableHeader(...headings) {
  console.log();
  printRow(...headings);
  printRow(...headings.map((_, index) => (index ? '---:' : '---')));
}
