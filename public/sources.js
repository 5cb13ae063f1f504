// Lists the files of a directory, and runs the source parsers in their worker. Imported when either is first needed.

/**
 * @typedef {{ name: string, isDirectory: boolean, listChildren(): Promise<Entry[]>, getFile(): Promise<File> }} Entry
 * @typedef {{ isSkipped(name: string, isDirectory: boolean, isInProject: boolean): boolean, isManifest(name: string): boolean }} NameRules
 * @typedef {[directory: string, text: string][]} IgnoreFiles
 */

const IGNORE_FILE = '.gitignore';

/** @type {Worker | undefined} */
let worker;
/** @type {{ resolve(value: any): void, reject(reason: string): void, onProgress?(fraction: number): void }[]} */
const pendingRequests = [];
let controller = new AbortController();

/** @param {string} reason */
function terminateWorker(reason) {
  worker?.terminate();
  worker = undefined;
  for (const request of pendingRequests.splice(0)) request.reject(reason);
}

function startWorker() {
  const started = new Worker('parsers.js', { type: 'module' });
  started.onerror = (event) => {
    event.preventDefault();
    terminateWorker('download');
  };
  started.onmessage = ({ data: { progress, result, error } }) => {
    if (error) terminateWorker(error);
    else if (progress !== undefined) pendingRequests[0]?.onProgress?.(progress);
    else pendingRequests.shift()?.resolve(result);
  };
  return started;
}

/** Rejects with `cancelled`, `download` or `crash`. @param {object} request @param {(fraction: number) => void} [onProgress] */
function sendRequest(request, onProgress) {
  (worker ??= startWorker()).postMessage(request);
  return new Promise((resolve, reject) => pendingRequests.push({ resolve, reject, onProgress }));
}

export function cancelRequests() {
  controller.abort('cancelled');
  controller = new AbortController();
  terminateWorker('cancelled');
}

/**
 * Returns the source model as JSON. `request` is JSON with the path of each of `files`, the entry points and the answers.
 * @param {File[]} files @param {string} request @param {(fraction: number) => void} onProgress
 */
export async function parseSources(files, request, onProgress) {
  const model = await sendRequest({ files, ...JSON.parse(request) }, onProgress);
  // A module's memory never shrinks.
  terminateWorker('cancelled');
  return model;
}

/** @param {FileSystemEntry} entry @returns {Entry} */
function wrapDroppedEntry(entry) {
  async function listChildren() {
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    const children = [];
    // Chromium returns at most 100 entries a call.
    for (let page; (page = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length > 0; ) children.push(...page);
    return children.map(wrapDroppedEntry);
  }
  const getFile = () => new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
  return { name: entry.name, isDirectory: entry.isDirectory, listChildren, getFile };
}

/** @param {any} handle a `FileSystemHandle` @returns {Entry} */
function wrapHandle(handle) {
  const listChildren = async () => (await Array.fromAsync(handle.values())).map(wrapHandle);
  return { name: handle.name, isDirectory: handle.kind === 'directory', listChildren, getFile: () => handle.getFile() };
}

/** Returns the entries at `depth` of the paths of `files`, which a directory input selected. @param {File[]} files @returns {Entry[]} */
function groupFiles(files, depth = 0) {
  const groups = Map.groupBy(files, (file) => file.webkitRelativePath.split('/')[depth]);
  return [...groups].map(([name, members]) => ({
    name,
    isDirectory: members[0].webkitRelativePath.split('/').length > depth + 1,
    listChildren: async () => groupFiles(members, depth + 1),
    getFile: async () => members[0],
  }));
}

/**
 * Returns the files under `directory`, each named by its path. An excluded directory is not traversed.
 * @param {Entry} directory @param {string} path
 * @param {{ rules: NameRules, signal: AbortSignal, ignoreFiles?: IgnoreFiles, isInProject: boolean }} context
 * @returns {Promise<File[]>}
 */
async function listFiles(directory, path, context) {
  const { rules, signal } = context;
  signal.throwIfAborted();
  let children = await directory.listChildren();
  const isInProject = context.isInProject || children.some(({ name }) => rules.isManifest(name));
  children = children.filter(({ name, isDirectory }) => !rules.isSkipped(name, isDirectory, isInProject));

  let { ignoreFiles } = context;
  const ignoreFile = children.find(({ name, isDirectory }) => name === IGNORE_FILE && !isDirectory);
  if (ignoreFiles && ignoreFile) ignoreFiles = [...ignoreFiles, [path, await (await ignoreFile.getFile()).text()]];
  if (ignoreFiles?.length) {
    signal.throwIfAborted();
    const isIgnored = await sendRequest({ ignoreFiles, entries: children.map(({ name, isDirectory }) => [path + name, isDirectory]) });
    children = children.filter((_, index) => !isIgnored[index]);
  }

  async function listChild(/** @type {Entry} */ child) {
    if (child.isDirectory) return listFiles(child, `${path}${child.name}/`, { rules, signal, ignoreFiles, isInProject });
    // A broken symbolic link has no file.
    const file = await child.getFile().catch(() => undefined);
    return file ? [new File([file], path + child.name)] : [];
  }
  return (await Promise.all(children.map(listChild))).flat();
}

/**
 * Returns the files of dropped entries, of a directory input, or of a directory handle, sorted by path.
 * @param {FileSystemEntry[] | File[] | FileSystemDirectoryHandle} selection
 * @param {NameRules['isSkipped']} isSkipped @param {NameRules['isManifest']} isManifest
 */
export async function listSelectedFiles(selection, isSkipped, isManifest) {
  const context = { rules: { isSkipped, isManifest }, signal: controller.signal, isInProject: false };
  async function listRoot(/** @type {Entry} */ root) {
    if (!root.isDirectory) return [await root.getFile()];
    const isContent = (/** @type {File} */ file) => !file.name.endsWith(`/${IGNORE_FILE}`);
    const files = await listFiles(root, `${root.name}/`, { ...context, ignoreFiles: [] });
    // A directory of data often ignores all of its own files.
    return files.some(isContent) ? files : (await listFiles(root, `${root.name}/`, context)).filter(isContent);
  }
  const roots = !Array.isArray(selection)
    ? [wrapHandle(selection)]
    : selection[0] instanceof File
      ? groupFiles(/** @type {File[]} */ (selection))
      : /** @type {FileSystemEntry[]} */ (selection).map(wrapDroppedEntry);
  const files = (await Promise.all(roots.map(listRoot))).flat();
  context.signal.throwIfAborted();
  return files.sort((left, right) => (left.name < right.name ? -1 : 1));
}
