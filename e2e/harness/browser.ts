import { AxeBuilder } from '@axe-core/playwright';
import { test as base, expect, type Page } from '@playwright/test';

export { expect };

/** Chromium logs every 4xx and every cut stream, which journeys cause on purpose and check on the screen. */
const NETWORK_REPORT = /^Failed to load resource: (the server responded with a status of 4|net::ERR_)/;

/** Playwright's `test`, failing on an uncaught exception, a console error or a request that leaves loopback. */
export const test = base.extend<{ browserErrors: string[] }>({
  browserErrors: [
    async ({ context }, use) => {
      const errors: string[] = [];
      context.on('weberror', (error) => errors.push(String(error.error())));
      context.on('console', (message) => {
        if (message.type() === 'error' && !NETWORK_REPORT.test(message.text())) errors.push(message.text());
      });
      context.on('request', (request) => {
        const { protocol, hostname } = new URL(request.url());
        if (protocol.startsWith('http') && !['127.0.0.1', 'localhost'].includes(hostname))
          errors.push(`Requested ${request.url()}`);
      });
      // A journey that expects an error takes it out of this array.
      await use(errors);
      expect(errors).toEqual([]);
    },
    { auto: true },
  ],
});

/** Fails on anything that axe finds on the page as it stands. */
export async function expectAccessible(page: Page) {
  // The usual mode opens a further page each time, which only a page with frames needs.
  const { violations } = await new AxeBuilder({ page }).setLegacyMode(page.frames().length === 1).analyze();
  const found = violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`),
  );
  expect(found).toEqual([]);
}
