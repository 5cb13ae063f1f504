// The worker of the source parsers. It answers the requests of `sources.js` in order.
/* global FileReaderSync */

/** The number of files that are read concurrently. */
const BATCH_SIZE = 200;
/** Equal to the limit on a definition's size. */
const MAX_FILE_BYTES = 16 << 20;

const scriptUrl = new URL('keyheat-parsers.js', import.meta.url).href;
const loading = import(scriptUrl).then(async (bindings) => {
  await bindings.default();
  return bindings;
});
loading.catch(() => postMessage({ error: 'download' }));

/** @param {ArrayBuffer} buffer */
function decodeText(buffer) {
  const [first, second] = new Uint8Array(buffer);
  const encoding = first === 0xff && second === 0xfe ? 'utf-16le' : first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(buffer);
}

/** @param {{ files: File[], paths: string[], entryPoints: string[], answers: [string, string][] }} request */
async function parseSources({ files, paths, entryPoints, answers }) {
  const filesByPath = new Map(paths.map((path, index) => /** @type {const} */ ([path, files[index]])).filter(([, file]) => file.size <= MAX_FILE_BYTES));
  /** @type {Map<string, ArrayBuffer | undefined>} */
  const contents = new Map();
  for (let start = 0; start < entryPoints.length; start += BATCH_SIZE) {
    postMessage({ progress: start / entryPoints.length });
    const readFile = async (/** @type {string} */ path) => contents.set(path, await filesByPath.get(path)?.arrayBuffer().catch(() => undefined));
    await Promise.all(entryPoints.slice(start, start + BATCH_SIZE).map(readFile));
  }
  function readText(/** @type {string} */ path) {
    const file = filesByPath.get(path);
    const buffer = contents.has(path) ? contents.get(path) : file && new FileReaderSync().readAsArrayBuffer(file);
    return buffer && decodeText(buffer);
  }
  return (await loading).readSources(entryPoints, readText, JSON.stringify(Object.fromEntries(answers)));
}

/** @param {{ ignoreFiles: [string, string][], entries: [string, boolean][] }} request */
const matchIgnoreRules = async ({ ignoreFiles, entries }) => (await loading).matchIgnoreRules(JSON.stringify(ignoreFiles), JSON.stringify(entries));

let previousRequest = Promise.resolve();
self.onmessage = ({ data }) => {
  previousRequest = previousRequest
    .then(() => (data.files ? parseSources(data) : matchIgnoreRules(data)))
    .then(
      (result) => postMessage({ result }),
      () => postMessage({ error: 'crash' }),
    );
};
