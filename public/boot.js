// Starts the page. The build puts the hashed names of its files on this script's tag.
import { setSecondaryModule, startModule } from './modules.js';

const { script = '', wasm = '', secondary } = /** @type {HTMLElement} */ (document.querySelector('script[data-wasm]')).dataset;
const scriptUrl = new URL(script, document.baseURI).href;

const compileModule = async (/** @type {string} */ url) => WebAssembly.compile(await (await fetch(url)).arrayBuffer());

/** Returns a function whose concurrent callers share one download of `url`. A later call retries it. @param {string} url */
function createModuleLoader(url) {
  /** @type {Promise<WebAssembly.Module> | undefined} */
  let compilation;
  return () => (compilation ??= compileModule(url).finally(() => (compilation = undefined)));
}

/** @type {PromiseWithResolvers<WebAssembly.Module>} */
const secondaryModule = Promise.withResolvers();
secondaryModule.promise.then(setSecondaryModule);
/** @type {Promise<unknown> | undefined} */
let secondaryDownload;
// If this download fails, the first call of a placeholder repeats it.
const loadSecondaryModule = () => (secondaryDownload ??= secondary ? compileModule(secondary).then(secondaryModule.resolve, () => {}) : Promise.resolve());

function createWorker() {
  // The query string prevents loading a cached script of another release. The name is the secondary module's URL.
  const worker = new Worker(`worker.js?${wasm}`, { type: 'module', name: secondary });
  secondaryModule.promise.then((module) => worker.postMessage(module));
  return worker;
}

// The first worker starts while the module loads.
const prestartedWorkers = [createWorker()];
const takeWorker = () => prestartedWorkers.pop() ?? createWorker();
const loadToolsModule = createModuleLoader('keyheat-tools_bg.wasm');
const compileToolsModule = () => loadSecondaryModule().then(loadToolsModule);
const importSourcesScript = () => import('./sources.js');
const pickDirectory = () => /** @type {{ showDirectoryPicker?(): Promise<unknown> }} */ (globalThis).showDirectoryPicker?.();

/** Returns the dropped entries if one is a directory. They are available only during the event. @param {DataTransfer} data */
function takeDroppedEntries(data) {
  const entries = [...data.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.some((entry) => entry.isDirectory) ? entries : undefined;
}

Object.assign(globalThis, { takeWorker, compileToolsModule, importSourcesScript, pickDirectory, takeDroppedEntries });

function hasStoredState() {
  try {
    return localStorage.length > 0;
  } catch {
    return false;
  }
}

// The primary module alone serves the first screen of a first visit, until its first result is drawn or the user acts.
const isFirstScreen = !location.hash && !hasStoredState();
new MutationObserver((_, observer) => {
  if (!document.querySelector('#load svg')) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(loadSecondaryModule));
}).observe(document.body, { childList: true, subtree: true });
for (const type of ['pointerdown', 'keydown', 'dragenter', 'drop']) addEventListener(type, loadSecondaryModule, { capture: true, once: true });

const [module] = await Promise.all([compileModule(wasm), isFirstScreen || loadSecondaryModule()]);
await startModule(scriptUrl, module, secondary);

// Deferred, so that precaching the site does not delay the first result.
setTimeout(() => navigator.serviceWorker?.register('offline.js').catch(() => {}), 3000);
