// Adapts Playwright's WebDriver BiDi client to released versions of Firefox.

/** Playwright sends this command for every new context, and Firefox does not implement it. */
const UNSUPPORTED_COMMAND = 'emulation.setMediaFeaturesOverride';

/** Makes `browser` skip the unsupported command. Its pages then ignore the `colorScheme` option. */
export function skipUnsupportedCommand(browser) {
  const session = browser._connection.toImpl(browser)._browserSession;
  const send = session.send.bind(session);
  session.send = (command, parameters) => (command === UNSUPPORTED_COMMAND ? Promise.resolve({}) : send(command, parameters));
}
