import { defineConfig } from '@playwright/test';
import { chromiumOptions } from './e2e/harness/chromium';

export default defineConfig({
  testDir: 'e2e/journeys',
  testMatch: '**/*.spec.ts',
  globalSetup: './e2e/harness/global-setup.ts',
  // Each file starts a control plane and a server beside its browser.
  workers: 1,
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  reporter: 'list',
  use: {
    launchOptions: chromiumOptions(),
    viewport: { width: 1360, height: 900 },
    actionTimeout: 30_000,
    timezoneId: 'UTC',
    locale: 'en-GB',
    screenshot: 'only-on-failure',
  },
});
