// The first array that the page posts has the URL of a module's script, and the compiled module. Messages received
// during initialization are queued, then redispatched to the Rust handler. A bare module is the secondary one.
import { setSecondaryModule, startModule } from './modules.js';

self.addEventListener('message', (event) => {
  if (!(event.data instanceof WebAssembly.Module)) return;
  event.stopImmediatePropagation();
  setSecondaryModule(event.data);
});

self.onmessage = (/** @type {MessageEvent<[string, WebAssembly.Module]>} */ { data: [script, module] }) => {
  /** @type {unknown[]} */
  const pendingMessages = [];
  self.onmessage = ({ data }) => pendingMessages.push(data);
  const isPrimary = WebAssembly.Module.imports(module).some((item) => item.module === 'placeholder');
  const secondaryUrl = isPrimary ? self.name : undefined;
  startModule(script, module, secondaryUrl)
    .then(() => pendingMessages.forEach((data) => self.dispatchEvent(new MessageEvent('message', { data }))))
    .catch(reportError);
};
