// Starts a WebAssembly module in the page or in a worker.
//
// `scripts/split_module.js` moves the functions that the first screen does not run into a secondary module. The primary
// imports a placeholder for each, and instantiating the secondary replaces the placeholders in their shared table.

/** @type {WebAssembly.Exports | undefined} */
let primaryExports;
/** @type {WebAssembly.Module | undefined} */
let secondaryModule;
let isLinked = false;

function linkModules() {
  if (isLinked || !primaryExports || !secondaryModule) return;
  new WebAssembly.Instance(secondaryModule, { primary: primaryExports });
  isLinked = true;
}

/** Links `module` now, or as soon as the primary is instantiated. @param {WebAssembly.Module} module */
export function setSecondaryModule(module) {
  secondaryModule ??= module;
  linkModules();
}

/** A placeholder cannot await, so this request is synchronous. @param {string} url */
function downloadModuleSync(url) {
  const request = new XMLHttpRequest();
  request.open('GET', url, false);
  // A page cannot set `responseType` on a synchronous request. This charset maps each byte to one character.
  request.overrideMimeType('text/plain; charset=x-user-defined');
  request.send();
  const text = request.responseText;
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = text.charCodeAt(index);
  return new WebAssembly.Module(bytes);
}

/** @param {string} secondaryUrl */
function createPlaceholders(secondaryUrl) {
  /** @type {(index: number) => (...args: unknown[]) => unknown} */
  const createPlaceholder = (index) => (...args) => {
    setSecondaryModule(secondaryModule ?? downloadModuleSync(secondaryUrl));
    // wasm-split exports the table of placeholders last.
    const table = Object.values(primaryExports ?? {}).findLast((value) => value instanceof WebAssembly.Table);
    return table?.get(index)(...args);
  };
  return new Proxy({}, { get: (_, name) => createPlaceholder(Number(name)) });
}

/**
 * @param {string} scriptUrl the script that wasm-bindgen generated for `module`
 * @param {WebAssembly.Module} module
 * @param {string} [secondaryUrl] set if `module` is a primary module
 */
export async function startModule(scriptUrl, module, secondaryUrl) {
  const bindings = await import(scriptUrl);
  const { instantiate } = WebAssembly;
  if (secondaryUrl) {
    // The generated script has no parameter for further imports, and it calls `main` before it returns the exports.
    const instantiatePrimary = async (/** @type {WebAssembly.Module} */ primary, /** @type {WebAssembly.Imports} */ imports) => {
      Object.assign(WebAssembly, { instantiate });
      const instance = await instantiate(primary, { ...imports, placeholder: createPlaceholders(secondaryUrl) });
      primaryExports = instance.exports;
      linkModules();
      return instance;
    };
    Object.assign(WebAssembly, { instantiate: instantiatePrimary });
  }
  await bindings.default({ module_or_path: module });
}
